"""The best subsets of a system's streams, picked with hindsight on the test labels.

Inside this file a subset is a whole number, with one bit for each stream.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from streamcut.data.costs import Costs
from streamcut.data.endpoints import Endpoint
from streamcut.data.fusion import decide, rank
from streamcut.data.systems import System
from streamcut.queries import scopes
from streamcut.queries.contests import Contests
from streamcut.queries.estimating import estimate
from streamcut.queries.evidence import Evidence
from streamcut.queries.pairs import PairedDecisions

MOST_STREAMS_LISTED_IN_FULL = 6
# Work is counted in scores that are summed and compared, so every machine gives the same front.
WORK = 3_000_000_000
_WORK_PER_SAMPLE, _WORK_PER_SUBSET = 25, 100_000
_WIDEST_BEAM = 16


@dataclass(frozen=True, eq=False)
class Front:
    table: pd.DataFrame  # the front and the best of each size, or all subsets if they are few
    tried: int
    possible: int

    @property
    def is_exact(self) -> bool:
        return self.tried == self.possible


def undominated(cost: Sequence[float], quality: Sequence[float]) -> list[int]:
    """The places of the points that beat all cheaper ones. Of equal points, the first."""
    order = np.lexsort((-np.array(quality), np.round(cost, 9)))
    best = np.maximum.accumulate(np.array(quality)[order])
    return list(order[np.r_[True, np.diff(best) > 0]].tolist())


def _pair(
    evidence: Evidence, reference: System, endpoint: Endpoint, kept: Sequence[str]
) -> PairedDecisions:
    """Not remembered: so many would push all else out."""
    fusing = reference.keeping(kept), evidence.scores(kept), evidence.study.spaces
    ranks = rank(*fusing, evidence.samples.labels) if endpoint.k > 1 else None
    return evidence.pair(reference, reference, endpoint).with_candidate(decide(*fusing), ranks)


def _quality(pair: PairedDecisions, endpoint: Endpoint) -> float:
    """The candidate's; of levels in turn, the lowest."""
    return min(candidate for _, candidate in scopes.values(pair, endpoint))


