"""A stream that has predicted labels and no scores. It is held as one column of class numbers.

Scores have two columns at least, so an array's shape tells which it is.
"""

import numpy as np

from streamcut.data.systems import Integers, Scores


def as_column(decisions: Integers) -> Scores:
    """float32, as scores are stored, holds every class number exactly."""
    return decisions.astype(np.float32)[:, None]


def holds_decisions(held: Scores) -> bool:
    return bool(held.shape[1] == 1)


def decisions_of(held: Scores) -> Integers:
    """One stream's class for each sample.

    >>> decisions_of(np.float32([[0, 3], [2, 1]])), decisions_of(as_column(np.array([7, 4])))
    (array([1, 0]), array([7, 4]))
    """
    return held[:, 0].astype(np.int64) if holds_decisions(held) else np.asarray(held.argmax(axis=1))
