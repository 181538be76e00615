"""A step's bounds, less what they owe to luck.

A plan follows the reference on the very samples that judge it, and a good reference is nearly the
labels. That luck shows out of fold, where a sample is decided by a plan that was made without it.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import repeat

import numpy as np

from streamcut.data.endpoints import Endpoint
from streamcut.data.search import SearchPlan
from streamcut.data.systems import Integers, Scores, System
from streamcut.queries.estimating import cautious_bound
from streamcut.queries.evidence import Evidence
from streamcut.queries.pairs import PairedDecisions
from streamcut.queries.search.folds import folds_of
from streamcut.queries.search.planning import plans_again
from streamcut.queries.search.traces import Decided, step_outcomes


@dataclass(frozen=True, eq=False)
class FairBounds:
    evidence: Evidence
    reference: System
    plan: SearchPlan

    @property
    def ranked(self) -> Integers | None:
        """The labels, where an endpoint needs their ranks."""
        return self.evidence.samples.labels if self.evidence.protocol.needs_ranks else None

    def out_of_fold(self, scores: Mapping[str, Scores]) -> Iterator[Decided | None]:
        """Each step's decisions, where no sample or cluster has helped to plan its own."""
        evidence, plan, spaces = self.evidence, self.plan, self.evidence.study.spaces
        column, folds = evidence.protocol.cluster, []
        if not plan.fitted_on_validation and plan.steps:
            are_grouped = column is not None or len(evidence.study.seeds) > 1
            folds = folds_of(
                scores, evidence.samples.clusters(column).codes if are_grouped else None
            )
        plans = plans_again(plan, self.reference, scores, [f.planned_from for f in folds], spaces)
        if all((p.cascade, p.subsets) == (plan.cascade, plan.subsets) for p in plans):
            yield from repeat(None)
        by_fold = [
            step_outcomes(p, scores, spaces, f.rows, self.ranked)
            for p, f in zip(plans, folds, strict=True)
        ]
        for outcomes in zip(*by_fold, strict=True):
            decisions, ranks = np.empty((2, len(evidence.samples)), np.int64)
            for fold, (decided, _) in zip(folds, outcomes, strict=True):
                decisions[fold.rows] = decided.decisions
                if decided.ranks is not None:
                    ranks[fold.rows] = decided.ranks
            yield Decided(decisions, None if self.ranked is None else ranks)

    def of(self, decided: Decided, out_of_fold: Decided | None) -> tuple[float, ...]:
        unchanged = self.evidence.pair(self.reference, self.reference)
        pair, endpoints = unchanged.with_candidate(*decided), self.evidence.protocol.endpoints
        if out_of_fold is None or out_of_fold.key == decided.key:
            return tuple(self.cautious(pair, endpoint) for endpoint in endpoints)
        held_out = unchanged.with_candidate(*out_of_fold)
        return tuple(self._less_luck(pair, held_out, endpoint) for endpoint in endpoints)

    def _less_luck(
        self, pair: PairedDecisions, held_out: PairedDecisions, endpoint: Endpoint
    ) -> float:
        """Down to the bound out of fold, but no further than the plan's luck can explain.

        A plan saw only how often it departs from the reference. The rest of the gap is noise.
        """
        bound, lowest = self.cautious(pair, endpoint), self.cautious(held_out, endpoint)
        if bound <= lowest or endpoint.k > 1:  # departures from a first choice say little of top-k
            return min(bound, lowest)
        seen, unseen = (
            self.cautious(replace(each, labels=pair.reference), endpoint)
            for each in (pair, held_out)
        )
        luck = np.inf if np.isinf(seen) else max(seen - unseen, 0)
        harm = _loss_per_change(pair, endpoint)
        return max(lowest, bound - (harm and harm * luck))

    def cautious(self, pair: PairedDecisions, endpoint: Endpoint) -> float:
        """Minus infinity where there is none."""
        protocol = self.evidence.protocol
        clusters, _ = self.evidence.clusters(protocol.cluster)
        bound = cautious_bound(pair, endpoint, clusters, protocol.endpoint_alpha)
        return -np.inf if bound is None else bound


def _loss_per_change(pair: PairedDecisions, endpoint: Endpoint) -> float:
    """The net share of changed decisions that is lost, plus two standard errors, from 0 to 1."""
    if endpoint.groups or not endpoint.can_improve:  # gains elsewhere make up for nothing
        return 1
    _, lost, gained, _, other_wrong = pair.class_outcomes[endpoint.covered(pair.classes)].sum(
        axis=0
    )
    most = (lost - gained + 2 * np.sqrt(lost + gained + 1)) / max(lost + gained + other_wrong, 1)
    return float(np.clip(most, 0, 1))
