"""A step's bounds, less what they owe to luck.

A plan follows the reference on the very samples that judge it, and a good reference is nearly the
labels. That luck shows out of fold, where a sample is decided by a plan that was made without it.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import repeat

import numpy as np

from streamcut.data.protocol import Endpoint
from streamcut.data.search import SearchPlan
from streamcut.data.systems import Integers, Scores, System
from streamcut.queries.evidence import Evidence
from streamcut.queries.pairs import PairedDecisions
from streamcut.queries.search.folds import folds_of
from streamcut.queries.search.planning import plan_again
from streamcut.queries.search.traces import step_outcomes
from streamcut.queries.verdict import cautious_bound


@dataclass(frozen=True, eq=False)
class FairBounds:
    evidence: Evidence
    reference: System
    plan: SearchPlan

    def out_of_fold(self, scores: Mapping[str, Scores]) -> Iterator[Integers | None]:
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
        by_fold = [
            step_outcomes(p, scores, spaces, f.rows) for p, f in zip(plans, folds, strict=True)
        ]
        for outcomes in zip(*by_fold, strict=True):
            decisions = np.empty(len(evidence.samples), np.int64)
            for fold, (decided, _) in zip(folds, outcomes, strict=True):
                decisions[fold.rows] = decided
            yield decisions

    def of(self, decisions: Integers, out_of_fold: Integers | None) -> tuple[float, ...]:
        """Down to the bounds out of fold, but no further than the plan's luck can explain.

        A plan saw only how often it departs from the reference. The rest of the gap is noise.
        """
        pair = replace(self.evidence.pair(self.reference, self.reference), candidate=decisions)
        bounds = self.cautious(pair)
        if out_of_fold is None or np.array_equal(decisions, out_of_fold):
            return tuple(bounds)
        held_out = self.cautious(replace(pair, candidate=out_of_fold))
        if not (flattered := [place for place, b in enumerate(bounds) if b > held_out[place]]):
            return tuple(bounds)
        following = replace(pair, labels=pair.reference)
        seen, unseen = (
            self.cautious(replace(following, candidate=d)) for d in (decisions, out_of_fold)
        )
        for place in flattered:
            luck = np.inf if np.isinf(seen[place]) else max(seen[place] - unseen[place], 0)
            harm = _loss_per_change(pair, self.evidence.protocol.endpoints[place])
            bounds[place] = max(held_out[place], bounds[place] - (harm and harm * luck))
        return tuple(bounds)

    def cautious(self, pair: PairedDecisions) -> list[float]:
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
