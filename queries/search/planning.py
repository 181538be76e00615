"""Makes a search's plan. It is given no judged label, which is what keeps the walk's error rate."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from streamcut.data.costs import Costs
from streamcut.data.fusion import Spaces, decide
from streamcut.data.search import SearchKind, SearchPlan
from streamcut.data.systems import Integers, Scores, System
from streamcut.queries.counts import Floats
from streamcut.queries.search import cascades
from streamcut.queries.search.cascades import Descent
from streamcut.queries.search.fitting import with_fitted_weights
from streamcut.queries.search.ordering import greedy_orders
from streamcut.queries.search.traces import ExitTrace

# Rival plans are compared by their mean cost at these shares of missed decisions.
_MISSES = 0.0025 * 2.0 ** np.arange(6)
_NET_PER_CHANGED = 0.25  # about this share of the changed decisions is a net loss


@dataclass(frozen=True, eq=False)
class Validation:
    """Labelled samples that are never judged."""

    scores: Mapping[str, Scores]
    labels: Integers


@dataclass(frozen=True, eq=False)
class _Option:
    weighted: System
    order: tuple[str, ...]


@dataclass(frozen=True, eq=False, kw_only=True)
class Planner:
    reference: System
    scouts: Sequence[str]
    costs: Costs
    spaces: Spaces
    scores: Mapping[str, Scores]  # of the judged samples
    validation: Validation | None = None

    def plan(self, kind: SearchKind, key: str) -> SearchPlan:
        plan = SearchPlan(
            key=key,
            costs=self.costs,
            order=(),
            validation_samples=len(self.validation.labels) if self.validation else 0,
        )
        return self._of_cascade(plan) if kind == "cascade" else self._of_subsets(plan)

    @cached_property
    def _decided(self) -> Integers:
        return decide(self.reference, self.scores, self.spaces)

    @cached_property
    def _practice(self) -> Validation:
        """What rival plans are tried on. Without validation, the reference stands in for labels."""
        return self.validation or Validation(self.scores, self._decided)

    def _options(self) -> Iterator[_Option]:
        reference, spaces, costs = self.reference, self.spaces, self.costs
        for order in greedy_orders(reference, self.scores, spaces, self._decided, costs):
            yield _Option(reference, order)
        if validation := self.validation:
            fitted = with_fitted_weights(reference, validation.scores, spaces, validation.labels)
            for order in greedy_orders(fitted, validation.scores, spaces, validation.labels, costs):
                yield _Option(fitted, order)

    def _misses(self, system: System) -> float:
        practice = self._practice
        return float((decide(system, practice.scores, self.spaces) != practice.labels).mean())

    @cached_property
    def _allowed_misses(self) -> Floats:
        return self._misses(self.reference) + _MISSES * (_NET_PER_CHANGED if self.validation else 1)

    def _expected_cost(self, costs: Floats, misses: Floats) -> float:
        whole = self.costs.of(self.reference.streams)
        within = np.maximum.accumulate(misses)[:, None] <= self._allowed_misses
        return float(np.where(within, costs[:, None], whole).min(axis=0, initial=whole).mean())

    def _of_cascade(self, plan: SearchPlan) -> SearchPlan:
        practice = self._practice

        def traced(cascade: System) -> ExitTrace:
            return ExitTrace.of(cascade, practice.scores, self.spaces)

        def cost_of(cascade: System, trace: ExitTrace) -> float:
            if not cascade.exits:
                return np.inf
            descent = Descent.of(cascade, trace, self.costs, practice.labels)
            return self._expected_cost(descent.costs, descent.misses)

        options = [
            (cascades.cascade_in_order(self.reference, o.weighted, o.order), o.order)
            for o in self._options()
        ]
        plain, order = options[0]
        if len(options) > 1:
            plain, order = min(options, key=lambda option: cost_of(option[0], traced(option[0])))

        def rivals() -> Iterator[tuple[float, System]]:
            trace = traced(plain)
            yield cost_of(plain, trace), plain
            scale = plain.exits[0].lead / cascades.misleading_lead(trace) if plain.exits else 1
            for scout in self.scouts:
                trace = traced(cascades.with_scout(plain, scout, 1))
                lead = scale * cascades.misleading_lead(trace)
                for boldness in cascades.SCOUT_BOLDNESS:
                    scouted = cascades.with_scout(plain, scout, lead / boldness)
                    yield cost_of(scouted, trace), scouted

        cascade = min(rivals(), key=lambda rival: rival[0])[1] if self.scouts else plain
        trace = ExitTrace.of(cascade, self.scores, self.spaces)
        factors = Descent.of(cascade, trace, self.costs, self._decided).factors
        return plan.replace(order=order, cascade=cascade, factors=factors.tolist())

    def _of_subsets(self, plan: SearchPlan) -> SearchPlan:
        """Ever shorter beginnings of an order, and scouts that do better alone for their cost."""
        whole = self.costs.of(self.reference.streams)

        def rated(systems: Iterator[System]) -> list[tuple[float, float, System]]:
            return [(self.costs.of(s.streams), self._misses(s), s) for s in systems]

        def outdone(
            step: tuple[float, float, System], by: list[tuple[float, float, System]]
        ) -> bool:
            return any(o[:2] != step[:2] and o[0] <= step[0] and o[1] <= step[1] for o in by)

        alone = rated(System(weights={s: 1}) for s in self.scouts if self.costs.of([s]) < whole)
        rivals = []
        for option in self._options():
            sizes = range(len(option.order) - 1, 0, -1)
            subsets = rated(option.weighted.keeping(option.order[:size]) for size in sizes)
            steps = [step for step in subsets if not outdone(step, alone)]
            steps += [step for step in alone if not outdone(step, subsets + alone)]
            steps.sort(key=lambda step: -step[0])
            costs, misses = (np.array([step[part] for step in steps]) for part in (0, 1))
            rivals.append((self._expected_cost(costs, misses), option.order, [s[2] for s in steps]))
        _, order, systems = min(rivals, key=lambda rival: rival[0])
        return plan.replace(order=order, subsets=systems)
