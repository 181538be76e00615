"""Endpoints as functions of counts. A resample is then a weighted sum of its clusters' counts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from streamcut.data.endpoints import Endpoint
from streamcut.data.samples import Grouping
from streamcut.data.systems import Integers
from streamcut.queries.pairs import PairedDecisions
from streamcut.queries.rules import TODAY, Rules

Floats = NDArray[np.float64]
ClassMask = NDArray[np.bool_]  # (classes,)


def counted_classes(pair: PairedDecisions, endpoint: Endpoint, rules: Rules = TODAY) -> ClassMask:
    """The classes that an endpoint covers. All samples settle them, so no resample has fewer."""
    covered = endpoint.covered(pair.classes)
    if rules.averages_classes_without_samples:
        return covered
    return covered & pair.class_outcomes.any(axis=1)


class AccuracyCounts:
    """Three columns: the samples that count, and each system's correct ones."""

    def __init__(self, pair: PairedDecisions, classes: ClassMask, clusters: Grouping) -> None:
        self.classes = classes
        counted = classes[pair.labels]
        masks = counted, counted & pair.reference_right, counted & pair.candidate_right
        self._table = np.stack(
            [np.bincount(clusters.codes, m, len(clusters.levels)) for m in masks]
        )
        self.total: Floats = self._table.sum(axis=1)
        self.support: NDArray[np.bool_] = self._table[0] > 0

    @cached_property
    def by_cluster(self) -> sparse.csr_array:
        return sparse.csr_array(self._table.T)

    def values(self, totals: Floats) -> tuple[Floats, Floats]:
        """The reference's and the candidate's value. The first axis of `totals` is the column."""
        return totals[1] / totals[0], totals[2] / totals[0]

    def differences(self, totals: Floats) -> Floats:
        # Whole numbers first, so that equal losses compare equal.
        return np.asarray(np.divide(totals[2] - totals[1], totals[0], dtype=np.float64))

    def left_out(self) -> Floats:
        """The difference without each cluster; NaN for one that does not support the endpoint."""
        if np.count_nonzero(self.support) < 2:
            return np.full(len(self.support), np.nan)
        return np.where(self.support, self.differences(self.total[:, None] - self._table), np.nan)


def _share(hits: NDArray[np.number], mentions: NDArray[np.number]) -> Floats:
    """An empty term is 0."""
    return np.asarray(np.divide(hits, np.maximum(mentions, 1), dtype=np.float64))


class MeanClassCounts:
    """Three columns for each of `classes`: all their samples, then each system's correct ones.

    A class that a resample lacks has no recall, so the mean is over the others.
    """

    def __init__(self, pair: PairedDecisions, classes: ClassMask, clusters: Grouping) -> None:
        self.classes, rows = classes, np.flatnonzero(classes[pair.labels])
        cells = clusters.codes[rows] * pair.classes + pair.labels[rows]
        cells, cell = np.unique(cells, return_inverse=True)
        self._cluster, label = np.divmod(cells, pair.classes)
        self._column = (np.cumsum(classes) - 1)[label]
        masks = np.ones(len(rows)), pair.reference_right[rows], pair.candidate_right[rows]
        self._cells = np.stack([np.bincount(cell, mask) for mask in masks])
        self.total: Floats = np.concatenate([np.bincount(self._column, c) for c in self._cells])
        self.support = np.bincount(self._cluster, minlength=len(clusters.levels)) > 0

    @cached_property
    def by_cluster(self) -> sparse.csr_array:
        shape = len(self.support), int(self.classes.sum())
        parts = [sparse.csr_array((c, (self._cluster, self._column)), shape) for c in self._cells]
        together = sparse.csr_array(sparse.hstack(parts, format="csr"))
        together.eliminate_zeros()
        return together

    @staticmethod
    def _mean(counts: Floats, samples: Floats) -> Floats:
        return np.asarray(_share(counts, samples).sum(axis=0) / np.count_nonzero(samples, axis=0))

    def values(self, totals: Floats) -> tuple[Floats, Floats]:
        """The reference's and the candidate's value. The first axis of `totals` is the column."""
        samples, reference, candidate = totals.reshape(3, -1, *totals.shape[1:])
        return self._mean(reference, samples), self._mean(candidate, samples)

    def differences(self, totals: Floats) -> Floats:
        samples, reference, candidate = totals.reshape(3, -1, *totals.shape[1:])
        return self._mean(candidate - reference, samples)

    def left_out(self) -> Floats:
        """The difference without each cluster; NaN for one that does not support the endpoint."""
        count, totals = len(self.support), self.total.reshape(3, -1)
        left_out = np.full(count, np.nan)
        if np.count_nonzero(self.support) < 2:
            return left_out
        changes = _share(totals[2] - totals[1], totals[0])
        samples, reference, candidate = totals[:, self._column] - self._cells
        moves = _share(candidate - reference, samples) - changes[self._column]
        sums = changes.sum() + np.bincount(self._cluster, moves, count)
        classes = len(changes) - np.bincount(self._cluster, samples == 0, count)
        return np.asarray(np.divide(sums, classes, out=left_out, where=self.support))


