"""Estimates and bounds for each endpoint, and the verdict that a margin then gives."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from streamcut.data.protocol import Draws, Endpoint, Protocol
from streamcut.data.samples import Grouping
from streamcut.data.store.judgement import Verdict as Verdict
from streamcut.queries import bounds, counts, resampling
from streamcut.queries.counts import ClassMask, Counts, Floats
from streamcut.queries.pairs import PairedDecisions
from streamcut.queries.rules import TODAY, Rules

_BEST_TO_WORST: tuple[Verdict, ...] = ("met", "inconclusive", "not_met")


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
    """The same with the bootstrap. Nothing here depends on the margin."""

    endpoint: Endpoint
    endpoints: int
    samples: int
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
        return None if low is None or high is None else (low, high)

    @property
    def better(self) -> bool:
        return self.verdict(0) == "met"

    @property
    def worse(self) -> bool:
        return self.shown_worse(0)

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
        extreme = np.count_nonzero(self.replicates - self.delta >= self.delta - margin)
        return min(1.0, self.endpoints * (1 + int(extreme)) / (len(self.replicates) + 1))


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, key=_BEST_TO_WORST.index)


def _cautious(
    pair: PairedDecisions, endpoint: Endpoint, tally: Counts, alpha: float, rules: Rules = TODAY
) -> CautiousEstimate:
    delta, left_out = float(tally.differences(tally.total)), tally.left_out()
    skewed = bounds.jackknife_distance(delta, left_out, alpha, for_skew=rules.allows_for_skew)
    below, above = bounds.score_distances(pair, endpoint, tally.classes, alpha)
    return CautiousEstimate(
        delta=delta,
        left_out=left_out,
        skew_bound=None if skewed is None else delta - skewed,
        score_bound=delta - below,
        # A gain can sit in few clusters as a loss can, so the allowance holds above too.
        cautious_upper_bound=None if skewed is None else delta + max(skewed, above),
    )


def estimate(
    pair: PairedDecisions,
    clusters: Grouping,
    protocol: Protocol,
    draws: Draws | None,
    *,
    only: Sequence[Endpoint] = (),
    rules: Rules = TODAY,
) -> list[Estimate]:
    """`draws` is None where there are too many clusters to keep any."""
    endpoints, alpha = only or protocol.endpoints, protocol.endpoint_alpha
    tallies = [counts.cluster_counts(pair, endpoint, clusters, rules) for endpoint in endpoints]
    # A search chooses by these bounds, and rows without ids may come in any order.
    by_kind = protocol.search is not None and len(clusters.levels) == len(pair.labels)
    if draws is None:
        resampled = resampling.bootstrap_many(
            tallies, protocol.replicates, protocol.seed, rules, by_kind=by_kind
        )
    else:
        resampled = resampling.bootstrap(tallies, draws, by_kind=by_kind)
    estimates = []
    for endpoint, tally, replicates in zip(endpoints, tallies, resampled, strict=True):
        cautious = _cautious(pair, endpoint, tally, alpha, rules)
        delta, cautious_upper = cautious.delta, cautious.cautious_upper_bound
        reference, candidate = tally.values(tally.total)
        jackknife = bounds.jackknife_distance(delta, cautious.left_out, alpha)
        upper = -bounds.bootstrap_bound(-delta, -replicates, alpha)
        supporting = int(tally.support.sum())
        estimates.append(
            Estimate(
                **vars(cautious),
                endpoint=endpoint,
                endpoints=len(protocol.endpoints),
                samples=int(pair.class_outcomes[tally.classes].sum()),
                classes=tally.classes,
                clusters=supporting,
                missed_share=bounds.missed_share(supporting, alpha),
                reference=float(reference),
                candidate=float(candidate),
                replicates=replicates,
                bootstrap_bound=bounds.bootstrap_bound(delta, replicates, alpha),
                jackknife_bound=None if jackknife is None else delta - jackknife,
                upper_bound=None if cautious_upper is None else max(upper, cautious_upper),
            )
        )
    return estimates


def skew_bound(
    pair: PairedDecisions, endpoint: Endpoint, clusters: Grouping, alpha: float
) -> float | None:
    """An estimate's bound of that name, at none of the bootstrap's cost."""
    tally = counts.cluster_counts(pair, endpoint, clusters)
    return _cautious(pair, endpoint, tally, alpha).skew_bound


def cautious_bound(
    pair: PairedDecisions, endpoint: Endpoint, clusters: Grouping, alpha: float
) -> float | None:
    """An estimate's bound of that name, at none of the bootstrap's cost."""
    tally = counts.cluster_counts(pair, endpoint, clusters)
    return _cautious(pair, endpoint, tally, alpha).cautious_bound


def samples_needed(margin: float, alpha: float) -> int | None:
    """The fewest samples with which an accuracy endpoint passes when no decision changes."""
    return None if margin == 0 else int(ndtri(1 - alpha) ** 2 * (1 + margin) / -margin) + 1
