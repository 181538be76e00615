"""From a study and a search's settings to its answer."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from streamcut.data.costs import Costs
from streamcut.data.errors import InputError
from streamcut.data.search import Search, SearchPlan
from streamcut.data.systems import System
from streamcut.queries.cost import Cost, cost_under
from streamcut.queries.evidence import Evidence
from streamcut.queries.search.planning import Validation, plan_search
from streamcut.queries.search.walk import Walk


@dataclass(frozen=True, eq=False, kw_only=True)
class SearchAnswer:
    walk: Walk
    settings: Search
    system: System  # the reference, if nothing cheaper is certified
    bounds: tuple[float, ...] = ()  # by endpoint, the lowest on the walk to it

    @property
    def found(self) -> bool:
        return self.system != self.walk.reference

    @property
    def kind(self) -> str:
        return self.settings.kind

    @property
    def order(self) -> list[str]:
        """A scout if one is used, then all of the reference's streams."""
        order = self.walk.plan.order
        return [*(name for name in self.system.streams if name not in order), *order]

    @property
    def stops(self) -> list[float]:
        """For each stream of `order`, the share of samples for which it is the last to run."""
        needed = self.walk.evidence.streams_needed(self.system)
        return list((np.bincount(needed - 1, minlength=len(self.order)) / len(needed)).tolist())

    @property
    def cost(self) -> Cost:
        """On the basis that the search used."""
        return cost_under(
            self.walk.evidence, self.walk.reference, self.system, self.walk.plan.costs
        )


def make_plan(
    evidence: Evidence,
    reference: System,
    settings: Search,
    costs: Costs,
    validation: Validation | None = None,
) -> SearchPlan:
    study = evidence.study
    if problem := study.why_not_searchable(reference, settings):
        raise InputError(problem)
    scouts = [name for name in study.scouts_of(reference, settings) if costs.covers(name)]
    return plan_search(
        settings.kind,
        reference,
        evidence.scores([*reference.streams, *scouts]),
        spaces=study.spaces,
        costs=costs,
        key=study.plan_key(reference, settings, costs.basis),
        validation=validation,
    )


def walk_of(evidence: Evidence, reference: System, plan: SearchPlan) -> Walk:
    key = "walk", repr(reference), plan.key, repr(plan.costs), plan.validation_samples
    return evidence.remember(key, lambda: Walk(evidence, reference, plan))


def answer_of(walk: Walk, settings: Search, margins: Sequence[float]) -> SearchAnswer:
    if (step := walk.cheapest(margins, settings.budget)) is None:
        return SearchAnswer(walk=walk, settings=settings, system=walk.reference)
    system, bounds = walk.plan.system(step.index), walk.bounds_up_to(step, settings.budget)
    return SearchAnswer(walk=walk, settings=settings, system=system, bounds=bounds)


def stored_answer(evidence: Evidence) -> SearchAnswer | None:
    """That of the study's own protocol. Nothing is worked out until it is asked for."""
    study, protocol = evidence.study, evidence.protocol
    if protocol.search is None or study.search_plan is None:
        return None
    walk = walk_of(evidence, study.systems[protocol.reference], study.search_plan)
    return SearchAnswer(
        walk=walk,
        settings=protocol.search,
        system=study.systems[protocol.candidate],
        bounds=study.search_bounds,
    )


def explored_answer(
    evidence: Evidence, reference: System, settings: Search, costs: Costs, margins: Sequence[float]
) -> SearchAnswer:
    """Under the study's own plan, where that is of the same search."""
    plan, key = (
        evidence.study.search_plan,
        evidence.study.plan_key(reference, settings, costs.basis),
    )
    if plan is None or plan.key != key:
        plan = evidence.remember(
            ("plan", repr(reference), key, repr(costs)),
            lambda: make_plan(evidence, reference, settings, costs),
        )
    assert plan is not None
    return answer_of(walk_of(evidence, reference, plan), settings, margins)
