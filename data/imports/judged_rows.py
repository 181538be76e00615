"""Which of the joined rows are test samples."""

import numpy as np
from numpy.typing import NDArray

from streamcut.data.clusters import SIDES
from streamcut.data.errors import InputError, examples, unknown
from streamcut.data.samples import Grouping, Samples, level_key
from streamcut.data.setting_names import SPLIT

ALL_SPLITS = "all"


def is_split(name: str, grouping: Grouping) -> bool:
    return name == "split" or {level_key(level) for level in grouping.levels} <= SIDES


def rows_of_split(grouping: Grouping, split: str) -> NDArray[np.bool_]:
    wanted = np.array([level_key(level) == level_key(split) for level in grouping.levels])
    if not wanted.any():
        raise InputError(unknown("split", split, [*grouping.levels, ALL_SPLITS]))
    return np.asarray(wanted[grouping.codes])


def judged_rows(samples: Samples, split: str | None) -> NDArray[np.bool_]:
    """Both systems are right on nearly all training rows, which would hide any loss."""
    columns = {name: g for name, g in samples.groups.items() if is_split(name, g)}
    if split not in (None, ALL_SPLITS):
        if len(columns) != 1:
            raise InputError(
                f"the split is {split!r}, but the files have {len(columns)} columns that name a "
                f"split. Give them one, or do without {SPLIT}."
            )
        return rows_of_split(next(iter(columns.values())), str(split))
    for name, grouping in columns.items():
        if not split and len({*map(level_key, grouping.levels)} & SIDES) > 1:
            raise InputError(
                f"the files hold several splits ({examples(grouping.levels)} under {name}). Name "
                f"the one to judge, or {ALL_SPLITS}, as {SPLIT}."
            )
    return np.ones(len(samples), bool)
