"""The classes and the levels of groups that lose most, and whether chance explains it.

Each gets an exact sign test of its lost against its gained samples. The classes share one error
rate and all groups share another. Only a loss is reported, which is one tail of each, so a loss is
wrongly called beyond chance in at most 5% of studies.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from streamcut.data.clusters import possible_clusters
from streamcut.queries.evidence import Comparison
from streamcut.queries.slices import chance_band

_KEPT = 3


@dataclass(frozen=True, kw_only=True)
class Payer:
    index: int  # of the class, or of the level in its group
    name: str
    samples: int
    lost: int
    gained: int
    beyond_chance: bool

    @property
    def delta(self) -> float:
        return (self.gained - self.lost) / self.samples


@dataclass(frozen=True, kw_only=True)
class Payers:
    """Of the classes, or of one group's levels."""

    group: str | None  # None for the classes
    looked_at: int
    beyond_chance: int
    worst: tuple[Payer, ...]  # with a net loss: those beyond chance first, then the greatest


def _payers(
    group: str | None, names: list[str], tally: pd.DataFrame, repeats: int, families: int = 1
) -> Payers:
    samples, lost, gained = (tally[name].to_numpy() for name in ("samples", "lost", "gained"))
    looked_at, losing = int(np.count_nonzero(samples)), np.flatnonzero(lost > gained)
    net = (lost - gained)[losing]
    flips = -(-(lost + gained)[losing] // repeats)  # a clip under several seeds is one clip
    beyond = net > chance_band(flips, looked_at * families) * repeats
    worst = [
        Payer(
            index=int(index),
            name=names[index],
            samples=int(samples[index]),
            lost=int(lost[index]),
            gained=int(gained[index]),
            beyond_chance=bool(beyond[place]),
        )
        for place in np.lexsort((-net, -net / samples[losing], ~beyond))[:_KEPT]
        for index in [losing[place]]
    ]
    return Payers(
        group=group, looked_at=looked_at, beyond_chance=int(beyond.sum()), worst=tuple(worst)
    )


def payers(comparison: Comparison) -> list[Payers]:
    """The classes, then the cluster, then each other group that could be one."""
    evidence, pair = comparison.evidence, comparison.pair

    def build() -> list[Payers]:
        possible = evidence.remember("possible", lambda: possible_clusters(evidence.samples))
        groups = list(dict.fromkeys(filter(None, [evidence.protocol.cluster, *possible])))
        found = [_payers(None, list(evidence.study.class_labels), pair.by_class, pair.repeats)]
        for name in groups:
            grouping = evidence.samples.groups[name]
            tally = pair.tally(grouping.codes, len(grouping.levels))
            found.append(_payers(name, grouping.levels, tally, pair.repeats, len(groups)))
        return found

    key = "payers", repr(comparison.reference), repr(comparison.candidate)
    return evidence.remember(key, build)
