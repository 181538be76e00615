"""The cluster bootstrap, from counts alone."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from streamcut.data.protocol import Draws, require_progress
from streamcut.data.systems import Integers
from streamcut.queries.counts import Counts, Floats
from streamcut.queries.kinds import Kinds, Multiplicities
from streamcut.queries.rules import TODAY, Rules

_BLOCK_VALUES = 131_072
_FEWEST_AT_ONCE = 32  # replicates; with fewer, reading the counts takes most of the time
_DENSE_FROM = 16  # BLAS pays from this many columns, if one count in this many is not zero
_EXACT_IN_FLOAT32 = 2**24
_FEW_KINDS = 40


class _Resampler:
    """An endpoint's counts, in the form in which they are quickest to add up."""

    def __init__(self, counts: Counts, clusters: Integers | slice) -> None:
        by_column = counts.by_cluster[clusters].T.tocsr()
        exact = by_column.max() * len(counts.support) < _EXACT_IN_FLOAT32
        by_column = by_column.astype(np.float32 if exact else np.float64)
        columns = by_column.shape[0]
        is_dense = columns >= _DENSE_FROM and by_column.nnz * _DENSE_FROM >= np.prod(
            by_column.shape
        )
        self._counts, self._by_column = counts, by_column.toarray() if is_dense else by_column

    def differences(self, multiplicities: Multiplicities) -> Floats:
        """NaN for a replicate that does not support the endpoint."""
        totals = self._by_column @ multiplicities
        with np.errstate(invalid="ignore"):
            return self._counts.differences(totals)


def _replicates(
    counts: Sequence[Counts],
    clusters: Integers | slice,
    batches: Iterable[Multiplicities],
    replicates: int,
) -> Floats:
    """(endpoints, replicates), of the first replicates that support all endpoints."""
    resamplers = [_Resampler(each, clusters) for each in counts]
    found: list[Floats] = []
    kept = tried = 0
    for batch in batches:
        require_progress(tried, replicates)
        multiplicities = np.ascontiguousarray(batch, np.float32)
        differences = np.stack([each.differences(multiplicities) for each in resamplers])
        found.append(differences[:, ~np.isnan(differences).any(axis=0)])
        kept, tried = kept + found[-1].shape[1], tried + batch.shape[1]
        if kept >= replicates:
            break
    return np.concatenate(found, axis=1)[:, :replicates]


def _multiplicities(draws: Draws, step: int) -> Iterator[Multiplicities]:
    for start in range(0, len(draws), step):
        rows = draws[start : start + step].astype(np.int64)
        cells = rows * len(rows) + np.arange(len(rows))[:, None]
        yield np.bincount(cells.ravel(), minlength=rows.size).reshape(-1, len(rows))


def bootstrap(counts: Sequence[Counts], draws: Draws, *, by_kind: bool = False) -> Floats:
    """Each endpoint's difference in each replicate. `by_kind` puts clusters in order of counts."""
    widest = max(max(each.by_cluster.shape) for each in counts)
    batches = _multiplicities(draws, max(_FEWEST_AT_ONCE, _BLOCK_VALUES // widest))
    clusters = np.argsort(Kinds.of(counts).of_cluster) if by_kind else slice(None)
    return _replicates(counts, clusters, batches, len(draws))


def bootstrap_parts(parts: Sequence[tuple[Counts, Integers]], draws: Draws) -> list[Floats]:
    """For counts of some clusters alone, at these places. Each skips the draws that lack them."""
    widest = max(max(counts.by_cluster.shape) for counts, _ in parts)
    batches = list(_multiplicities(draws, max(_FEWEST_AT_ONCE, _BLOCK_VALUES // widest)))
    found = []
    for counts, places in parts:
        held = (batch[places] for batch in batches)
        supported = (batch[:, batch.any(axis=0)] for batch in held if batch.any())
        found.append(_replicates([counts], slice(None), supported, len(draws))[0])
    return found


def bootstrap_many(
    counts: Sequence[Counts],
    replicates: int,
    seed: int,
    rules: Rules = TODAY,
    *,
    by_kind: bool = False,
) -> Floats:
    """The same distribution for very many clusters, with no stored draws."""
    kinds = Kinds.of(counts)
    kinds = replace(kinds, of_cluster=np.sort(kinds.of_cluster)) if by_kind else kinds
    directly = rules.always_draws_directly or kinds.quick_to_draw_directly
    batches = kinds.drawn_directly(seed) if directly else kinds.drawn_by_poisson(seed)
    return _replicates(counts, kinds.examples, batches, replicates)


def bootstrap_alone(counts: Counts, replicates: int, seed: int) -> Floats:
    """For a part of the samples whose clusters have no stored draws, in any order of rows."""
    kinds = Kinds.of([counts])
    if len(kinds.sizes) > _FEW_KINDS:
        return np.ravel(bootstrap_many([counts], replicates, seed, by_kind=True))
    return np.ravel(_replicates([counts], kinds.examples, kinds.drawn_at_once(seed), replicates))
