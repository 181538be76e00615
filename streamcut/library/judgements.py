"""A result under today's rules, and what a bundle's author saw under the rules of that day."""

import math
from collections.abc import Sequence

import pandas as pd

from streamcut.data.store.bundle import BundleContents
from streamcut.data.store.judgement import JudgedEndpoint, Judgement, Verdict
from streamcut.library.result import Result
from streamcut.queries.estimating import estimate
from streamcut.queries.evidence import Comparison, Evidence
from streamcut.queries.latency import summarise
from streamcut.queries.rules import RELEASE_0_2, TODAY, Rules
from streamcut.queries.verdict import Estimate, worst

_VALUES = "reference", "candidate", "delta", "bootstrap_bound", "cautious_bound"
_ROUNDING = 1e-9


def _judgement(rules: Rules, verdict: Verdict, estimates: Sequence[Estimate]) -> Judgement:
    endpoints = (
        JudgedEndpoint(
            name=e.endpoint.name,
            verdict=e.verdict(e.endpoint.margin),
            **{name: getattr(e, name) for name in _VALUES},
        )
        for e in estimates
    )
    return Judgement(rules=rules.release, verdict=verdict, endpoints=tuple(endpoints))


def judgement_today(result: Result) -> Judgement | None:
    """None for a study without a protocol."""
    verdict = result.verdict
    return None if verdict is None else _judgement(TODAY, verdict, result.comparison.estimates)


def _saving_verdict_in_0_2(contents: BundleContents) -> Verdict:
    """The first timing under the protocol's settings decided, a Quick one too."""
    protocol = contents.study.protocol
    assert protocol is not None
    if (plan := protocol.latency) is None or plan.required_saving_percent is None:
        return "met"
    pair = contents.study.timed_pair(protocol.reference, protocol.candidate)
    for file in contents.timings:
        if (file.timing.pair, file.timing.settings) == (pair, plan.settings):
            regimes = summarise(file.timing, pd.DataFrame(dict(file.trace))).regimes
            return worst(regime.verdict(plan.required_saving_percent / 100) for regime in regimes)
    return "inconclusive"


def _judgement_in_0_2(contents: BundleContents, evidence: Evidence) -> Judgement:
    clusters, draws = evidence.clusters(evidence.protocol.cluster)
    pair = Comparison.frozen(evidence).pair
    estimates = estimate(pair, clusters, evidence.protocol, draws, rules=RELEASE_0_2)
    verdicts = [e.verdict(e.endpoint.margin) for e in estimates]
    return _judgement(RELEASE_0_2, worst([*verdicts, _saving_verdict_in_0_2(contents)]), estimates)


def _agree(one: Judgement, other: Judgement) -> bool:
    def words(judgement: Judgement) -> object:
        return judgement.verdict, [(e.name, e.verdict) for e in judgement.endpoints]

    def numbers(judgement: Judgement) -> list[float]:
        return [getattr(e, name) or 0 for e in judgement.endpoints for name in _VALUES]

    return words(one) == words(other) and all(
        math.isclose(a, b, abs_tol=_ROUNDING)
        for a, b in zip(numbers(one), numbers(other), strict=True)
    )


def differing_judgement(contents: BundleContents, result: Result) -> Judgement | None:
    """A bundle's result as it was written, or None if that is today's too.

    Format 1 records no result, so it is worked out again by the rules of the release that wrote it.
    """
    if (today := judgement_today(result)) is None:
        return None
    written = (
        _judgement_in_0_2(contents, result.evidence) if contents.format == 1 else contents.judgement
    )
    return None if written is None or _agree(written, today) else written