class _Trials:
    """The subsets that have been tried."""

    def __init__(self, evidence: Evidence, reference: System, endpoint: Endpoint, costs: Costs):
        self.streams, self._endpoint, self._costs = reference.fused_streams, endpoint, costs
        self._evidence, self._reference = evidence, reference
        self._contests = Contests.of(
            reference, evidence.scores(self.streams), evidence.study.spaces
        )
        every_score = len(evidence.samples) * evidence.classes * len(self.streams)
        values = self._contests.values if endpoint.k == 1 else every_score
        each = values + _WORK_PER_SAMPLE * len(evidence.samples) + _WORK_PER_SUBSET
        self.affordable = WORK // each
        self.quality: dict[int, float] = {}

    def names(self, subset: int) -> tuple[str, ...]:
        return tuple(name for bit, name in enumerate(self.streams) if subset >> bit & 1)

    def cost(self, subset: int) -> float:
        return self._costs.of(self.names(subset))

    def run(self, subsets: Iterable[int]) -> None:
        new = sorted({*subsets} - self.quality.keys() - {0})
        qualities = (_quality(pair, self._endpoint) for pair in self._pairs(new))
        self.quality.update(zip(new, qualities, strict=True))

    def _pairs(self, subsets: list[int]) -> Iterable[PairedDecisions]:
        evidence, reference, endpoint = self._evidence, self._reference, self._endpoint
        if endpoint.k > 1:  # contests keep only the classes that could come first
            return (_pair(evidence, reference, endpoint, self.names(s)) for s in subsets)
        bits = range(len(self.streams))
        members = np.array([[subset >> bit & 1 for bit in bits] for subset in subsets], bool)
        pair = evidence.pair(reference, reference)
        return map(pair.with_candidate, self._contests.decisions(members))

    def of_size(self, size: int) -> list[int]:
        """The best first."""
        return sorted(
            (s for s in self.quality if s.bit_count() == size), key=lambda s: -self.quality[s]
        )

    def front(self, subsets: list[int]) -> list[int]:
        places = undominated([*map(self.cost, subsets)], [self.quality[s] for s in subsets])
        return [subsets[place] for place in places]

    def promising(self, size: int, width: int) -> set[int]:
        """The best of a size and, where streams differ in cost, some that are good for theirs."""
        ranked = self.of_size(size)
        cheaper = self.front(ranked)[:-1]
        spread = cheaper[:: len(cheaper) // (width // 2 + 1) + 1]
        return {*spread, *ranked[: max(1, width - len(spread))]}


def _beam_search(trials: _Trials) -> None:
    """Up through the sizes by adding a stream, and down by removing one, while that finds more."""
    count = len(trials.streams)
    bits, every = [1 << bit for bit in range(count)], 2**count - 1
    width = min(max(trials.affordable // (2 * count * count), 1), _WIDEST_BEAM)
    trials.run([*bits, every])
    before = 0
    while before == 0 or before < len(trials.quality) < 0.7 * trials.affordable:
        before = len(trials.quality)
        for size in range(1, count):
            trials.run(subset | bit for subset in trials.promising(size, width) for bit in bits)
        for size in range(count, 1, -1):
            trials.run(subset & ~bit for subset in trials.promising(size, width) for bit in bits)


def best_subsets(evidence: Evidence, reference: System, endpoint: Endpoint, costs: Costs) -> Front:
    """Each listed subset is then fused and judged like any system."""

    def build() -> Front:
        trials = _Trials(evidence, reference, endpoint, costs)
        count = len(trials.streams)
        possible, are_few = 2**count - 1, count <= MOST_STREAMS_LISTED_IN_FULL
        if are_few or possible <= trials.affordable:
            trials.run(range(possible + 1))
        else:
            _beam_search(trials)
        listed = list(trials.quality)
        if not are_few:
            best = (trials.of_size(size)[0] for size in range(1, count + 1))
            listed = sorted({*trials.front(listed), *best})
        table = pd.DataFrame([judged(trials.names(subset)) for subset in listed])
        front = undominated(table["cost"].tolist(), table["quality"].tolist())
        table["pareto"] = table.index.isin(front)
        return Front(table, tried=len(trials.quality), possible=possible)

    def judged(kept: tuple[str, ...]) -> dict[str, object]:
        pair, (grouping, draws) = (
            _pair(evidence, reference, endpoint, kept),
            evidence.clusters(evidence.protocol.cluster),
        )
        (estimated,) = estimate(pair, grouping, evidence.protocol, draws, only=[endpoint])
        return {
            "streams": kept,
            "cost": costs.of(kept),
            "quality": min(e.candidate for e in estimated.levels.values() or [estimated]),
            "delta": estimated.delta,
            "bootstrap_bound": estimated.bootstrap_bound,
            "cautious_bound": estimated.cautious_bound,
            "verdict": estimated.verdict(endpoint.margin),
        }

    return evidence.remember(("front", repr(reference), endpoint, repr(costs)), build)


def contributions(evidence: Evidence, reference: System, endpoint: Endpoint) -> pd.DataFrame:
    """Each stream's quality alone, beside what the whole system loses without it."""
    every = reference.fused_streams

    def quality(kept: Sequence[str]) -> float:
        return _quality(_pair(evidence, reference, endpoint, kept), endpoint) if kept else np.nan

    def build() -> pd.DataFrame:
        without = np.array([quality([s for s in every if s != name]) for name in every])
        alone = [quality([name]) for name in every]
        return pd.DataFrame({"stream": every, "alone": alone, "marginal": quality(every) - without})

    return evidence.remember(("contributions", repr(reference), endpoint), build)
