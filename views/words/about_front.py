"""Sentences on the subsets that are best with hindsight."""

from streamcut.data.costs import Costs
from streamcut.queries.front import Front


def coverage(front: Front) -> str:
    if front.possible == 1:
        return "The reference has one stream, so it has no smaller subset."
    if front.is_exact:
        return f"All {front.possible:,} subsets were tried, so the front is exact."
    return (
        f"This front is the best found, and a better subset may exist: a beam search tried "
        f"{front.tried:,} of the {front.possible:,}, in every size."
    )


def basis(costs: Costs) -> str:
    return {
        "counted": "Cost is the number of forward passes.",
        "declared": "Cost is the sum of the streams' declared costs.",
        "measured": "Cost is the sum of the streams' measured times.",
    }[costs.basis]
