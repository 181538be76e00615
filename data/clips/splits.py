"""Divides clips into training and test sides, and finds the clips that are on both."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from streamcut.data.errors import InputError, examples, unknown
from streamcut.data.samples import Samples, level_key, natural_order
from streamcut.data.study_file.dataset import Folds, Levels, Split
from streamcut.data.systems import Integers


@dataclass(frozen=True, eq=False)
class Partition:
    """Rows of a data set, each side in the natural order of its ids."""

    train: Integers
    test: Integers
    fold: int | None = None

    def duplicates(self, digests: Sequence[str]) -> dict[int, int]:
        """Each test row that equals a training row, with that row."""
        trained = {digests[row]: row for row in reversed(self.train.tolist())}
        return {row: trained[digests[row]] for row in self.test.tolist() if digests[row] in trained}


def resolve_split(split: str | Split | None, known: Mapping[str, Split]) -> Split:
    if isinstance(split, Split):
        return split
    if split is None and known:
        return next(iter(known.values()))
    if split is None:
        raise InputError(
            "the data set has no split. Add a column named split with train and test to its "
            'table, or set split = { by = "subject", test = [1, 2] } under [dataset].'
        )
    if split.lower() not in known:
        raise InputError(unknown("split", split, known))
    return known[split.lower()]


def _among(samples: Samples, column: str, levels: Levels) -> NDArray[np.bool_]:
    if column not in samples.groups:
        raise InputError(unknown("group", column, samples.groups))
    grouping = samples.groups[column]
    wanted = {level_key(str(level)) for level in levels}
    return np.array([level_key(level) in wanted for level in grouping.levels])[grouping.codes]


def absent_levels(samples: Samples, column: str, levels: Levels) -> list[int | str]:
    present = set(map(level_key, samples.groups[column].levels))
    return [level for level in levels if level_key(str(level)) not in present]


def partition(samples: Samples, split: Split, folds: Folds | None = None) -> list[Partition]:
    """With folds, the test side stays untouched: each fold is held out of the training side."""
    train = _among(samples, split.by, split.train or ())
    test = ~train if split.test is None else _among(samples, split.by, split.test)
    train = ~test if split.train is None else train
    order = natural_order(samples.ids)
    if folds is None:
        return [Partition(order[train[order]], order[test[order]])]
    held = [train & _among(samples, folds.by, levels) for levels in folds.held_out]
    for levels, mask in zip(folds.held_out, held, strict=True):
        if not mask.any():
            raise InputError(
                f"dataset.folds: no training clip has {folds.by} {examples(levels)}. Folds divide "
                "the training side only."
            )
    pool = np.any(held, axis=0)
    return [
        Partition(order[(pool & ~mask)[order]], order[mask[order]], fold)
        for fold, mask in enumerate(held, start=1)
    ]
