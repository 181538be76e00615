"""Tests a plan's steps in order, and stops at the first that fails.

So long as the order owes nothing to the labels, all the steps before it hold together at the error
rate of one test. No margin enters a step's bounds.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile

import numpy as np

from streamcut.data.costs import mean_over
from streamcut.data.fusion import decide
from streamcut.data.search import SearchPlan
from streamcut.data.systems import Integers, System
from streamcut.queries.evidence import Evidence
from streamcut.queries.search.traces import ExitTrace
from streamcut.queries.verdict import cautious_bound

_ROUNDING = 1e-9


@dataclass(frozen=True, kw_only=True)
class Step:
    index: int  # in the plan
    cost: float  # the mean
    saving: float
    top1_change: float
    bounds: tuple[float, ...]  # each endpoint's cautious one; minus infinity if it has none

    def passes(self, margins: Sequence[float]) -> bool:
        return all(bound > margin for bound, margin in zip(self.bounds, margins, strict=True))


@dataclass(frozen=True, eq=False)
class Walk:
    evidence: Evidence
    reference: System
    plan: SearchPlan

    @cached_property
    def steps(self) -> list[Step]:
        """Those that save something."""
        evidence, costs, steps = self.evidence, self.plan.costs, []
        whole = costs.of(self.reference.streams)
        pair, bounds = evidence.pair(self.reference, self.reference), self.unchanged_bounds
        for index, (decisions, cost) in enumerate(self._outcomes()):
            if cost >= whole * (1 - _ROUNDING):
                continue
            if not np.array_equal(decisions, pair.candidate):
                pair = replace(pair, candidate=decisions)
                bounds = self._bounds(decisions)
            change = np.count_nonzero(pair.candidate_right) - np.count_nonzero(pair.reference_right)
            steps.append(
                Step(
                    index=index,
                    cost=cost,
                    saving=1 - cost / whole,
                    top1_change=change / len(decisions),
                    bounds=bounds,
                )
            )
        return steps

    @cached_property
    def unchanged_bounds(self) -> tuple[float, ...]:
        """Those of a system that changes no decision. Few samples keep even these low."""
        return self._bounds(self.evidence.decisions(self.reference))

    def affordable(self, budget: float | None) -> list[Step]:
        """Costs need no labels, so the walk may start at the first step within the budget."""
        return [s for s in self.steps if budget is None or s.cost <= budget * (1 + _ROUNDING)]

    def certified(self, margins: Sequence[float], budget: float | None = None) -> list[Step]:
        return list(takewhile(lambda step: step.passes(margins), self.affordable(budget)))

    def cheapest(self, margins: Sequence[float], budget: float | None = None) -> System | None:
        """Of the certified steps, the cheapest whose bootstrap bounds pass too."""
        for step in sorted(self.certified(margins, budget), key=lambda step: step.cost):
            system = self.plan.system(step.index)
            estimates = self.evidence.estimates(
                self.reference, system, self.evidence.protocol.cluster
            )
            if all(e.verdict(m) == "met" for e, m in zip(estimates, margins, strict=True)):
                return system
        return None

    def _outcomes(self) -> Iterator[tuple[Integers, float]]:
        """Each step's decisions and mean cost."""
        plan, evidence, spaces = self.plan, self.evidence, self.evidence.study.spaces
        if cascade := plan.cascade:
            trace = ExitTrace.of(cascade, evidence.scores(cascade.streams), spaces)
            by_stage = plan.costs.by_stage(cascade)
            for step in range(plan.steps):
                decisions, stops = trace.decide_and_stop(plan.leads(step))
                yield decisions, mean_over(by_stage, stops)
        for subset in plan.subsets:
            yield (
                decide(subset, evidence.scores(subset.streams), spaces),
                plan.costs.of(subset.streams),
            )

    def _bounds(self, decisions: Integers) -> tuple[float, ...]:
        evidence, protocol = self.evidence, self.evidence.protocol
        pair = replace(evidence.pair(self.reference, self.reference), candidate=decisions)
        clusters, _ = evidence.clusters(protocol.cluster)
        bounds = (
            cautious_bound(pair, e, clusters, protocol.endpoint_alpha) for e in protocol.endpoints
        )
        return tuple(-np.inf if bound is None else bound for bound in bounds)
