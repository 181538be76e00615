"""A study's claimed figures beside the recomputed ones. They never enter its verdict."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

from streamcut.data.claims import PrintedFigure
from streamcut.data.endpoints import Endpoint
from streamcut.data.errors import InputError
from streamcut.data.systems import System
from streamcut.queries import timings
from streamcut.queries.claim_names import Subject, subject_of
from streamcut.queries.cost import cost_under
from streamcut.queries.evidence import Comparison, Evidence
from streamcut.queries.rounding import Reading
from streamcut.queries.verdict import Estimate

Outcome = Literal["agrees", "differs", "not_checkable"]
_TIMES_VARY = "A time holds for one machine and one run."


@dataclass(frozen=True, kw_only=True)
class CheckedClaim:
    name: str
    printed: str
    outcome: Outcome
    reason: str = ""
    subject: Subject | None = None  # None for a figure that the study does not have
    reading: Reading | None = None  # likewise
    recomputed: float | None = None


def checked_claims(evidence: Evidence) -> list[CheckedClaim]:
    """Of the study's own pair, whatever is being explored."""
    if not evidence.study.claims:
        return []
    return evidence.remember(("claims", evidence.source.revision()), lambda: _check_all(evidence))


def _check_all(evidence: Evidence) -> list[CheckedClaim]:
    claims, checked = evidence.study.claims, {}
    figures = {name: PrintedFigure.read(printed) for name, printed in claims.items()}
    subjects: dict[str, Subject] = {}
    for name, printed in claims.items():
        checked[name] = CheckedClaim(name=name, printed=printed, outcome="not_checkable")
        try:
            subjects[name] = subject_of(evidence, name)
        except InputError as error:
            checked[name] = replace(checked[name], reason=_sentence(error))
    in_fractions = _rows_in_fractions(subjects, figures)
    readings = {
        name: Reading(figures[name], _is_fraction(subject, figures[name], in_fractions))
        for name, subject in subjects.items()
    }
    value_decimals: dict[str | None, set[int]] = defaultdict(set)
    for name, subject in subjects.items():
        if subject.kind == "value":
            value_decimals[_row(subject)].add(readings[name].decimals)
    for name, subject in subjects.items():
        claim = replace(checked[name], subject=subject, reading=readings[name])
        try:
            checked[name] = _check(
                Comparison.frozen(evidence), claim, value_decimals[_row(subject)]
            )
        except InputError as error:
            checked[name] = replace(claim, reason=_sentence(error))
    return list(checked.values())


def _sentence(error: InputError) -> str:
    """A name that begins it keeps its case."""
    first, _, rest = str(error).partition(" ")
    return f"{first.capitalize() if first in ('unknown', 'the') else first} {rest}"


def _is_top1(endpoint: Endpoint) -> bool:
    is_of_all = endpoint.classes is None and not endpoint.groups
    return endpoint.metric == "accuracy" and endpoint.k == 1 and is_of_all


def _row(subject: Subject) -> str | None:
    """Its endpoint, or None for top-1 accuracy under any name."""
    endpoint = subject.endpoint
    return None if endpoint is None or _is_top1(endpoint) else endpoint.name


def _rows_in_fractions(
    subjects: Mapping[str, Subject], figures: Mapping[str, PrintedFigure]
) -> set[str | None]:
    """-0.01 could be either. A table prints a difference as it prints the values beside it."""
    values = [
        (_row(s), figures[name])
        for name, s in subjects.items()
        if s.kind == "value" and not _is_cap(s)
    ]
    return {row for row, _ in values} - {row for row, f in values if not f.could_be_fraction}


def _is_cap(subject: Subject) -> bool:
    return subject.endpoint is not None and not subject.endpoint.can_improve


def _is_small(subject: Subject) -> bool:
    """Whether it is often below 1 even in percent, so that its size does not show its unit."""
    return subject.kind in ("difference", "bound") or _is_cap(subject)


def _is_fraction(subject: Subject, figure: PrintedFigure, in_fractions: set[str | None]) -> bool:
    """Read as a fraction, 0.0 would agree with anything below 5%."""
    if not _is_small(subject):
        return figure.could_be_fraction and figure.number != 0
    row = None if _is_cap(subject) else _row(subject)
    return figure.could_be_fraction and figure.decimals > 1 and row in in_fractions


