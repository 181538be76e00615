"""The Store, Resident and Quick protocols: which clips, and how many processes."""

import hashlib
from dataclasses import dataclass
from itertools import zip_longest

from streamcut.data.protocol import TimingProtocol
from streamcut.data.samples import Samples


@dataclass(frozen=True, kw_only=True)
class TimingDesign:
    regimes: tuple[str, ...]
    warm_ups: int
    processes: int
    per_cluster: int | None = None
    clips: int = 64  # where there is no number for each cluster, or no cluster column
    seconds: float | None = None


TIMING_DESIGNS: dict[TimingProtocol, TimingDesign] = {
    "store": TimingDesign(
        regimes=("warm_reuse", "fresh_mapping"),
        warm_ups=30,
        processes=3,
        per_cluster=100,
        clips=400,
    ),
    "resident": TimingDesign(regimes=("resident",), warm_ups=10, processes=3),
    "quick": TimingDesign(regimes=("resident",), warm_ups=2, processes=2, seconds=2),
}


def choose_clips(
    samples: Samples, column: str | None, design: TimingDesign
) -> list[tuple[str, str]]:
    """(id, cluster), chosen by a hash of the id and taken from each cluster in turn."""
    cluster_of = dict(zip(samples.ids, samples.clusters(column).values, strict=True))
    members: dict[str, list[str]] = {}
    for name in sorted(cluster_of, key=lambda name: hashlib.sha256(name.encode()).digest()):
        members.setdefault(cluster_of[name], []).append(name)
    per_cluster = design.per_cluster if column else None
    rounds = zip_longest(*(names[: per_cluster or design.clips] for names in members.values()))
    chosen = [(name, cluster_of[name]) for names in rounds for name in names if name is not None]
    return chosen if per_cluster else chosen[: design.clips]
