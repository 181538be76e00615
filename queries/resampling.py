"""The cluster bootstrap, from counts alone."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from streamcut.data.protocol import Draws, require_progress
from streamcut.data.systems import Integers
from streamcut.queries.counts import Counts, Floats

_BLOCK_VALUES = 131_072
_COMMON = 16  # clusters of one kind from which a multinomial draw is cheaper than one by one


def multiplicities_in(draws: Draws) -> Floats:
    """How often each cluster is in each replicate."""
    replicates, clusters = draws.shape
    cells = draws + np.arange(replicates)[:, None] * clusters
    return np.bincount(cells.ravel(), minlength=draws.size).reshape(draws.shape).astype(np.float64)


def _blocks(rows: int, columns: int) -> Iterator[slice]:
    step = max(1, _BLOCK_VALUES // columns)
    return (slice(start, start + step) for start in range(0, rows, step))


def bootstrap(counts: Counts, multiplicities: Floats) -> Floats:
    """The difference in each replicate."""
    dense = counts.by_cluster.toarray()
    blocks = _blocks(len(multiplicities), dense.shape[1])
    return np.concatenate([counts.differences((multiplicities[rows] @ dense).T) for rows in blocks])


def _kinds(counts: Sequence[Counts]) -> tuple[Integers, Integers, Integers]:
    """Clusters with the same counts are one kind: an example of each, each cluster's, and sizes."""
    together = sparse.hstack([each.by_cluster for each in counts], format="csr").astype(np.int64)
    salt = np.random.RandomState(0).randint(2**62, size=together.shape[1], dtype=np.int64)
    _, first, kind, sizes = np.unique(
        together @ salt, return_index=True, return_inverse=True, return_counts=True
    )
    return first, kind, sizes


def bootstrap_many(counts: Sequence[Counts], replicates: int, seed: int) -> list[Floats]:
    """The same distribution for very many clusters, drawn by kind. No draws need be stored."""
    first, kind, sizes = _kinds(counts)
    examples = [each.by_cluster[first] for each in counts]
    supports = np.stack([each.support[first] for each in counts], axis=1)
    common, rare = np.flatnonzero(sizes >= _COMMON), kind[sizes[kind] < _COMMON]
    shares = np.append(sizes[common], len(rare)) / len(kind)
    rng = np.random.RandomState(seed)  # NumPy promises this generator's stream for ever
    step = int(np.clip(8 * _BLOCK_VALUES // len(sizes), 1, 1000))
    batches_by_endpoint: list[list[Floats]] = [[] for _ in counts]
    kept = tried = 0
    while kept < replicates:
        require_progress(tried, replicates)
        drawn = rng.multinomial(len(kind), shares, step)
        multiplicities = np.zeros((step, len(sizes)))
        for row, count in zip(multiplicities, drawn[:, -1], strict=True):
            if count:
                row += np.bincount(rare[rng.randint(len(rare), size=count)], minlength=len(sizes))
        multiplicities[:, common] = drawn[:, :-1]
        multiplicities = multiplicities[(multiplicities @ supports > 0).all(axis=1)]
        if len(multiplicities):
            for batches, each, example in zip(batches_by_endpoint, counts, examples, strict=True):
                batches.append(each.differences((multiplicities @ example).T))
        kept, tried = kept + len(multiplicities), tried + step
    return [np.concatenate(batches)[:replicates] for batches in batches_by_endpoint]
