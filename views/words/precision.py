"""How many decimals a percentage gets, the same in every interface."""

from collections.abc import Sequence

from streamcut.queries.evidence import Comparison
from streamcut.queries.verdict import Estimate

_MOST = 12


def supported(samples: int) -> int:
    """Just enough for one sample to show: 1 for hundreds of samples, 2 for thousands, at most 3."""
    return min(max(len(str(samples)) - 2, 1), 3)


def _side(value: float, margin: float) -> int:
    gap = round(value - margin, _MOST)
    return (gap > 0) - (gap < 0)


def of_estimates(
    estimates: Sequence[Estimate],
    margins: Sequence[float] | None = None,
    among: Sequence[Estimate] = (),
) -> int:
    """Those that the samples support, or more if a figure would not stay on its margin's side."""
    pairs = [
        (100 * float(value), 100 * margin)
        for e, margin in zip(estimates, margins or _own(estimates), strict=True)
        for value in (e.delta, e.bootstrap_bound, e.cautious_bound, e.search_bound, e.upper_bound)
        if value is not None
    ]
    for digits in range(supported(max(e.samples for e in among or estimates)), _MOST):
        if all(_side(round(v, digits), margin) == _side(v, margin) for v, margin in pairs):
            return digits
    return _MOST


def _own(estimates: Sequence[Estimate]) -> list[float]:
    return [e.endpoint.margin for e in estimates]


def decimals(comparison: Comparison, margins: Sequence[float] | None = None) -> int:
    """For the values, differences and bounds of all endpoints."""
    return of_estimates(comparison.estimates, margins)


def of_margins(margins: Sequence[float]) -> int:
    """A margin is the user's own figure, and is never rounded."""
    exact = (
        d for d in range(1, _MOST) if not any(_side(round(100 * m, d), 100 * m) for m in margins)
    )
    return next(exact, _MOST)
