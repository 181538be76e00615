"""A study's methods and results as one paragraph, to paste into a paper or a review."""

from typing import TYPE_CHECKING

from streamcut.data import VERSION
from streamcut.queries.evidence import Comparison
from streamcut.queries.search.answer import SearchAnswer
from streamcut.queries.verdict import Estimate
from streamcut.views import seeds, words
from streamcut.views.words import (
    about_search,
    about_study,
    about_time,
    about_verdict,
    counted,
    listed,
    pp,
    precision,
)

if TYPE_CHECKING:
    from streamcut.library.result import Result

_MOST_ENDPOINTS = 6
_CONCLUSIONS = {
    "met": "The candidate therefore met the protocol.",
    "inconclusive": "The outcome is inconclusive: the protocol was not shown to be met.",
    "not_met": "The candidate did not meet the protocol.",
}


def _design(result: "Result") -> str:
    comparison, study = result.comparison, result.study
    reference = about_study.system(comparison.reference, list(study.streams))
    runs = len(study.seeds)
    samples = counted(study.size // runs, f"{'simulated ' * study.simulated}test sample")
    data = f"on the same {samples}{f', each under {runs} seeds' * (runs > 1)}"
    if search := result.search:
        return (
            f"We searched for a {search.kind} that is cheaper than a reference ({reference}) and "
            f"non-inferior to it, {data}. The candidates were put in order without the test "
            "labels and tested in that order until the first failure."
        )
    candidate = about_study.system(comparison.candidate, list(study.streams))
    return (
        f"We tested whether a candidate ({candidate}) is non-inferior to a reference "
        f"({reference}), {data}."
    )


def _method(comparison: Comparison) -> str:
    protocol = comparison.evidence.protocol
    endpoints = len(protocol.endpoints)
    shared = f", divided among {endpoints} endpoints" * (endpoints > 1)
    return (
        "Differences are candidate minus reference, in percentage points (pp). An endpoint passes "
        "if its margin lies below all its lower confidence bounds: a basic bootstrap bound, a "
        "jackknife bound with an allowance for skew, and a score bound after Tango (1998). The "
        f"error rate was {100 * protocol.alpha:g}%{shared}. {about_verdict.resampling(comparison)}"
    )


def _outcome(estimate: Estimate, digits: int) -> str:
    endpoint, lowest = estimate.endpoint, estimate.lower_bound
    bound = "no bound" if lowest is None else f"lowest bound {pp(lowest, digits)}"
    values = (
        f"the reference reached {estimate.reference:.{digits}%} and the candidate "
        f"{estimate.candidate:.{digits}%}"
    )
    scope = " at the level that loses most," * bool(estimate.levels)
    scope += " with each level's own samples resampled," * estimate.within_cluster
    return (
        f"On {words.named(endpoint)},{scope} {values} ({pp(estimate.delta, digits)}; {bound}; "
        f"margin {pp(endpoint.margin, precision.of_margins([endpoint.margin]))}; "
        f"{words.VERDICTS[estimate.verdict(endpoint.margin)].lower()})."
    )


def _found(answer: SearchAnswer) -> str:
    if not answer.found:
        return f"No cheaper {answer.kind} was certified."
    if not answer.system.is_cascade:
        return f"The cheapest certified subset, our candidate, is {listed(answer.system.streams)}."
    return (
        f"The cheapest certified cascade, our candidate, runs {answer.order[0]} first, and "
        f"{about_search.share(answer.stops[0])} of the samples stop there."
    )


def _outcomes(comparison: Comparison) -> list[str]:
    """Of many endpoints the first few are given, and any others that failed are named."""
    estimates, digits = comparison.estimates, precision.decimals(comparison)
    sentences = [_outcome(estimate, digits) for estimate in estimates[:_MOST_ENDPOINTS]]
    if others := estimates[_MOST_ENDPOINTS:]:
        failing = [e.endpoint.title for e in others if e.verdict(e.endpoint.margin) != "met"]
        named = f" These did not: {listed(failing)}." if failing else ""
        more = counted(len(others), "more endpoint")
        sentences.append(f"Of {more}, {len(others) - len(failing):,} passed.{named}")
    return sentences


def paragraph(result: "Result") -> str:
    """For a result that has a verdict."""
    comparison, search = result.comparison, result.search
    found = [_found(search)] if search else []
    if search is None or search.found:
        found += [
            *_outcomes(comparison),
            about_verdict.decisions(result.paired),
            about_time.saving(result),
            _CONCLUSIONS[str(result.verdict)],
            "The bounds hold for these trained models, and do not cover retraining.",
        ]
    if spread := seeds.spread_of(result):
        found += seeds.sentences(spread, result)
    return " ".join(
        [
            _design(result),
            _method(comparison),
            *found,
            about_verdict.standing(result),
            f"The analysis used Streamcut {VERSION}.",
        ]
    )
