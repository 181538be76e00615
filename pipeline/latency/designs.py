"""The Store, Resident and Quick protocols: which clips, and how many processes."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from streamcut.data.protocol import TimingProtocol
from streamcut.data.samples import Samples
from streamcut.data.stop_mix import StopMix
from streamcut.data.systems import Integers

FEWEST_IN_A_STRATUM = 5  # of so many simulated clips, one has two people


@dataclass(frozen=True, kw_only=True)
class TimingDesign:
    regimes: tuple[str, ...]
    warm_ups: int
    processes: int
    per_cluster: int | None = None
    clips: int = 64  # where there is no number for each cluster, or no cluster column
    seconds: float | None = None
    worst_clips: int = 64  # of a cascade's clips, those that also go through every stage


TIMING_DESIGNS: dict[TimingProtocol, TimingDesign] = {
    "store": TimingDesign(
        regimes=("warm_reuse", "fresh_mapping"),
        warm_ups=30,
        processes=3,
        per_cluster=100,
        clips=400,
    ),
    "resident": TimingDesign(regimes=("resident",), warm_ups=10, processes=3),
    "quick": TimingDesign(regimes=("resident",), warm_ups=2, processes=2, seconds=2, worst_clips=8),
}


@dataclass(frozen=True)
class TimedClip:
    id: str
    cluster: str
    stops: tuple[int, ...] = ()  # its last stage in each system, if one of them is a cascade


def _in_turn(cluster_of: Mapping[str, str], from_each: int) -> list[str]:
    """Ids, ordered by their hash and taken from each cluster in turn."""
    members: dict[str, list[str]] = {}
    for name in sorted(cluster_of, key=lambda name: hashlib.sha256(name.encode()).digest()):
        members.setdefault(cluster_of[name], []).append(name)
    rounds = zip_longest(*(names[:from_each] for names in members.values()))
    return [name for names in rounds for name in names if name is not None]


def choose_clips(samples: Samples, column: str | None, design: TimingDesign) -> list[TimedClip]:
    cluster_of = dict(zip(samples.ids, samples.clusters(column).values, strict=True))
    per_cluster = design.per_cluster if column else None
    names = _in_turn(cluster_of, per_cluster or design.clips)
    return [
        TimedClip(name, cluster_of[name]) for name in names[: None if per_cluster else design.clips]
    ]


def choose_by_stage(
    samples: Samples,
    column: str | None,
    design: TimingDesign,
    stops: Sequence[Integers],
    stages: Sequence[int],
    seeds: int,
) -> tuple[list[TimedClip], StopMix]:
    """Clips from every stratum, however rare. The summary weights each by its true share.

    They come in an order whose start already holds every stratum, for a timing that ends early.
    """
    strata, stratum_of = np.unique(np.column_stack(stops), axis=0, return_inverse=True)
    clusters, wanted = samples.clusters(column), len(choose_clips(samples, column, design))
    levels, placed = clusters.values, []
    for stratum, stopping in enumerate(strata.tolist()):
        rows = np.flatnonzero(stratum_of == stratum).tolist()
        cluster_of = {samples.ids[row]: levels[row] for row in rows}
        count = max(FEWEST_IN_A_STRATUM, round(wanted * len(rows) / len(samples)))
        names = _in_turn(cluster_of, count)[:count]
        placed += [
            (rank / len(names), stratum, TimedClip(name, cluster_of[name], tuple(stopping)))
            for rank, name in enumerate(names)
        ]
    placed.sort(key=lambda entry: entry[:2])
    counts = np.zeros((len(clusters.levels), len(strata)), np.int32)
    np.add.at(counts, (clusters.codes, stratum_of), 1)
    alike = Counter(row.tobytes() for row in counts)
    mix = {
        "strata": strata.tolist(),
        "stages": stages,
        "of_clip": [stratum for _, stratum, _ in placed],
        "counts": [np.frombuffer(row, counts.dtype).tolist() for row in alike],
        "clusters": list(alike.values()),
        "seeds": seeds,
    }
    return [clip for *_, clip in placed], StopMix.parse(mix)
