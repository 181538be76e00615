"""What the reference and the candidate cost for one sample."""

from dataclasses import dataclass
from typing import Literal

from streamcut.queries.evidence import Comparison
from streamcut.queries.explore import Costs, mean_cost
from streamcut.queries.latency import TimingSummary


@dataclass(frozen=True, kw_only=True)
class Cost:
    """`reference` and `candidate` are means, and `worst` is the candidate's most, in `unit`."""

    unit: str
    basis: Literal["counted", "measured"]
    reference: float
    candidate: float
    worst: float
    saving: float


def cost_of(comparison: Comparison, timing: TimingSummary | None) -> Cost:
    """Measured by the timing that counts, unless that is only indicative. Otherwise counted."""
    if timing and timing.timing.settings.protocol != "quick":
        regime, laps = timing.regime, timing.totals
        candidate_laps = laps[(laps["regime"] == regime.name) & (laps["role"] == "candidate")]
        return Cost(
            unit="ms",
            basis="measured",
            reference=regime.reference.mean_ms,
            candidate=regime.candidate.mean_ms,
            worst=float(candidate_laps["ms"].max()),
            saving=regime.saving,
        )
    reference, candidate = (
        mean_cost(comparison.evidence, system, Costs())
        for system in (comparison.reference, comparison.candidate)
    )
    return Cost(
        unit="forward passes",
        basis="counted",
        reference=reference,
        candidate=candidate,
        worst=len(comparison.candidate.streams),
        saving=1 - candidate / reference,
    )
