"""Sentences on a cost that no timing of the pair stands behind."""

from streamcut.data.costs import COUNTED
from streamcut.queries.cost import Cost, RequiredSaving
from streamcut.views.words import VERDICTS

SAVED = {"counted": "passes", "declared": "cost", "measured": "time"}


def amount(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def label(unit: str) -> str:
    """For an axis or a column."""
    return unit if unit == COUNTED.unit else f"cost ({unit})"


def _with_unit(value: float, unit: str) -> str:
    return "1 forward pass" if (value, unit) == (1, COUNTED.unit) else f"{amount(value)} {unit}"


def lead(basis: str, share: float) -> str:
    """Such as `Counted saving: 25.0%`."""
    if share < 0:
        return f"{basis.title()} cost: {-share:.1%} more"
    return f"{basis.title()} saving: {share:.1%}"


def _is_unchanged(cost: Cost) -> bool:
    return cost.reference == cost.candidate == cost.worst


def saving(cost: Cost) -> str:
    if _is_unchanged(cost):
        return f"{cost.basis.title()} cost: {_with_unit(cost.reference, cost.unit)} a sample each."
    most = f", and {amount(cost.worst)} at worst" if cost.worst != cost.candidate else ""
    return (
        f"{lead(cost.basis, cost.saving)}, from {_with_unit(cost.reference, cost.unit)} "
        f"a sample to {amount(cost.candidate)}{' on average' if most else ''}{most}."
    )


def from_to(cost: Cost) -> str:
    most = f" on average, and {amount(cost.worst)} at worst" if cost.worst != cost.candidate else ""
    declared = ", as declared" if cost.basis == "declared" else ""
    before = _with_unit(cost.reference, cost.unit)
    if _is_unchanged(cost):
        return f"Each system takes {before} a sample{declared}."
    return f"From {before} a sample to {amount(cost.candidate)}{most}{declared}."


def beside_timing(cost: Cost) -> str:
    unit = cost.unit if cost.basis == "counted" else f"declared {cost.unit}"
    return f"In {unit}, from {amount(cost.reference)} to {amount(cost.candidate)}."


def requirement(needed: RequiredSaving) -> str:
    basis = "counted passes" if needed.basis == "counted" else "declared costs"
    text = (
        f"The required saving of {100 * needed.required:g}% in {basis} is "
        f"{VERDICTS[needed.verdict].lower()}"
    )
    if needed.bound is None:
        return f"{text}: one cluster cannot show how often other samples would stop early."
    is_exact = needed.bound == needed.saving
    return f"{text}: {'it' if is_exact else 'its lower bound'} is {needed.bound:.1%}."
