"""Sentences on a cost that no timing of the pair stands behind."""

from streamcut.data.costs import COUNTED
from streamcut.queries.cost import Cost, RequiredSaving
from streamcut.views.words import VERDICTS


def amount(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def label(unit: str) -> str:
    """For an axis or a column."""
    return unit if unit == COUNTED.unit else f"cost ({unit})"


def saving(cost: Cost) -> str:
    most = f", and {amount(cost.worst)} at worst" if cost.worst != cost.candidate else ""
    return (
        f"{cost.basis.title()} saving: {cost.saving:.1%}, from {amount(cost.reference)} "
        f"{cost.unit} a sample to {amount(cost.candidate)}{' on average' if most else ''}{most}."
    )


def from_to(cost: Cost) -> str:
    most = f" on average, and {amount(cost.worst)} at worst" if cost.worst != cost.candidate else ""
    declared = ", as declared" if cost.basis == "declared" else ""
    return (
        f"From {amount(cost.reference)} {cost.unit} a sample to {amount(cost.candidate)}{most}"
        f"{declared}."
    )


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
