"""An endpoint's own view of a pair: its samples, their clusters, and what counts as right."""

from dataclasses import dataclass, replace

import numpy as np

from streamcut.data.endpoints import Endpoint, Groups
from streamcut.data.samples import Grouping
from streamcut.data.systems import Integers
from streamcut.queries.counts import Counts, cluster_counts
from streamcut.queries.pairs import PairedDecisions
from streamcut.queries.rules import TODAY, Rules


@dataclass(frozen=True, eq=False, kw_only=True)
class Scope:
    """The samples behind one difference, in order. Right in `pair` is right for `endpoint`."""

    endpoint: Endpoint
    pair: PairedDecisions
    clusters: Grouping
    level: str | None = None  # of the group that is taken in turn
    places: Integers | None = None  # of `clusters` among the study's, if the samples are a part
    within_cluster: bool = False  # it is about one named cluster, whose parts are resampled

    def counts(self, rules: Rules = TODAY) -> Counts:
        return cluster_counts(self.pair, self.endpoint, self.clusters, rules)


def as_judged(pair: PairedDecisions, endpoint: Endpoint) -> PairedDecisions:
    """With the true label as the decision wherever the endpoint counts a sample as right."""
    if endpoint.k > 1:
        pair = pair.within_top(endpoint.k)
    if endpoint.metric != "newly_wrong":
        return pair
    candidate = np.where(pair.reference_right, pair.candidate, pair.labels)
    return replace(pair, reference=pair.labels, candidate=candidate, ranks=None)


def scopes(pair: PairedDecisions, endpoint: Endpoint, clusters: Grouping) -> list[Scope]:
    """One, or one for each level that has a sample. None if no sample counts."""
    judged = as_judged(pair, endpoint)
    whole = [Scope(endpoint=endpoint, pair=judged, clusters=clusters)]
    if endpoint.classes is None and not endpoint.groups:
        return whole
    counted = endpoint.counted(pair.labels, pair.classes, pair.groups)
    if not counted.any():
        return []
    if not endpoint.groups:
        return whole
    judged = replace(judged, groups={}, ranks=None)
    within_cluster = names_one_cluster(endpoint, pair.groups, clusters)
    rows_by_level: dict[str | None, Integers] = {None: np.flatnonzero(counted)}
    if endpoint.each is not None:
        rows_by_level = _by_level(pair.groups[endpoint.each], rows_by_level[None])

    units = clusters.codes
    if within_cluster:
        nested = nested_group(pair, clusters)
        units = np.arange(len(units)) % pair.clips if nested is None else pair.groups[nested].codes

    def scope(level: str | None, rows: Integers) -> Scope:
        places, codes = np.unique(units[rows], return_inverse=True)
        return Scope(
            endpoint=endpoint,
            pair=judged.take(rows),
            clusters=Grouping([""] * len(places), codes),
            level=level,
            places=None if within_cluster else places,
            within_cluster=within_cluster,
        )

    return [scope(level, rows) for level, rows in rows_by_level.items()]


def names_one_cluster(endpoint: Endpoint, groups: Groups, clusters: Grouping) -> bool:
    """Then it is about that cluster alone. One that only happens to hold all its samples is not."""
    single = [name for name, levels in endpoint.where.items() if len(levels) == 1]
    named = [groups[name] for name in (*single, endpoint.each) if name is not None]
    return any(g.levels == clusters.levels and g.digest == clusters.digest for g in named)


def nested_group(pair: PairedDecisions, clusters: Grouping) -> str | None:
    """The coarsest group that divides the clusters further, as videos divide subjects."""

    def is_nested(group: Grouping) -> bool:
        cluster_of = np.zeros(len(group.levels), np.int64)
        cluster_of[group.codes] = clusters.codes
        is_finer = len(clusters.levels) < len(group.levels) < pair.clips
        return is_finer and bool((cluster_of[group.codes] == clusters.codes).all())

    nested = (name for name, group in pair.groups.items() if is_nested(group))
    return min(nested, key=lambda name: len(pair.groups[name].levels), default=None)


def _by_level(grouping: Grouping, rows: Integers) -> dict[str | None, Integers]:
    codes = grouping.codes[rows].astype(np.int16)  # which NumPy sorts in linear time
    parts = np.split(rows[np.argsort(codes, kind="stable")], np.bincount(codes).cumsum()[:-1])
    return {level: part for level, part in zip(grouping.levels, parts, strict=False) if len(part)}


def values(pair: PairedDecisions, endpoint: Endpoint) -> list[tuple[float, float]]:
    """The reference's and the candidate's value in each scope."""
    together = Grouping(["all"], np.zeros(len(pair.labels), np.int64))
    tallies = (scope.counts() for scope in scopes(pair, endpoint, together))
    return [(float(r), float(c)) for r, c in (tally.values(tally.total) for tally in tallies)]