def _estimate(pair: Comparison, candidate: System, endpoint: Endpoint | None) -> Estimate:
    evidence = pair.evidence
    for estimate in evidence.estimates(pair.reference, candidate, evidence.protocol.cluster):
        if estimate.endpoint == endpoint or (endpoint is None and _is_top1(estimate.endpoint)):
            return estimate
    raise InputError("the protocol has no endpoint for top-1 accuracy. Name one of its own.")


def _value(pair: Comparison, system: System, subject: Subject) -> float:
    if _row(subject) is None:
        return pair.evidence.accuracy(system)
    if system == pair.reference:
        return _estimate(pair, pair.candidate, subject.endpoint).reference
    return _estimate(pair, system, subject.endpoint).candidate


def _check(pair: Comparison, claim: CheckedClaim, value_decimals: set[int]) -> CheckedClaim:
    """`value_decimals` are those to which the values of its row are claimed."""
    subject, reading = claim.subject, claim.reading
    assert subject is not None and reading is not None
    if subject.endpoint and subject.endpoint.each and subject.kind == "value":
        raise InputError(
            f"the endpoint has a value for each {subject.endpoint.each}. To check one, give it an "
            "endpoint of its own, with where."
        )
    if subject.system is not None:
        value = _value(pair, subject.system, subject)
        # Papers print the share that is newly wrong, and the endpoint holds the rest.
        return _judged(claim, reading, 1 - value if _is_cap(subject) else value)
    if subject.kind == "difference":
        before, after = (_value(pair, s, subject) for s in (pair.reference, pair.candidate))
        delta = after - before
        if _row(subject) is not None:
            delta = _estimate(pair, pair.candidate, subject.endpoint).delta
        as_values = not value_decimals or reading.decimals in value_decimals
        of_rounded = as_values and reading.is_difference_of_rounded(before, after)
        if of_rounded and not reading.is_rounded(delta):
            reason = "Only as the difference of the two rounded values."
            return replace(claim, outcome="agrees", recomputed=delta, reason=reason)
        flipped = "The sign is the other way round. A difference is candidate minus reference."
        return _judged(claim, reading, delta, flipped if reading.is_rounded(-delta) else "")
    if subject.kind == "bound":
        bound = _estimate(pair, pair.candidate, subject.endpoint).bootstrap_bound
        hint = "A bootstrap bound also depends on the cluster, alpha, the resamples and their seed."
        return _judged(claim, reading, bound, hint)
    costs = pair.study.stated_costs
    untimed = cost_under(pair.evidence, pair.reference, pair.candidate, costs).saving
    if subject.kind == "saving":
        hint = f"This is in {costs.basis} {costs.unit}. Claim a measured time as time_saving."
        return _judged(claim, reading, untimed, hint)
    if (timed := timings.counting(pair)) is None:
        here = (
            f"This pair has not been timed. In {costs.basis} {costs.unit} it saves {untimed:.1%}."
        )
        return replace(claim, reason=f"{_TIMES_VARY} {here}")
    for regime in () if timed.timing.random_weights else timed.regimes:
        if reading.is_rounded(regime.saving):
            return _judged(claim, reading, regime.saving)
    reason = f"{_TIMES_VARY} The stored timing ran on {timed.timing.device}."
    return replace(claim, recomputed=timed.regime.saving, reason=reason)


def _judged(claim: CheckedClaim, reading: Reading, value: float, hint: str = "") -> CheckedClaim:
    if reading.is_rounded(value):
        reason = "Only the first figure is checked." if reading.figure.has_second_figure else ""
        return replace(claim, outcome="agrees", recomputed=value, reason=reason)
    if reading.is_cut_off(value):
        hint = "It fits if the further digits were cut off instead of rounded."
    elif (other := reading.other) and other.is_rounded(value):
        meant = "a fraction" if other.is_fraction else "a percentage"
        in_percent = other.figure.number.scaleb(2 if other.is_fraction else 0)
        hint = f"It would agree as {meant}. If that is meant, write {in_percent:f}%."
    return replace(claim, outcome="differs", recomputed=value, reason=hint)
