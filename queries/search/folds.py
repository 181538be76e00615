"""Divides the judged samples, so that each can be decided by a plan that never saw it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from streamcut.data.systems import Integers, Scores

FOLDS = 5


@dataclass(frozen=True, eq=False)
class Fold:
    rows: NDArray[np.bool_]
    planned_from: NDArray[np.bool_]


def fingerprints(scores: Mapping[str, Scores]) -> Integers:
    """A number for each row that is as good as random, and the same in any order of rows."""
    mixed = np.zeros(len(next(iter(scores.values()))), np.uint64)
    for name in sorted(scores):
        values, top = scores[name], scores[name].argmax(axis=1)
        for part in (top, values[np.arange(len(top)), top].view(np.uint32)):
            mixed = (mixed + part.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
            mixed ^= mixed >> np.uint64(29)
    return (mixed >> np.uint64(1)).astype(np.int64)


def folds_of(scores: Mapping[str, Scores], clusters: Integers | None) -> list[Fold]:
    """Each is planned from those before it, and the first from the second. A cluster stays whole.

    Planned from all the others, a stream that was lucky on these samples would win in every fold.
    """
    numbers = (fingerprints(scores) if clusters is None else clusters) % FOLDS
    used = np.unique(numbers)
    if len(used) < 2:
        return []
    first = Fold(numbers == used[0], planned_from=numbers == used[1])
    return [first, *(Fold(numbers == n, planned_from=numbers < n) for n in used[1:])]
