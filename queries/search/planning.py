"""Makes a search's plan. It is given no judged label, which is what keeps the walk's error rate."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamcut.data.costs import Costs
from streamcut.data.fusion import Spaces, decide
from streamcut.data.search import SearchKind, SearchPlan
from streamcut.data.systems import Integers, Scores, System
from streamcut.queries.search import cascades
from streamcut.queries.search.cascades import Descent
from streamcut.queries.search.fitting import with_fitted_weights
from streamcut.queries.search.folds import fingerprints
from streamcut.queries.search.ordering import greedy_orders
from streamcut.queries.search.traces import ExitTrace

# Rival plans are compared by their mean cost at these shares of further missed decisions.
_MISSES = 0.0025 * 2.0 ** np.arange(6)
_ENOUGH_SAMPLES = 20_000  # more would not change a plan
_NET_PER_CHANGED = 0.25  # about this share of the changed decisions is a net loss


@dataclass(frozen=True, eq=False)
class Validation:
    """Labelled samples that are never judged."""

    scores: Mapping[str, Scores]
    labels: Integers


class _Rated(NamedTuple):
    cost: float
    misses: float
    system: System

    def is_outdone(self, others: Iterable["_Rated"]) -> bool:
        return any(
            other[:2] != self[:2] and other.cost <= self.cost and other.misses <= self.misses
            for other in others
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class _Planner:
    """Finds the plan that meets some target decisions most cheaply."""

    reference: System
    weighted: System  # the same streams, with the weights for the partial sums
    scouts: Sequence[str]
    costs: Costs
    spaces: Spaces
    scores: Mapping[str, Scores]
    targets: Integers
    key: str
    strictness: float = 1

    def plan(self, kind: SearchKind) -> SearchPlan:
        """A cascade's still lacks its factors."""
        orders = greedy_orders(self.weighted, self.scores, self.spaces, self.targets, self.costs)
        plans = [*map(self._cascade_in if kind == "cascade" else self._subsets_in, orders)]
        best = min(plans, key=self.expected_cost) if len(plans) > 1 else plans[0]
        if best.cascade is None or not self.scouts:
            return best
        return best.replace(cascade=min(self._scouted(best.cascade), key=lambda pair: pair[0])[1])

    def right(self, system: System) -> NDArray[np.bool_]:
        return np.equal(decide(system, self.scores, self.spaces), self.targets)

    def trace(self, cascade: System) -> ExitTrace:
        return ExitTrace.of(cascade, self.scores, self.spaces)

    def expected_cost(self, plan: SearchPlan, handicap: float = 0) -> float:
        if plan.cascade:
            return self._cost_of_cascade(plan.cascade, self.trace(plan.cascade), handicap)
        steps = self._rated(plan.subsets)
        return self._cost_of_steps([s.cost for s in steps], [s.misses + handicap for s in steps])

    @cached_property
    def _allowed_misses(self) -> NDArray[np.float64]:
        return np.asarray(1 - self.right(self.reference).mean() + _MISSES * self.strictness)

    def _cost_of_steps(self, costs: Iterable[float], misses: Iterable[float]) -> float:
        whole = self.costs.of(self.reference.streams)
        within = np.array([*misses])[:, None] <= self._allowed_misses
        reached = np.where(within, np.array([*costs])[:, None], whole)
        return float(reached.min(axis=0, initial=whole).mean())

    def _cost_of_cascade(self, cascade: System, trace: ExitTrace, handicap: float = 0) -> float:
        if not cascade.exits:
            return math.inf
        descent = Descent.of(cascade, trace, self.costs, self.targets)
        return self._cost_of_steps(descent.costs, descent.misses + handicap)

    def _cascade_in(self, order: tuple[str, ...]) -> SearchPlan:
        cascade = cascades.cascade_in_order(self.reference, self.weighted, order)
        return SearchPlan(key=self.key, costs=self.costs, order=order, cascade=cascade)

    def _scouted(self, plain: System) -> Iterator[tuple[float, System]]:
        """The cascade alone and behind each scout, with their expected costs."""
        trace = self.trace(plain)
        yield self._cost_of_cascade(plain, trace), plain
        scale = plain.exits[0].lead / cascades.misleading_lead(trace) if plain.exits else 1
        for scout in self.scouts:
            trace = self.trace(cascades.with_scout(plain, scout, 1))
            lead = scale * cascades.misleading_lead(trace)
            for boldness in cascades.SCOUT_BOLDNESS:
                scouted = cascades.with_scout(plain, scout, lead / boldness)
                yield self._cost_of_cascade(scouted, trace), scouted

    def _rated(self, systems: Iterable[System]) -> list[_Rated]:
        return [_Rated(self.costs.of(s.streams), 1 - self.right(s).mean(), s) for s in systems]

    def _subsets_in(self, order: tuple[str, ...]) -> SearchPlan:
        """Ever shorter beginnings of the order, and scouts that do better alone for their cost."""
        whole = self.costs.of(order)
        alone = self._rated(
            System(weights={s: 1}) for s in self.scouts if self.costs.of([s]) < whole
        )
        subsets = self._rated(self.weighted.keeping(order[:size]) for size in range(1, len(order)))
        steps = [step for step in subsets if not step.is_outdone(alone)]
        steps += [step for step in alone if not step.is_outdone(subsets + alone)]
        systems = tuple(step.system for step in sorted(steps, key=lambda step: -step.cost))
        return SearchPlan(key=self.key, costs=self.costs, order=order, subsets=systems)


