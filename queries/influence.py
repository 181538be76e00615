"""The clusters that move a result most, and the study judged again without them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from streamcut.queries.estimating import estimate
from streamcut.queries.evidence import Comparison
from streamcut.queries.verdict import Estimate

MOST_JUDGED_AT_ONCE = 5000  # clusters; the time of a bootstrap grows with them


@dataclass(frozen=True, kw_only=True)
class LeftOut:
    cluster: str
    whole: Estimate  # of the endpoint by which the cluster was picked, on all clusters
    delta: float  # of that endpoint, without the cluster
    ties: int  # other clusters that move it as far
    estimates: list[Estimate] | None  # of the rest; None if an endpoint has no sample there


def _with_search_bounds(comparison: Comparison, estimates: list[Estimate]) -> list[Estimate]:
    """The search is not run again, so its answer can never pass more easily than in the study."""
    own = zip(estimates, comparison.estimates, strict=True)
    return [replace(new, search_bound=old.search_bound) for new, old in own]


def _of_each_cluster(whole: Estimate, clusters: list[str]) -> Estimate:
    """It has the worst cluster's difference. Without that one, it has the second worst's."""
    worst, second, *_ = sorted(whole.levels.values(), key=lambda level: level.delta)
    left_out = [second.delta if name == worst.level else worst.delta for name in clusters]
    return replace(whole, left_out=np.array(left_out))


def clustered_by(comparison: Comparison, column: str | None) -> list[Estimate]:
    evidence = comparison.evidence
    clusters = evidence.clusters(column)[0].levels
    estimates = [
        _of_each_cluster(e, clusters) if e.endpoint.each == column and len(e.levels) > 1 else e
        for e in evidence.estimates(comparison.reference, comparison.candidate, column)
    ]
    return _with_search_bounds(comparison, estimates)


def _without(comparison: Comparison, column: str | None, cluster: int) -> list[Estimate] | None:
    """With fresh draws: the same as for a study that never had the cluster."""
    evidence, protocol = comparison.evidence, comparison.evidence.protocol

    def build() -> list[Estimate] | None:
        grouping = evidence.clusters(column)[0]
        rows = np.flatnonzero(grouping.codes != cluster)
        pair, rest = comparison.pair.take(rows), grouping.take(rows)
        if not all(
            e.counted(pair.labels, pair.classes, pair.groups).any() for e in protocol.endpoints
        ):
            return None
        return estimate(pair, rest, protocol, protocol.draw(pair.labels, rest, pair.classes))

    key = "without", repr(comparison.reference), repr(comparison.candidate), column, cluster
    estimates = evidence.remember(key, build)
    return estimates and _with_search_bounds(comparison, estimates)


def _room(estimate: Estimate) -> float:
    bound = estimate.lower_bound
    return (estimate.bootstrap_bound if bound is None else bound) - estimate.endpoint.margin


def with_least_room(estimates: Sequence[Estimate]) -> Estimate | None:
    """Above its margin, of those from which a cluster can be left out."""
    return min((e for e in estimates if np.isfinite(e.left_out).any()), key=_room, default=None)


def most_influential(comparison: Comparison, column: str | None, whole: Estimate) -> list[LeftOut]:
    """The cluster that pulls this estimate most each way, the stronger first."""
    levels = comparison.evidence.clusters(column)[0].levels
    shifts = whole.left_out - whole.delta
    extremes = dict.fromkeys([int(np.nanargmin(shifts)), int(np.nanargmax(shifts))])

    def left_out(index: int) -> LeftOut:
        estimates = _without(comparison, column, index)
        deltas = (e.delta for e in estimates or () if e.endpoint == whole.endpoint)
        return LeftOut(
            cluster=levels[index],
            whole=whole,
            delta=next(deltas, float(whole.left_out[index])),
            ties=int(np.count_nonzero(abs(shifts - shifts[index]) < 1e-12)) - 1,
            estimates=estimates,
        )

    return [left_out(index) for index in sorted(extremes, key=lambda index: -abs(shifts[index]))]
