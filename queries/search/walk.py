"""Tests a plan's steps in order, and stops at the first that fails.

So long as the order owes nothing to the judged samples, all the steps before it hold together at
the error rate of one test. But a plan follows the reference on these very samples, and a good
reference is nearly the labels. So a step's bounds are lowered by what it owes to that luck, which
shows out of fold, where a sample is decided by a plan that was made without it. No margin enters.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat, takewhile

import numpy as np

from streamcut.data.costs import mean_over
from streamcut.data.fusion import Spaces, decide
from streamcut.data.protocol import Endpoint
from streamcut.data.search import SearchPlan
from streamcut.data.systems import Integers, Scores, System
from streamcut.queries.evidence import Evidence
from streamcut.queries.pairs import PairedDecisions
from streamcut.queries.search.folds import folds_of
from streamcut.queries.search.planning import plan_again
from streamcut.queries.search.traces import ExitTrace
from streamcut.queries.verdict import cautious_bound

_ROUNDING = 1e-9


@dataclass(frozen=True, kw_only=True)
class Step:
    index: int  # in the plan
    cost: float  # the mean
    saving: float
    top1_change: float
    bounds: tuple[float, ...]  # each endpoint's cautious one, less the plan's luck

    def passes(self, margins: Sequence[float]) -> bool:
        return all(bound > margin for bound, margin in zip(self.bounds, margins, strict=True))


def _outcomes(
    plan: SearchPlan, scores: Mapping[str, Scores], spaces: Spaces, rows: np.ndarray | None = None
) -> Iterator[tuple[Integers, float]]:
    """Each step's decisions and mean cost, on these rows or on all."""
    if rows is not None:
        scores = {name: values[rows] for name, values in scores.items()}
    if cascade := plan.cascade:
        trace, by_stage = ExitTrace.of(cascade, scores, spaces), plan.costs.by_stage(cascade)
        del scores
        for step in range(plan.steps):
            decisions, stops = trace.decide_and_stop(plan.leads(step))
            yield decisions, mean_over(by_stage, stops)
    else:
        for subset in plan.subsets:
            yield decide(subset, scores, spaces), plan.costs.of(subset.streams)


