"""Which of the joined rows are test samples, each of them once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from streamcut.data.clusters import SIDES
from streamcut.data.errors import InputError, examples, unknown
from streamcut.data.samples import Grouping, Samples, level_key
from streamcut.data.setting_names import SPLIT
from streamcut.data.systems import Integers, Scores

ALL_SPLITS = "all"
_RERUNS = {"epoch", "seed", "run", "checkpoint", "step"}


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


def require_no_repeats(
    samples: Samples, judged: NDArray[np.bool_], streams: Sequence[tuple[Scores, Integers]]
) -> None:
    """Rows that were appended again would count as new samples. Each stream comes with its rows."""
    labels = samples.labels[judged]
    for name, grouping in samples.groups.items():
        codes = grouping.codes[judged]
        sizes = np.bincount(codes)
        if name in _RERUNS and len(sizes) > 1 and sizes.min() == sizes.max() >= 30:
            by_level = labels[np.argsort(codes, kind="stable")].reshape(len(sizes), -1)
            is_periodic = len(np.unique(np.diff(by_level[0]))) <= 2  # as in a balanced design
            if (by_level == by_level[0]).all() and not is_periodic:
                raise InputError(
                    f"the files hold the same samples once for each {name}, which would count "
                    f"them {len(sizes)} times. Keep the rows of one {name}."
                )
    ends = [scores[:, end][rows][judged] for scores, rows in streams for end in (0, -1)]
    fingerprints = np.sqrt(np.arange(2.0, len(ends) + 2)) @ np.array(ends, dtype=np.float64)
    _, counts = np.unique(fingerprints, return_counts=True)
    # Votes and rounded probabilities repeat by themselves, and have few values.
    if (counts > 1).mean() > 0.5 and len(np.unique(ends[0])) >= max(30, 0.9 * len(counts)):
        raise InputError(
            f"the files repeat their rows: {len(labels):,} rows hold only {len(counts):,} "
            "different ones, as when a run is appended twice. Keep each sample once."
        )
