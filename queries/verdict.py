"""Estimates and bounds for each endpoint, and the verdict that a margin then gives."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import ndtri

from data.protocol import Endpoint, Protocol
from data.samples import Grouping
from queries import bounds, counts, resampling
from queries.counts import Floats
from queries.pairs import Pair

Verdict = Literal["met", "inconclusive", "not_met"]
_BEST_TO_WORST: tuple[Verdict, ...] = ("met", "inconclusive", "not_met")


@dataclass(frozen=True, eq=False)
class Estimate:
    """Candidate minus reference on one endpoint. Nothing here depends on the margin."""

    endpoint: Endpoint
    endpoints: int
    samples: int
    clusters: int
    reference: float
    candidate: float
    delta: float
    replicates: Floats
    left_out: Floats
    bootstrap_bound: float
    jackknife_bound: float | None
    score_bound: float
    upper_bound: float | None  # the highest of the three bounds from above

    @property
    def cautious_bound(self) -> float | None:
        return None if self.jackknife_bound is None else min(self.jackknife_bound, self.score_bound)

    def verdict(self, margin: float) -> Verdict:
        if self.cautious_bound is None:
            return "inconclusive"
        if self.bootstrap_bound <= margin:
            return "not_met"
        return "met" if self.cautious_bound > margin else "inconclusive"

    def shown_worse(self, margin: float) -> bool:
        return self.upper_bound is not None and self.upper_bound < margin

    def p_adjusted(self, margin: float) -> float:
        extreme = np.count_nonzero(self.replicates - self.delta >= self.delta - margin)
        return min(1.0, self.endpoints * (1 + int(extreme)) / (len(self.replicates) + 1))


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, key=_BEST_TO_WORST.index)


def estimate(
    pair: Pair,
    clusters: Grouping,
    protocol: Protocol,
    weights: Floats | None,
    *,
    only: Sequence[Endpoint] = (),
) -> list[Estimate]:
    """`weights` are the draws' multiplicities, or None where there are too many clusters."""
    endpoints, alpha = only or protocol.endpoints, protocol.endpoint_alpha
    tallies = [counts.cluster_counts(pair, endpoint, clusters) for endpoint in endpoints]
    if weights is None:
        resampled = resampling.bootstrap_many(
            endpoints, tallies, protocol.replicates, protocol.seed
        )
    else:
        resampled = [
            resampling.bootstrap(*own, weights) for own in zip(endpoints, tallies, strict=True)
        ]
    estimates = []
    for endpoint, tally, replicates in zip(endpoints, tallies, resampled, strict=True):
        total = tally.sum(axis=0)[None]
        delta = float(counts.differences(endpoint, total)[0])
        reference, candidate = counts.values(endpoint, total)
        left_out = resampling.leave_one_out(endpoint, tally)
        jackknife = bounds.jackknife_distance(delta, left_out, alpha)
        below, above = bounds.score_distances(pair, endpoint, alpha)
        upper = -bounds.bootstrap_bound(-delta, -replicates, alpha)
        estimates.append(
            Estimate(
                endpoint=endpoint,
                endpoints=len(protocol.endpoints),
                samples=int(
                    pair.by_class["samples"].to_numpy()[endpoint.covered(pair.classes)].sum()
                ),
                clusters=int(counts.support(endpoint, tally).sum()),
                reference=float(reference[0]),
                candidate=float(candidate[0]),
                delta=delta,
                replicates=replicates,
                left_out=left_out,
                bootstrap_bound=bounds.bootstrap_bound(delta, replicates, alpha),
                jackknife_bound=None if jackknife is None else delta - jackknife,
                score_bound=delta - below,
                upper_bound=None
                if jackknife is None
                else max(upper, delta + max(jackknife, above)),
            )
        )
    return estimates


def samples_needed(margin: float, alpha: float) -> int | None:
    """The fewest samples with which an accuracy endpoint passes when no decision changes."""
    return None if margin == 0 else int(ndtri(1 - alpha) ** 2 * (1 + margin) / -margin) + 1
