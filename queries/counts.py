"""Endpoints as functions of counts. A resample is then a weighted sum of its clusters' counts."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from streamcut.data.protocol import Endpoint
from streamcut.data.samples import Grouping
from streamcut.queries.pairs import PairedDecisions
from streamcut.queries.rules import TODAY, Rules

Floats = NDArray[np.float64]
Counts = sparse.csr_array  # (clusters, columns)
ClassMask = NDArray[np.bool_]  # (classes,)


def counted_classes(pair: PairedDecisions, endpoint: Endpoint, rules: Rules = TODAY) -> ClassMask:
    """The classes that an endpoint covers. All samples settle them, so no resample has fewer."""
    covered = endpoint.covered(pair.classes)
    if rules.averages_classes_without_samples:
        return covered
    return covered & (np.bincount(pair.labels, minlength=pair.classes) > 0)


def cluster_counts(
    pair: PairedDecisions, endpoint: Endpoint, classes: ClassMask, clusters: Grouping
) -> Counts:
    """Accuracy has three columns: samples, and each system's correct ones.

    Macro-F1 has four for each of `classes`: each system's true positives, then its true plus
    predicted. To predict any other class is only to miss the true one.
    """
    labels, codes = pair.labels, clusters.codes
    if endpoint.metric == "accuracy":
        counted = classes[labels]
        masks = (counted, counted & pair.reference_right, counted & pair.candidate_right)
        columns = [np.bincount(codes[mask], minlength=len(clusters.levels)) for mask in masks]
        return sparse.csr_array(np.stack(columns, axis=1).astype(np.float64))
    k, column = int(classes.sum()), np.cumsum(classes) - 1
    cells = codes * (4 * k)
    true = cells + column[labels]
    entries = np.concatenate(
        [
            true[pair.reference_right],
            true[pair.candidate_right] + k,
            true + 2 * k,
            (cells + column[pair.reference])[classes[pair.reference]] + 2 * k,
            true + 3 * k,
            (cells + column[pair.candidate])[classes[pair.candidate]] + 3 * k,
        ]
    )
    filled, times = np.unique(entries, return_counts=True)
    shape = len(clusters.levels), 4 * k
    return sparse.csr_array((times.astype(np.float64), np.divmod(filled, 4 * k)), shape=shape)


def values(endpoint: Endpoint, totals: Floats) -> tuple[Floats, Floats]:
    """The reference's and the candidate's value, for each row of totals."""
    if endpoint.metric == "accuracy":
        return totals[:, 1] / totals[:, 0], totals[:, 2] / totals[:, 0]
    split = totals.reshape(len(totals), 2, 2, -1)
    f1 = 2 * (split[:, 0] / np.maximum(split[:, 1], 1)).mean(axis=-1)  # an empty term is 0
    return f1[:, 0], f1[:, 1]


def differences(endpoint: Endpoint, totals: Floats) -> Floats:
    if endpoint.metric == "accuracy":  # whole numbers first, so that equal losses compare equal
        return (totals[:, 2] - totals[:, 1]) / totals[:, 0]
    reference, candidate = values(endpoint, totals)
    return candidate - reference


def support(endpoint: Endpoint, counts: Counts) -> NDArray[np.bool_]:
    """Which clusters hold a sample that counts."""
    if endpoint.metric == "accuracy":
        return np.asarray(counts[:, [0]].toarray().ravel() > 0)
    return np.ones(counts.shape[0], bool)