@dataclass(frozen=True, eq=False)
class _Cells:
    """One system's counts, for the classes that occur in each cluster."""

    cluster: Integers
    label: Integers
    hits: NDArray[np.integer]  # true positives
    mentions: NDArray[np.integer]  # true plus predicted

    @classmethod
    def of(cls, pair: PairedDecisions, decisions: Integers, clusters: Grouping) -> "_Cells":
        """A right decision mentions its class twice, and a wrong one two classes once."""
        right, count = decisions == pair.labels, len(clusters.levels)
        wrong = np.flatnonzero(~right)
        cluster = np.concatenate([clusters.codes, clusters.codes[wrong]])
        label = np.concatenate([pair.labels, decisions[wrong]])
        hit = np.concatenate([right, right[wrong]], dtype=np.int8)
        if count == len(right):  # each cluster is one sample, so no cell occurs twice
            return cls(cluster, label, hit, hit + 1)
        cell = np.add(label, np.multiply(cluster, pair.classes, out=cluster), out=label)
        if count * pair.classes <= len(cell):
            cells = np.arange(count * pair.classes)
        else:
            cells, cell = np.unique(cell, return_inverse=True)
        occurrences = np.bincount(cell, minlength=len(cells))
        hits = occurrences - np.bincount(cell[hit == 0], minlength=len(cells))
        return cls(*np.divmod(cells, pair.classes), hits, hits + occurrences)


class MacroF1Counts:
    """Four columns for each of `classes`: each system's hits, then each system's mentions.

    To predict any other class is only to miss the true one.
    """

    def __init__(self, pair: PairedDecisions, classes: ClassMask, clusters: Grouping) -> None:
        self.classes = classes
        self._cells = [_Cells.of(pair, said, clusters) for said in (pair.reference, pair.candidate)]
        self._hits = [np.bincount(c.label, c.hits, pair.classes) for c in self._cells]
        self._mentions = [np.bincount(c.label, c.mentions, pair.classes) for c in self._cells]
        self.total: Floats = np.concatenate([sums[classes] for sums in self._hits + self._mentions])
        self.support: NDArray[np.bool_] = np.ones(len(clusters.levels), bool)

    @cached_property
    def by_cluster(self) -> sparse.csr_array:
        shape = len(self.support), len(self.classes)
        parts = [
            sparse.csr_array((getattr(cells, name), (cells.cluster, cells.label)), shape=shape)
            for name in ("hits", "mentions")
            for cells in self._cells
        ]
        together = sparse.hstack(parts, format="csr")[:, np.flatnonzero(np.tile(self.classes, 4))]
        together.eliminate_zeros()
        return sparse.csr_array(together.astype(np.float64))

    def values(self, totals: Floats) -> tuple[Floats, Floats]:
        """The reference's and the candidate's value. The first axis of `totals` is the column."""
        hits, mentions = totals.reshape(2, 2, -1, *totals.shape[1:])
        reference, candidate = 2 * _share(hits, mentions).mean(axis=1)
        return reference, candidate

    def differences(self, totals: Floats) -> Floats:
        reference, candidate = self.values(totals)
        return candidate - reference

    def left_out(self) -> Floats:
        """The difference without each cluster. Only the classes that it holds can change."""
        if len(self.support) < 2:
            return np.full(len(self.support), np.nan)
        moves = []
        for cells, hits, mentions in zip(self._cells, self._hits, self._mentions, strict=True):
            move = _share(hits[cells.label] - cells.hits, mentions[cells.label] - cells.mentions)
            move -= _share(hits, mentions)[cells.label]
            moves.append(np.bincount(cells.cluster, move, len(self.support)))
        return self.differences(self.total) + (moves[1] - moves[0]) * (2 / int(self.classes.sum()))


Counts = AccuracyCounts | MeanClassCounts | MacroF1Counts
_KINDS: dict[str, type[Counts]] = {
    "accuracy": AccuracyCounts,
    "newly_wrong": AccuracyCounts,
    "mean_class_accuracy": MeanClassCounts,
    "macro_f1": MacroF1Counts,
}


def cluster_counts(
    pair: PairedDecisions, endpoint: Endpoint, clusters: Grouping, rules: Rules = TODAY
) -> Counts:
    """Of a pair as the endpoint sees it, which scopes.py gives."""
    return _KINDS[endpoint.metric](pair, counted_classes(pair, endpoint, rules), clusters)
