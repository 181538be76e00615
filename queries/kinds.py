"""Resamples of very many clusters. Those with equal counts are one kind, and are drawn together.

All ways of drawing are exact, and use the generator whose stream NumPy promises for ever.
"""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.random import RandomState
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import gammaln, xlogy

from streamcut.data.processes import cores
from streamcut.data.systems import Integers
from streamcut.queries.counts import Counts

Multiplicities = NDArray[np.number]  # (clusters or kinds, replicates): how often each is drawn

_BATCH_VALUES = 2**20
_COMMON = 16  # clusters of one kind from which a multinomial draw is cheaper than one by one
_QUICK_DRAWS = 10_000  # in a replicate, with a common kind counted as ten
_BATCHES_AHEAD = 8
_TABLE_BITS = 12


@dataclass(frozen=True, eq=False)
class Kinds:
    examples: Integers  # a cluster of each kind
    of_cluster: Integers
    sizes: Integers

    @classmethod
    def of(cls, counts: Sequence[Counts]) -> "Kinds":
        together = sparse.hstack([c.by_cluster for c in counts], format="csr").astype(np.int64)
        salt = RandomState(0).randint(2**62, size=together.shape[1], dtype=np.int64)
        _, examples, of_cluster, sizes = np.unique(
            together @ salt, return_index=True, return_inverse=True, return_counts=True
        )
        return cls(examples, of_cluster, sizes)

    @property
    def batch(self) -> int:
        return int(np.clip(_BATCH_VALUES // len(self.sizes), 1, 1000))

    @property
    def quick_to_draw_directly(self) -> bool:
        return bool(np.where(self.sizes < _COMMON, self.sizes, 10).sum() <= _QUICK_DRAWS)

    def drawn_at_once(self, seed: int) -> Iterator[Multiplicities]:
        """One multinomial draw, which is quickest for a few kinds."""
        rng, clusters = RandomState(seed), len(self.of_cluster)
        while True:
            yield rng.multinomial(clusters, self.sizes / clusters, self.batch).T

    def drawn_directly(self, seed: int) -> Iterator[Multiplicities]:
        """A multinomial draw for the common kinds, and the other clusters one by one."""
        rng, sizes, clusters = RandomState(seed), self.sizes, len(self.of_cluster)
        common = np.flatnonzero(sizes >= _COMMON)
        rare = self.of_cluster[sizes[self.of_cluster] < _COMMON]
        shares = np.append(sizes[common], len(rare)) / clusters
        while True:
            drawn = rng.multinomial(clusters, shares, self.batch)
            rows = np.zeros((self.batch, len(sizes)), np.float32)
            for row, singles in zip(rows, drawn[:, -1], strict=True):
                if singles:
                    row[:] = np.bincount(
                        rare[rng.randint(len(rare), size=singles)], None, len(sizes)
                    )
            rows[:, common] = drawn[:, :-1]
            yield rows.T

    def drawn_by_poisson(self, seed: int) -> Iterator[Multiplicities]:
        """Independent Poisson counts are a multinomial draw of their sum, whatever that is.

        So they aim a little short, and single clusters make up the rest. The few replicates that
        overshoot are NaN, and so dropped like those without support.
        """
        clusters, batch = len(self.of_cluster), self.batch
        rate = 1 - 2 / math.sqrt(clusters + 4)
        tables = [
            (np.flatnonzero(self.sizes == size), _Poisson(rate * size))
            for size in np.unique(self.sizes)
        ]

        def draw(number: int) -> Multiplicities:
            rng = RandomState([seed, number])  # so that the number of threads changes nothing
            drawn = np.empty((len(self.sizes), batch), np.float32)
            for kinds, table in tables:
                drawn[kinds] = table.draw(rng, len(kinds) * batch).reshape(-1, batch)
            short = clusters - drawn.sum(axis=0).astype(np.int64)
            replicate = np.repeat(np.arange(batch), np.maximum(short, 0))
            kind = self.of_cluster[rng.randint(clusters, size=len(replicate))]
            np.add.at(drawn.ravel(), kind * batch + replicate, np.float32(1))
            drawn[:, short < 0] = np.nan
            return drawn

        with ThreadPoolExecutor(min(cores(), _BATCHES_AHEAD)) as threads:
            for first in count(0, _BATCHES_AHEAD):
                yield from threads.map(draw, range(first, first + _BATCHES_AHEAD))


class _Poisson:
    """Draws by look-up. Each value fills whole cells, and the spare cells share out the rest."""

    def __init__(self, mean: float) -> None:
        reach = 10 * math.sqrt(mean) + 20  # what lies beyond is less likely than 1e-20
        self._values = values = np.arange(max(0, int(mean - reach)), int(mean + reach))
        chances = np.exp(xlogy(values, mean) - mean - gammaln(values + 1))
        cells, rest = np.divmod(chances * 2**_TABLE_BITS, 1)
        self._filled = int(cells.sum())
        self._table = np.zeros(2**_TABLE_BITS, np.float32)
        self._table[: self._filled] = np.repeat(values, cells.astype(np.int64))
        self._rest = np.cumsum(rest) / rest.sum()

    def draw(self, rng: RandomState, size: int) -> NDArray[np.float32]:
        words = rng.randint(2**32, size=(size + 1) // 2, dtype=np.uint32)
        cells = words.view(np.uint16)[:size] >> (16 - _TABLE_BITS)
        drawn: NDArray[np.float32] = self._table.take(cells)
        spare = np.flatnonzero(cells >= self._filled)
        drawn[spare] = self._values[np.searchsorted(self._rest[:-1], rng.random_sample(len(spare)))]
        return drawn
