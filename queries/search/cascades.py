"""Plans a cascade: which one to take, and the factors by which its leads come down."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from streamcut.data.costs import Costs
from streamcut.data.systems import Exit, Integers, System
from streamcut.queries.counts import Floats
from streamcut.queries.search.traces import ExitTrace

_STEP = 0.97  # each step keeps this share of the cost beyond the first stream
_NEGLIGIBLE = 0.001  # of the whole cost
SCOUT_BOLDNESS = (1, 1.4, 2, 0.7)


def cascade_in_order(reference: System, weighted: System, order: Sequence[str]) -> System:
    """With a share u of the weight in, the rest can still move a lead by about sqrt(u (1 - u)).

    `weighted` has the weights for the exits. Their sums are scaled up by 1 / u.
    """
    shares = np.cumsum([weighted.weights[name] for name in order])
    shares /= shares[-1]
    exits = [
        Exit(after=(name,), lead=max(math.sqrt((1 - used) / used), 1e-9))
        for name, used in zip(order[:-1], shares, strict=False)
    ]
    refitted = weighted.weights if exits and weighted != reference else {}
    return reference.replace(exits=exits, exit_weights=refitted)


def with_scout(cascade: System, scout: str, lead: float) -> System:
    return cascade.replace(exits=[Exit(after=(scout,), lead=lead), *cascade.exits])


def misleading_lead(trace: ExitTrace) -> float:
    """The first stage's usual lead where the last overturns it. It puts a scout on one scale."""
    overturned = trace.leads[0][trace.tops[0] != trace.tops[-1]]
    # One typical lead is added, in case that hardly ever happens.
    leads = [*overturned.tolist(), float(np.median(trace.leads[0]))]
    return max(math.fsum(leads) / len(leads), 1e-9)


@dataclass(frozen=True, eq=False)
class Descent:
    """A cascade's steps, from stopping hardly any sample early to stopping all at once."""

    factors: Floats
    costs: Floats
    misses: Floats  # the share of decisions that differ from the targets

    @classmethod
    def of(cls, cascade: System, trace: ExitTrace, costs: Costs, targets: Integers) -> "Descent":
        by_stage, samples = costs.by_stage(cascade), len(targets)
        leads = np.array([way_out.lead for way_out in cascade.exits])
        # A sample goes past an exit at any factor above this.
        reach = np.maximum.accumulate(trace.leads[:-1] / leads[:, None], axis=0).ravel()
        ranked = np.argsort(reach, kind="stable")
        missed = (trace.tops != targets).astype(np.int8)
        extra_cost = np.r_[0, np.diff(by_stage)[ranked // samples].cumsum() / samples]
        extra_misses = np.r_[0, np.diff(missed, axis=0).ravel()[ranked].cumsum()]
        count = math.log(_NEGLIGIBLE * by_stage[-1] / extra_cost[-1], _STEP)
        wanted = extra_cost[-1] * _STEP ** np.arange(1, max(count, 1))
        reached = reach[ranked[np.searchsorted(extra_cost, wanted) - 1]]
        # Rounded, so that no lead sits exactly on a sample's, where another engine might tip it.
        factors = np.unique([0, *(float(f"{factor:.4g}") for factor in reached)])[::-1]
        passed = np.searchsorted(reach[ranked], factors)
        misses = (missed[0].sum() + extra_misses[passed]) / samples
        return cls(factors, by_stage[0] + extra_cost[passed], misses)
