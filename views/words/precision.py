"""How many decimals a percentage gets, the same in every interface."""

from collections.abc import Sequence

from streamcut.queries.evidence import Comparison, Evidence
from streamcut.queries.verdict import Estimate

_MOST = 12


def supported(evidence: Evidence) -> int:
    """Just enough for one sample to show: 1 for hundreds of samples, 2 for thousands, at most 3."""
    clips = len(evidence.samples) // len(evidence.study.seeds)
    return min(max(len(str(clips)) - 2, 1), 3)


def _side(value: float, margin: float) -> int:
    gap = round(value - margin, _MOST)
    return (gap > 0) - (gap < 0)


def telling(estimates: Sequence[Estimate], margins: Sequence[float], least: int) -> int:
    """The fewest, from `least`, with which each figure stays on its side of its margin."""
    pairs = [
        (100 * float(value), 100 * margin)
        for e, margin in zip(estimates, margins, strict=True)
        for value in (e.delta, e.bootstrap_bound, e.cautious_bound, e.search_bound, e.upper_bound)
        if value is not None
    ]
    for digits in range(least, _MOST):
        if all(_side(round(v, digits), margin) == _side(v, margin) for v, margin in pairs):
            return digits
    return _MOST


def decimals(comparison: Comparison, margins: Sequence[float] | None = None) -> int:
    """For the values, differences and bounds of all endpoints."""
    estimates = comparison.estimates
    margins = margins or [e.endpoint.margin for e in estimates]
    return telling(estimates, margins, supported(comparison.evidence))


def of_margins(margins: Sequence[float]) -> int:
    """A margin is the user's own figure, and is never rounded."""
    exact = (
        d for d in range(1, _MOST) if not any(_side(round(100 * m, d), 100 * m) for m in margins)
    )
    return next(exact, _MOST)