def _validated(plan: SearchPlan, planner: _Planner, kind: SearchKind, on: Validation) -> SearchPlan:
    """A plan that is fitted to these labels flatters itself on them, so it must win clearly."""
    weighted = with_fitted_weights(planner.reference, on.scores, planner.spaces, on.labels)
    fitter = replace(
        planner, weighted=weighted, scores=on.scores, targets=on.labels, strictness=_NET_PER_CHANGED
    )
    fitted = fitter.plan(kind)
    rivals = (planner.reference, plan.order), (weighted, fitted.order)
    differing = max(
        np.count_nonzero(np.not_equal(*(fitter.right(s.keeping(o[:size])) for s, o in rivals)))
        for size in (1, 2, len(plan.order))
    )
    error = math.sqrt(differing + 1) / len(on.labels)
    wins = fitter.expected_cost(fitted, handicap=error) < fitter.expected_cost(plan, -error)
    return (fitted if wins else plan).replace(
        validation_samples=len(on.labels), fitted_on_validation=wins
    )


def _enough(scores: Mapping[str, Scores]) -> NDArray[np.bool_] | None:
    """The rows that a plan may be made from, or None for all."""
    samples = len(next(iter(scores.values())))
    if samples <= _ENOUGH_SAMPLES:
        return None
    some = fingerprints(scores) // 2**32 % samples < _ENOUGH_SAMPLES
    return some if some.any() else None


def _planner(
    reference: System,
    scores: Mapping[str, Scores],
    rows: NDArray[np.bool_] | None,
    spaces: Spaces,
    costs: Costs,
    key: str,
) -> _Planner:
    """It follows the reference's decisions on these rows, or on all."""
    scores = scores if rows is None else {name: values[rows] for name, values in scores.items()}
    return _Planner(
        reference=reference,
        weighted=reference,
        scouts=[name for name in scores if name not in reference.streams],
        costs=costs,
        spaces=spaces,
        scores=scores,
        targets=decide(reference, scores, spaces),
        key=key,
    )


def plan_search(
    kind: SearchKind,
    reference: System,
    scores: Mapping[str, Scores],
    *,
    spaces: Spaces,
    costs: Costs,
    key: str,
    validation: Validation | None = None,
) -> SearchPlan:
    """`scores` are the judged samples', of the reference's streams and of any scouts."""
    planner = _planner(reference, scores, _enough(scores), spaces, costs, key)
    plan = planner.plan(kind)
    plan = _validated(plan, planner, kind, validation) if validation else plan
    plan = plan.replace(scouts=planner.scouts)
    if (cascade := plan.cascade) is None or not cascade.exits:
        return plan.replace(cascade=None)
    factors = Descent.of(cascade, planner.trace(cascade), costs, planner.targets).factors
    return plan.replace(factors=factors.tolist())


def plans_again(
    plan: SearchPlan,
    reference: System,
    scores: Mapping[str, Scores],
    parts: Sequence[NDArray[np.bool_]],
    spaces: Spaces,
) -> list[SearchPlan]:
    """What the same search would have planned on each part's rows alone."""
    enough, plans = _enough(scores) if parts else None, []
    for part in parts:
        rows = part & enough if enough is not None and (part & enough).any() else part
        other = _planner(reference, scores, rows, spaces, plan.costs, plan.key).plan(plan.kind)
        plans.append(_step_for_step(other, plan))
    return plans


def _step_for_step(other: SearchPlan, plan: SearchPlan) -> SearchPlan:
    if other.cascade:
        return other.replace(factors=plan.factors)

    def nearest(subset: System) -> System:
        cost = plan.costs.of(subset.streams)
        return min(
            other.subsets[::-1], key=lambda s: abs(math.log(plan.costs.of(s.streams) / cost))
        )

    return other.replace(subsets=[*map(nearest, plan.subsets)])
