"""Whether the candidate is shown to be better or worse, over all endpoints."""

from collections.abc import Sequence

from streamcut.queries.verdict import Estimate, Verdict, worst


def verdict_on_better(estimates: Sequence[Estimate]) -> Verdict:
    """The verdict at a margin of 0. A cap cannot be bettered, and so has no say."""
    verdicts = [estimate.verdict(0) for estimate in estimates if estimate.endpoint.can_improve]
    return worst(verdicts or ["not_met"])


def interval_level(alpha: float) -> float:
    """Each end is a one-sided bound that may err with the chance `alpha`."""
    return 1 - 2 * alpha
