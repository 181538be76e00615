"""A study as a pilot: the population that its clips and clusters describe."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from streamcut.data.endpoints import Endpoint
from streamcut.data.samples import Grouping
from streamcut.data.systems import Integers
from streamcut.queries import bounds, scopes
from streamcut.queries.counts import Floats
from streamcut.queries.pairs import PairedDecisions
from streamcut.queries.power.class_counts import ClassCounts
from streamcut.queries.power.population import Population
from streamcut.queries.power.spread import ONE_ERROR, Spread, spread_between
from streamcut.queries.scopes import Scope


@dataclass(frozen=True, eq=False, kw_only=True)
class Measure:
    """An endpoint, or one of its levels, clip by clip. A clip is one, under however many seeds."""

    endpoint: int  # its place in the protocol
    level: str | None
    of_named_cluster: bool
    in_every_cluster: bool
    clips: Integers  # those that count. The arrays below are in their order.
    difference: float
    change: Floats  # what a clip adds to the difference, less the mean
    lost: Floats  # in the score bound's terms, as are the next two
    gained: Floats
    samples: float
    by_cluster: Floats  # the sum of `change` in each cluster, over the root of its clips
    spread: Spread | None
    error: float  # the standard error of `difference`
    classes: ClassCounts | None  # if it weighs them equally


def _measure(
    scope: Scope, cluster_of_clip: Integers, place: int, all_clips: int, *, named: bool, every: bool
) -> Measure:
    """`scope` has each clip as a cluster, so leaving one out tells what it adds, on any metric."""
    tally, pair = scope.counts(), scope.pair
    counts, difference = tally.support, float(tally.differences(tally.total))
    clips = np.flatnonzero(counts) if scope.places is None else scope.places[counts]
    change = np.nan_to_num((len(clips) - 1) * (difference - tally.left_out()[counts]))
    change -= change.mean()
    lost, gained, samples = bounds.score_counts(pair, scope.endpoint, tally.classes)

    def shared_out(total: float, flipped: NDArray[np.bool_]) -> Floats:
        times = np.bincount(scope.clusters.codes, flipped, len(counts))[counts]
        return np.asarray(times * (total / max(times.sum(), 1)))

    cluster, count = cluster_of_clip[clips], cluster_of_clip.max() + 1
    sizes, sums = (np.bincount(cluster, w, count).astype(np.float64) for w in (None, change))
    spread = None if named else spread_between(sizes, sums, float(change @ change))
    variance = change @ change + (spread.real**2 * (sizes @ (sizes - 1)) if spread else 0)
    # Where hardly a decision changed, the variance is near 0 and the pilot still knows little.
    unseen = (gained - lost) / samples - bounds.score_bound(lost, gained, samples, ONE_ERROR)
    class_sizes = pair.class_outcomes[tally.classes].sum(axis=1) / pair.repeats
    classes = ClassCounts(class_sizes, all_clips, is_f1=scope.endpoint.metric == "macro_f1")
    return Measure(
        endpoint=place,
        level=scope.level,
        of_named_cluster=named,
        in_every_cluster=every,
        clips=clips,
        difference=difference,
        change=change,
        lost=shared_out(lost, pair.reference_right & ~pair.candidate_right),
        gained=shared_out(gained, pair.candidate_right & ~pair.reference_right),
        samples=samples,
        by_cluster=sums / np.sqrt(np.maximum(sizes, 1)),
        spread=spread,
        error=max(float(np.sqrt(variance)) / len(clips), unseen),
        classes=classes if scope.endpoint.weighs_classes_equally else None,
    )


def measures(
    pair: PairedDecisions, endpoints: Sequence[Endpoint], clusters: Grouping | None
) -> list[Measure]:
    """`clusters` is None for independent samples."""
    each_clip = Grouping([""] * pair.clips, np.arange(len(pair.labels)) % pair.clips)
    cluster_of_clip = np.zeros(pair.clips, np.int64) if clusters is None else clusters.codes

    def is_within_cluster(endpoint: Endpoint) -> bool:
        return clusters is not None and scopes.names_one_cluster(endpoint, pair.groups, clusters)

    found = []
    for place, endpoint in enumerate(endpoints):
        named = is_within_cluster(endpoint.replace(each=None))
        every = is_within_cluster(endpoint) and not named
        # A new study has other clusters, so this one's are pooled to tell what any is like.
        for scope in scopes.scopes(
            pair, endpoint.replace(each=None) if every else endpoint, each_clip
        ):
            found.append(
                _measure(scope, cluster_of_clip, place, pair.clips, named=named, every=every)
            )
    known = [measure.spread for measure in found if measure.spread]
    widest = max(known, key=lambda spread: spread.real_high, default=None)
    return [m if m.spread or m.of_named_cluster else replace(m, spread=widest) for m in found]


def _correlation(rows: NDArray[np.floating]) -> Floats:
    products = (rows @ rows.T).astype(np.float64)
    lengths = np.sqrt(np.where(products.diagonal() > 0, products.diagonal(), 1))
    correlation = products / np.outer(lengths, lengths)
    np.fill_diagonal(correlation, 1)
    return np.asarray(correlation)


def _codes(chosen: Sequence[Measure], marks: Sequence[Integers | int], clips: int) -> Integers:
    """Clips get one code if they have the same mark on every measure."""
    salts = np.random.default_rng(0).integers(2**62, size=len(chosen))
    hashes = np.zeros(clips, np.int64)
    for measure, mark, salt in zip(chosen, marks, salts, strict=True):
        hashes[measure.clips] += np.multiply(mark, salt)
    return np.searchsorted(np.unique(hashes), hashes)


def population_of(chosen: Sequence[Measure], cluster_of_clip: Integers) -> Population:
    """A cluster keeps its size, and which endpoints its clips count towards, but not its luck."""
    clips, clusters = len(cluster_of_clip), cluster_of_clip.max() + 1
    part = _codes(chosen, [1] * len(chosen), clips)
    kind = _codes(chosen, [1 + 2 * (m.lost > 0) + 4 * (m.gained > 0) for m in chosen], clips)
    of_kind, of_part, parts = np.bincount(kind), np.bincount(part), part.max() + 1
    part_of_kind = np.zeros(len(of_kind), np.int64)
    part_of_kind[kind] = part
    table = np.bincount(cluster_of_clip * parts + part, None, clusters * parts).reshape(-1, parts)
    sizes = table.sum(axis=1)

    def means(values: Sequence[NDArray[np.floating] | None]) -> Floats:
        pairs = zip(chosen, values, strict=True)
        return np.stack([np.bincount(kind[m.clips], v, len(of_kind)) for m, v in pairs]) / of_kind

    counted, change = means([None] * len(chosen)), means([m.change for m in chosen])
    residuals = np.zeros((len(chosen), clips), np.float32)
    for row, measure, by_kind in zip(residuals, chosen, change, strict=True):
        row[measure.clips] = measure.change - by_kind[kind[measure.clips]]
    return Population(
        endpoint=np.array([m.endpoint for m in chosen]),
        in_every_cluster=np.array([m.in_every_cluster for m in chosen]),
        sizes=sizes / sizes.mean(),
        mixes=(table / sizes[:, None])[:, part_of_kind] * (of_kind / of_part[part_of_kind]),
        counted=counted,
        change=change + counted * [[m.difference] for m in chosen],
        scatter=means([row[m.clips] ** 2 for row, m in zip(residuals, chosen, strict=True)]),
        samples=counted * [[m.samples / len(m.clips)] for m in chosen],
        lost=means([m.lost for m in chosen]),
        gained=means([m.gained for m in chosen]),
        scatter_correlation=_correlation(residuals),
        spread=np.array([m.spread.real if m.spread else 0.0 for m in chosen]),
        spread_correlation=_correlation(np.stack([m.by_cluster for m in chosen])),
        classes=[m.classes for m in chosen],
    )
