"""What the reference and the candidate cost for one sample, and whether that saves enough."""

from dataclasses import dataclass

import numpy as np

from streamcut.data.costs import COUNTED, Basis, Costs
from streamcut.data.systems import System
from streamcut.queries import timings
from streamcut.queries.evidence import Comparison, Evidence
from streamcut.queries.latency import TimingSummary
from streamcut.queries.saving_bounds import Spending, stopping_distance
from streamcut.queries.verdict import Verdict

_ROUNDING = 1e-9


@dataclass(frozen=True, kw_only=True)
class Cost:
    """`reference` and `candidate` are means, and `worst` is the candidate's most, in `unit`."""

    unit: str
    basis: Basis
    reference: float
    candidate: float
    worst: float
    saving: float


def mean_cost(evidence: Evidence, system: System, costs: Costs = COUNTED) -> float:
    return costs.mean(system, evidence.stops(system))


def cost_under(evidence: Evidence, reference: System, candidate: System, costs: Costs) -> Cost:
    whole, cut = (mean_cost(evidence, system, costs) for system in (reference, candidate))
    return Cost(
        unit=costs.unit,
        basis=costs.basis,
        reference=whole,
        candidate=cut,
        worst=costs.of(candidate.streams),
        saving=1 - cut / whole,
    )


def _known_costs(comparison: Comparison) -> Costs:
    """Those that the study's search used, or else the declared or counted ones."""
    plan, streams = comparison.study.search_plan, comparison.streams
    return (
        plan.costs
        if plan and all(map(plan.costs.covers, streams))
        else comparison.study.stated_costs
    )


def _measuring(comparison: Comparison) -> TimingSummary | None:
    """The timing that counts, unless it is only indicative or the protocol has another basis."""
    timing = timings.counting(comparison)
    wanted = comparison.evidence.protocol.cost_basis in (None, "measured")
    return timing if timing and wanted and timing.timing.settings.protocol != "quick" else None


def cost_of(comparison: Comparison) -> Cost:
    if timing := _measuring(comparison):
        regime = timing.regime
        return Cost(
            unit="ms",
            basis="measured",
            reference=regime.reference.mean_ms,
            candidate=regime.candidate.mean_ms,
            worst=regime.candidate.worst_ms,
            saving=regime.saving,
        )
    costs = _known_costs(comparison)
    return cost_under(comparison.evidence, comparison.reference, comparison.candidate, costs)


def stream_costs(comparison: Comparison) -> Costs:
    """For exploring: measured, if a timing ran each of the reference's streams on every clip."""
    settled = comparison.study.search_plan or comparison.reference.is_cascade
    timing = None if settled else _measuring(comparison)
    return (timing and timing.costs(comparison.reference.streams)) or _known_costs(comparison)


@dataclass(frozen=True, kw_only=True)
class RequiredSaving:
    """On a counted or declared basis. `timings` judges one in measured time."""

    basis: Basis
    required: float
    saving: float
    bound: float | None  # the saving itself, if no sample can stop early
    verdict: Verdict


def required_saving(comparison: Comparison) -> RequiredSaving | None:
    evidence, costs = comparison.evidence, comparison.study.stated_costs
    if (percent := evidence.protocol.required_saving_percent) is None:
        return None
    reference, candidate, required = comparison.reference, comparison.candidate, percent / 100
    saving = cost_under(evidence, reference, candidate, costs).saving
    bound: float | None = saving
    if reference.is_cascade or candidate.is_cascade:
        bound = _saving_bound(comparison, costs, saving)
    verdict: Verdict = "inconclusive"
    if bound is not None:
        verdict = "met" if bound >= required - _ROUNDING else "not_met"
    return RequiredSaving(
        basis=costs.basis, required=required, saving=saving, bound=bound, verdict=verdict
    )


def _saving_bound(comparison: Comparison, costs: Costs, saving: float) -> float | None:
    evidence, protocol = comparison.evidence, comparison.evidence.protocol
    clusters = evidence.samples.clusters(protocol.cluster)

    def spending(system: System) -> Spending:
        by_stage = costs.by_stage(system)
        spent = np.bincount(clusters.codes, by_stage[evidence.stops(system)])
        return Spending(spent.astype(np.float64), by_stage)

    distance = stopping_distance(
        spending(comparison.reference),
        spending(comparison.candidate),
        len(evidence.samples),
        len(evidence.study.seeds),
        protocol.endpoint_alpha,
    )
    return None if distance is None else saving - distance
