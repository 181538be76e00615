"""Tests a plan's steps in order, and stops at the first that fails.

So long as the order owes nothing to the judged samples, all the steps before it hold together at
the error rate of one test. luck.py takes off what it does owe to them. No margin enters a bound.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from streamcut.data.search import SearchPlan
from streamcut.data.systems import System
from streamcut.queries.evidence import Evidence
from streamcut.queries.search.luck import FairBounds
from streamcut.queries.search.on_demand import OnDemand
from streamcut.queries.search.traces import step_outcomes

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


@dataclass(frozen=True, eq=False)
class Walk:
    evidence: Evidence
    reference: System
    plan: SearchPlan

    @property
    def _fair(self) -> FairBounds:
        return FairBounds(self.evidence, self.reference, self.plan)

    def _taken(self) -> Iterator[Step]:
        evidence, plan = self.evidence, self.plan
        whole, accuracy = plan.costs.of(self.reference.streams), evidence.accuracy(self.reference)
        scores = evidence.scores([*self.reference.streams, *plan.scouts])
        outcomes = step_outcomes(plan, scores, evidence.study.spaces, ranked=self._fair.ranked)
        last: tuple[bytes, ...] = ()
        bounds: tuple[float, ...] = ()
        for index, ((decided, cost), out_of_fold) in enumerate(
            zip(outcomes, self._fair.out_of_fold(scores), strict=False)
        ):
            if cost >= whole * (1 - _ROUNDING):
                continue
            key = decided.key + (out_of_fold.key if out_of_fold else ())
            if key != last:  # neighbouring steps often decide alike
                last, bounds = key, self._fair.of(decided, out_of_fold)
            right = decided.decisions == evidence.samples.labels
            yield Step(
                index=index,
                cost=cost,
                saving=1 - cost / whole,
                top1_change=float(right.mean()) - accuracy,
                bounds=bounds,
            )

    @cached_property
    def _steps(self) -> Iterable[Step]:
        """Most of a cascade's lie beyond the first failure. Subsets are few, and taken at once."""
        if self.plan.cascade is None:
            return list(self._taken())
        return OnDemand(self._taken, self.evidence.lock)

    def _in_turn(self, budget: float | None) -> Iterator[Step]:
        return (s for s in self._steps if budget is None or s.cost <= budget * (1 + _ROUNDING))

    @property
    def steps(self) -> list[Step]:
        """Those that save something."""
        return self.affordable(None)

    @property
    def has_nothing_to_test(self) -> bool:
        """The reference is one stream, and no scout makes it cheaper."""
        return len(self.reference.streams) == 1 and next(iter(self._steps), None) is None

    @cached_property
    def unchanged_bounds(self) -> tuple[float, ...]:
        """Those of a system that changes no decision. Few samples keep even these low."""
        pair = self.evidence.pair(self.reference, self.reference)
        return tuple(self._fair.cautious(pair, e) for e in self.evidence.protocol.endpoints)

    def affordable(self, budget: float | None) -> list[Step]:
        """Costs need no labels, so the walk may start at the first step within the budget."""
        return list(self._in_turn(budget))

    def certified(self, margins: Sequence[float], budget: float | None = None) -> list[Step]:
        return list(takewhile(lambda step: step.passes(margins), self._in_turn(budget)))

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
        walked = takewhile(lambda step: step.index <= last.index, self._in_turn(budget))
        return tuple(map(min, zip(*(step.bounds for step in walked), strict=True)))
