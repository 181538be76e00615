"""A result in brief, as a bundle records it, so that it outlasts the rules that gave it."""

from typing import Literal

from streamcut.data.validated import Name, Validated

Verdict = Literal["met", "inconclusive", "not_met"]


class JudgedEndpoint(Validated):
    name: Name
    reference: float
    candidate: float
    delta: float
    bootstrap_bound: float
    cautious_bound: float | None
    verdict: Verdict


class Judgement(Validated):
    rules: Name  # the first release that judged by them
    verdict: Verdict
    endpoints: tuple[JudgedEndpoint, ...]
