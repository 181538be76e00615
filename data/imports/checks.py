"""The mistakes that give plausible but wrong results when saved scores are joined."""

from collections.abc import Sequence

import numpy as np

from streamcut.data.errors import InputError
from streamcut.data.setting_names import ALLOW_CHANCE, CLASS_NAMES, LABEL_BASE, SCORE_COLUMNS
from streamcut.data.systems import Integers, Scores

_SNIFFED_ROWS = 2000


def at_chance(decisions: Integers, labels: Integers) -> bool:
    """Whether decisions agree with the labels about as well as they would in any other order."""
    size = int(max(decisions.max(), labels.max())) + 1
    decided, true = (np.bincount(v, minlength=size) / len(labels) for v in (decisions, labels))
    expected = decided @ true
    if true.max() == 1:  # with one class present, order cannot matter
        return False
    excess = (decisions == labels).mean() - expected
    variance = (expected + expected**2 - (decided * true) @ (decided + true)) / len(labels)
    kappa = excess / (1 - expected)
    # A very small set cannot be significant, and in a very large one a trace of agreement is.
    return bool(
        kappa < 0.02 or (kappa < 0.25 and excess < 3.5 * np.sqrt(max(float(variance), 0.0)))
    )


def require_above_chance(
    decisions: Integers, labels: Integers, source: object, *, named: bool = False
) -> None:
    """`named` marks scores whose columns are headed by the classes' names."""
    if not at_chance(decisions, labels):
        return
    cause = f"Its rows are in another order, or the labels in {source} are not the true ones."
    if named:
        cause += f" Or the labels number the classes in another order: give it as {CLASS_NAMES}."
    if labels.min() > 0 and not at_chance(decisions, labels - 1):
        cause = f"The labels in {source} seem to count from 1: set {LABEL_BASE.at(1)}."
    raise InputError(
        f"is at chance level, with {(decisions == labels).sum():,} of {len(labels):,} right. "
        f"{cause} If the stream really is useless, accept it with {ALLOW_CHANCE}."
    )


def require_classes_in_order(decisions: Integers, labels: Integers, names: Sequence[str]) -> None:
    """Swapped columns leave the other classes right, so the stream is far above chance."""
    classes = len(names)
    support = np.bincount(labels, minlength=classes)
    right = np.bincount(labels[decisions == labels], minlength=classes)
    failed = (support >= 10) & (right < 0.1 * support)
    cells, counts = np.unique((labels * classes + decisions)[failed[labels]], return_counts=True)
    true, decided = np.divmod(cells[counts > 0.5 * support[cells // classes]], classes)
    taken_for = dict(zip(true.tolist(), decided.tolist(), strict=True))
    while taken_for.keys() != set(taken_for.values()):  # only cycles are left in the end
        targets = set(taken_for.values())
        taken_for = {a: b for a, b in taken_for.items() if a in targets and b in taken_for}
    if taken_for:
        swaps = "; ".join(f"{names[a]} for {names[b]}" for a, b in list(taken_for.items())[:4])
        raise InputError(
            f"nearly always takes {swaps}. Its columns seem to be in another order than the "
            "labels' classes. Save them in class order, or head them with the classes' names and "
            f"give {CLASS_NAMES}. If the stream really is like that, accept it with {ALLOW_CHANCE}."
        )


def require_only_scores(scores: Scores, decisions: Integers, labels: Integers) -> None:
    """A confidence or a loss beside the scores wins many samples for a class that has none."""
    classes = scores.shape[1]
    present = np.bincount(labels, minlength=classes) > 0
    rows = scores[:: max(1, len(scores) // _SNIFFED_ROWS)]
    if present[[0, -1]].all() or len(rows := rows[np.ptp(rows, axis=1) > 0]) < 20:
        return
    mistaken = np.bincount(decisions[decisions != labels], minlength=classes) / len(labels)
    for edge in (0, classes - 1):
        wins = (rows[:, edge] == rows.max(axis=1)).mean()
        usual = np.delete(mistaken, edge).max() if present.sum() > 2 else 1
        if not present[edge] and wins > min(0.25, max(0.05, 3 * usual)):
            raise InputError(
                f"has its highest value in score column {edge + 1} in {wins:.0%} of the rows, yet "
                "no sample has that class. If the column is no class's score, name the others as "
                f"{SCORE_COLUMNS}. If it is one, name them all."
            )
