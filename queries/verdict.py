"""An endpoint's estimate and bounds, and the verdict that a margin then gives."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from scipy.special import ndtri

from streamcut.data.endpoints import Endpoint
from streamcut.data.store.judgement import Verdict as Verdict
from streamcut.queries.counts import ClassMask, Floats

BEST_TO_WORST: tuple[Verdict, ...] = ("met", "inconclusive", "not_met")


@dataclass(frozen=True, eq=False, kw_only=True)
class CautiousEstimate:
    """Candidate minus reference on one endpoint, with the bounds that need no bootstrap."""

    delta: float
    left_out: Floats
    skew_bound: float | None  # the jackknife bound with the allowance for skew
    score_bound: float
    cautious_upper_bound: float | None

    @property
    def cautious_bound(self) -> float | None:
        return None if self.skew_bound is None else min(self.skew_bound, self.score_bound)


@dataclass(frozen=True, eq=False, kw_only=True)
class Estimate(CautiousEstimate):
    """The same with the bootstrap. Nothing here depends on the margin.

    Of levels in turn, it has the values of the one that loses most and the lowest of each bound.
    """

    endpoint: Endpoint
    endpoints: int
    samples: int  # each once for each seed
    repeats: int  # the seeds
    classes: ClassMask  # those that it covers and that have a sample
    clusters: int
    missed_share: float  # a kind of cluster that is rarer may not have been sampled
    reference: float
    candidate: float
    replicates: Floats
    bootstrap_bound: float
    jackknife_bound: float | None
    upper_bound: float | None  # the higher of the bootstrap and cautious bounds from above
    # For a search's answer, whose own bounds flatter it: the lowest on the walk to it.
    search_bound: float | None = None
    level: str | None = None
    levels: dict[str, "Estimate"] = field(default_factory=dict)
    within_cluster: bool = False  # of one named cluster, so `clusters` counts its parts

    @property
    def distinct_samples(self) -> int:
        """What the bounds count: a sample once, however many seeds scored it."""
        return self.samples // self.repeats

    @property
    def classes_left_out(self) -> list[int]:
        """Those that the endpoint names, but that have no sample."""
        return np.flatnonzero(self.endpoint.covered(len(self.classes)) & ~self.classes).tolist()

    @property
    def lower_bound(self) -> float | None:
        """The lowest of the bounds that a verdict rests on."""
        if self.cautious_bound is None:
            return None
        own = min(self.bootstrap_bound, self.cautious_bound)
        return own if self.search_bound is None else min(own, self.search_bound)

    @property
    def interval(self) -> tuple[float, float] | None:
        """Each end may err as often as a bound, so it covers 1 - 2 * the endpoint's alpha."""
        low, high = self.lower_bound, self.upper_bound
        return None if low is None or high is None else (max(low, -1), min(high, 1))

    @property
    def better(self) -> bool:
        return self.endpoint.can_improve and self.verdict(0) == "met"

    @property
    def worse(self) -> bool:
        return self.endpoint.can_improve and self.shown_worse(0)

    def verdict(self, margin: float) -> Verdict:
        if self.cautious_bound is None:
            return "inconclusive"
        if self.bootstrap_bound <= margin:
            return "not_met"
        is_certified = self.search_bound is None or self.search_bound > margin
        return "met" if self.cautious_bound > margin and is_certified else "inconclusive"

    def shown_worse(self, margin: float) -> bool:
        return self.upper_bound is not None and self.upper_bound < margin

    def p_adjusted(self, margin: float) -> float:
        if self.levels:
            return max(level.p_adjusted(margin) for level in self.levels.values())
        extreme = np.count_nonzero(self.replicates - self.delta >= self.delta - margin)
        return min(1.0, self.endpoints * (1 + int(extreme)) / (len(self.replicates) + 1))


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, key=BEST_TO_WORST.index)


def samples_needed(margin: float, alpha: float) -> int | None:
    """The fewest samples with which an accuracy endpoint passes when no decision changes."""
    return None if margin == 0 else int(ndtri(1 - alpha) ** 2 * (1 + margin) / -margin) + 1
