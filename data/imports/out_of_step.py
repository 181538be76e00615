"""Finds a stretch of rows that belong to other samples, in a file that is matched by row.

Both tests look for the run of rows that a shuffle explains best, and ask for far more evidence
than the best of all runs would have by chance.
"""

import numpy as np
from numpy.typing import NDArray

from streamcut.data.decided import holds_decisions
from streamcut.data.imports.checks import at_chance
from streamcut.data.systems import Integers, Scores

SHORTEST_SHARE = 0.04  # below the 5% that is promised, since a stretch's ends are uncertain
_EVIDENCE = 7  # nats beyond the log of the number of rows
_FEWEST_LABEL_RUNS = 4  # a stream may well fail on a class or two
_SNIFFED_VALUES, _FEWEST_SNIFFED_ROWS = 500_000, 4000


def _best_stretch(evidence: NDArray[np.float64]) -> tuple[slice, float]:
    """The run of at least the shortest length whose evidence has the largest sum."""
    length = max(1, int(SHORTEST_SHARE * len(evidence)))
    sums = np.append(0, np.cumsum(evidence))
    gains = sums[length:] - np.minimum.accumulate(sums[:-length])
    last_start = int(gains.argmax())
    return slice(int(sums[: last_start + 1].argmin()), last_start + length), float(gains.max())


def _evidence(hits: NDArray[np.bool_], shuffled: float, in_step: float) -> NDArray[np.float64]:
    """Each row's log-likelihood ratio, given the chance of a hit in either case."""
    return np.log([(1 - shuffled) / (1 - in_step), shuffled / in_step])[hits.astype(np.intp)]


def against_labels(scores: Scores, decisions: Integers, labels: Integers) -> slice | None:
    """A stretch in which a stream is right only by chance, and not because it simply fails."""
    right, count = decisions == labels, len(labels)
    classes = int(max(decisions.max(), labels.max())) + 1
    shares = (np.bincount(v, minlength=classes) / count for v in (decisions, labels))
    by_chance = float(np.clip(np.dot(*shares), 1e-6, 1 - 1e-6))
    outside = np.ones(count, bool)
    for _ in range(2):  # the second time, the stretch no longer lowers the accuracy
        accuracy = (right[outside].sum() + 0.5) / (outside.sum() + 1)
        if accuracy <= by_chance:
            return None
        stretch, evidence = _best_stretch(_evidence(right, by_chance, accuracy))
        outside = np.ones(count, bool)
        outside[stretch] = False
    far_below = right[stretch].mean() < by_chance + (accuracy - by_chance) / 8
    if (
        evidence < np.log(count) + _EVIDENCE
        or np.count_nonzero(np.diff(labels[stretch])) < _FEWEST_LABEL_RUNS - 1
        or not (far_below or at_chance(decisions[stretch], labels[stretch]))
        or not outside.any()
    ):
        return None
    if _is_reordered(decisions, labels, stretch) or not _is_unsure(scores, right, outside):
        return stretch
    return None


def _is_reordered(decisions: Integers, labels: Integers, stretch: slice) -> bool:
    """Whether the decisions fit the labels a few rows away, or hold the same classes."""
    shifts = (np.roll(labels, lag)[stretch] for lag in (1, -1, 2, -2))
    if any(not at_chance(decisions[stretch], shifted) for shifted in shifts):
        return True
    classes, share = max(decisions.max(), labels.max()) + 1, len(labels[stretch]) / len(labels)
    decided, true = (
        np.bincount(v[stretch], minlength=classes) - share * np.bincount(v, minlength=classes)
        for v in (decisions, labels)
    )
    return bool(decided @ true > 4 * np.linalg.norm(decided) * np.linalg.norm(true) / classes**0.5)


def _is_unsure(scores: Scores, right: NDArray[np.bool_], outside: NDArray[np.bool_]) -> bool:
    """Where a stream simply fails, its lead is as small as in its other mistakes."""
    if holds_decisions(scores):
        return False
    best_two = np.partition(scores, -2, axis=1)[:, -2:]
    lead, mistakes = best_two[:, 1] - best_two[:, 0], outside & ~right
    usual = np.median(lead[outside])
    unsure = np.median(lead[mistakes]) if mistakes.sum() >= 10 else 0
    return bool(usual > 1.2 * unsure and np.median(lead[~outside]) < unsure + (usual - unsure) / 3)


def against_stream(
    scores: Scores, other: Scores, partners: Integers, labels: Integers
) -> slice | None:
    """A stretch whose rows resemble the other stream's next or previous rows more than their own.

    Among rows that are sorted by class, the labels cannot show a shift by a row or two.
    `partners` are the rows of `other` that each row is matched to.
    """
    count, classes = scores.shape
    if count < 20 or (labels[1:] == labels[:-1]).mean() < 0.5:
        return None
    step = max(1, count // max(_FEWEST_SNIFFED_ROWS, _SNIFFED_VALUES // classes))
    rows, lags = np.arange(2, count - 2, step), np.array([0, 1, -1, 2, -2])
    runs = np.flatnonzero(np.diff(labels[rows], prepend=-1))
    ours = _peculiarities(scores[rows][None], runs)
    theirs = _peculiarities(other[partners[rows + lags[:, None]]], runs)
    own_row, *neighbours = (ours * theirs).sum(axis=-1)
    for lag, likeness in zip(lags[1:], neighbours, strict=True):
        # In step, a neighbour of the same class is the closer one half of the time at most.
        evidence = _evidence(likeness > own_row + 1e-6, 0.85, 0.5)
        stretch, total = _best_stretch(evidence * (labels[rows + lag] == labels[rows]))
        if total > np.log(len(rows)) + _EVIDENCE + 3:  # four lags, and rows that share a class mean
            return slice(int(rows[stretch][0]), int(rows[stretch][-1]) + 1)
    return None


def _peculiarities(scores: Scores, runs: Integers) -> Scores:
    """Unit vectors of what sets each row apart from its class. `runs` start each class's rows."""
    values = np.log(np.maximum(scores, 1e-12)) if scores.min() >= 0 else scores.clip(-1e9, 1e9)
    values -= values.mean(axis=-1, keepdims=True)  # (lags, rows, classes)
    lengths = np.diff(runs, append=values.shape[1])
    values -= np.repeat(np.add.reduceat(values[0], runs) / lengths[:, None], lengths, axis=0)
    values /= np.maximum(np.linalg.norm(values, axis=-1, keepdims=True), 1e-12)
    return np.asarray(values)