@dataclass(frozen=True, eq=False)
class Walk:
    evidence: Evidence
    reference: System
    plan: SearchPlan

    @cached_property
    def steps(self) -> list[Step]:
        """Those that save something."""
        evidence, plan, steps = self.evidence, self.plan, []
        whole, accuracy = plan.costs.of(self.reference.streams), evidence.accuracy(self.reference)
        scores = evidence.scores([*self.reference.streams, *plan.scouts])
        outcomes = _outcomes(plan, scores, evidence.study.spaces)
        last: tuple[bytes, ...] = ()
        bounds: tuple[float, ...] = ()
        for index, ((decisions, cost), out_of_fold) in enumerate(
            zip(outcomes, self._out_of_fold(scores), strict=False)
        ):
            if cost >= whole * (1 - _ROUNDING):
                continue
            decided = tuple(d.tobytes() for d in (decisions, out_of_fold) if d is not None)
            if decided != last:  # neighbouring steps often decide alike
                last, bounds = decided, self._fair_bounds(decisions, out_of_fold)
            steps.append(
                Step(
                    index=index,
                    cost=cost,
                    saving=1 - cost / whole,
                    top1_change=float((decisions == evidence.samples.labels).mean()) - accuracy,
                    bounds=bounds,
                )
            )
        return steps

    @cached_property
    def unchanged_bounds(self) -> tuple[float, ...]:
        """Those of a system that changes no decision. Few samples keep even these low."""
        return tuple(self._bounds(self.evidence.pair(self.reference, self.reference)))

    def affordable(self, budget: float | None) -> list[Step]:
        """Costs need no labels, so the walk may start at the first step within the budget."""
        return [s for s in self.steps if budget is None or s.cost <= budget * (1 + _ROUNDING)]

    def certified(self, margins: Sequence[float], budget: float | None = None) -> list[Step]:
        return list(takewhile(lambda step: step.passes(margins), self.affordable(budget)))

    def cheapest(self, margins: Sequence[float], budget: float | None = None) -> Step | None:
        """Of the certified steps, the cheapest whose bootstrap bounds pass too."""
        for step in sorted(self.certified(margins, budget), key=lambda step: step.cost):
            system = self.plan.system(step.index)
            estimates = self.evidence.estimates(
                self.reference, system, self.evidence.protocol.cluster
            )
            if all(e.verdict(m) == "met" for e, m in zip(estimates, margins, strict=True)):
                return step
        return None

    def bounds_up_to(self, last: Step, budget: float | None) -> tuple[float, ...]:
        """The lowest on the way to this step. It is certified at any margins below them."""
        walked = (step.bounds for step in self.affordable(budget) if step.index <= last.index)
        return tuple(map(min, zip(*walked, strict=True)))

    def _out_of_fold(self, scores: Mapping[str, Scores]) -> Iterator[Integers | None]:
        """Each step's decisions, where no sample or cluster has helped to plan its own."""
        evidence, plan, spaces = self.evidence, self.plan, self.evidence.study.spaces
        column, folds = evidence.protocol.cluster, []
        if not plan.fitted_on_validation and plan.steps:
            are_grouped = column is not None or len(evidence.study.seeds) > 1
            folds = folds_of(
                scores, evidence.samples.clusters(column).codes if are_grouped else None
            )
        plans = [plan_again(plan, self.reference, scores, f.planned_from, spaces) for f in folds]
        if all((p.cascade, p.subsets) == (plan.cascade, plan.subsets) for p in plans):
            yield from repeat(None)
        by_fold = [_outcomes(p, scores, spaces, f.rows) for p, f in zip(plans, folds, strict=True)]
        for outcomes in zip(*by_fold, strict=True):
            decisions = np.empty(len(evidence.samples), np.int64)
            for fold, (decided, _) in zip(folds, outcomes, strict=True):
                decisions[fold.rows] = decided
            yield decisions

    def _fair_bounds(self, decisions: Integers, out_of_fold: Integers | None) -> tuple[float, ...]:
        """Down to the bounds out of fold, but no further than the plan's luck can explain.

        A plan saw only how often it departs from the reference. The rest of the gap is noise.
        """
        pair = replace(self.evidence.pair(self.reference, self.reference), candidate=decisions)
        bounds = self._bounds(pair)
        if out_of_fold is None or np.array_equal(decisions, out_of_fold):
            return tuple(bounds)
        held_out = self._bounds(replace(pair, candidate=out_of_fold))
        if not (flattered := [place for place, b in enumerate(bounds) if b > held_out[place]]):
            return tuple(bounds)
        following = replace(pair, labels=pair.reference)
        seen, unseen = (
            self._bounds(replace(following, candidate=d)) for d in (decisions, out_of_fold)
        )
        for place in flattered:
            luck = np.inf if np.isinf(seen[place]) else max(seen[place] - unseen[place], 0)
            harm = _loss_per_change(pair, self.evidence.protocol.endpoints[place])
            bounds[place] = max(held_out[place], bounds[place] - (harm and harm * luck))
        return tuple(bounds)

    def _bounds(self, pair: PairedDecisions) -> list[float]:
        """Minus infinity where there is none."""
        protocol = self.evidence.protocol
        clusters, _ = self.evidence.clusters(protocol.cluster)
        bounds = (
            cautious_bound(pair, endpoint, clusters, protocol.endpoint_alpha)
            if endpoint.covered(pair.classes)[pair.labels].any()
            else None
            for endpoint in protocol.endpoints
        )
        return [-np.inf if bound is None else bound for bound in bounds]


def _loss_per_change(pair: PairedDecisions, endpoint: Endpoint) -> float:
    """The net share of changed decisions that is lost, plus two standard errors, from 0 to 1."""
    _, lost, gained, _, other_wrong = pair.class_outcomes[endpoint.covered(pair.classes)].sum(
        axis=0
    )
    most = (lost - gained + 2 * np.sqrt(lost + gained + 1)) / max(lost + gained + other_wrong, 1)
    return float(np.clip(most, 0, 1))
