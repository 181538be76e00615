"""Sentences that say what a bound is, for a reader who meets one for the first time."""

from collections.abc import Sequence

from streamcut.queries.verdict import Estimate
from streamcut.views.words import about_verdict

MARGINS_AND_BOUNDS = (
    "A margin is the loss that you accept. A bound is the worst difference that the data leave "
    "plausible, and must be above it."
)
TWO_BOUNDS = (
    "The bootstrap bound comes from resampling. The cautious bound also allows for few samples or "
    "clusters. Both must be above the margin."
)


def two_bounds(estimates: Sequence[Estimate], margins: Sequence[float]) -> str:
    return f"{TWO_BOUNDS} {about_verdict.paper_rule(estimates, margins)}"
