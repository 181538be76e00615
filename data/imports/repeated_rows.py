"""Refuses rows that are copies of each other, in whatever order and under whatever ids."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from streamcut.data.decided import holds_decisions
from streamcut.data.errors import InputError
from streamcut.data.systems import Integers, Scores

ENOUGH = 30  # samples, or distinct values, below which a pattern can be chance
KEEP_EACH_ONCE = (
    "Keep each sample once. For several seeds, give each its own file under the stream's name, or "
    "in Python use streamcut.Seeds."
)
Rows = Sequence[tuple[Scores, Integers]]  # each stream's scores, and its row for every sample


def require_distinct_rows(labels: Integers, streams: Rows, *, is_lenient: bool) -> None:
    """`is_lenient` accepts many repeats, unless they are as even as stacking makes them."""
    prints = [fingerprints(scores)[rows] for scores, rows in streams]
    joint = labels.astype(np.uint64)
    for of_stream in prints:
        joint = joint * np.uint64(0x9E3779B97F4A7C15) + of_stream
    _, counts = np.unique(joint, return_counts=True)
    repeated = counts[counts > 1]
    if len(counts) < ENOUGH or len(repeated) < 0.2 * len(counts):
        return
    # Votes and saturated probabilities repeat by themselves, but not all equally often.
    is_multiple = np.gcd.reduce(counts) > 1
    is_even = np.bincount(repeated).max() >= 0.95 * len(repeated) >= ENOUGH
    is_mostly = len(repeated) > len(counts) / 2 and not is_lenient
    for (scores, rows), of_stream in zip(streams, prints, strict=True):
        values = len(np.unique(scores[rows[:: 1 + scores.size // 2**20]]))
        if holds_decisions(scores) or values < ENOUGH:
            continue
        # Rows that are equal by chance in one stream mostly differ in another.
        is_telling = len(np.unique(of_stream)) >= 0.9 * len(counts)
        is_continuous = values >= min(len(counts), 2000)
        if is_multiple or (is_telling and (is_even or (is_mostly and is_continuous))):
            raise InputError(
                f"the files repeat their rows: {len(labels):,} rows hold only {len(counts):,} "
                f"different ones, as when a run is appended twice. {KEEP_EACH_ONCE}"
            )


def fingerprints(scores: Scores) -> NDArray[np.uint64]:
    """Whole numbers, since a float product may round equal rows differently."""
    factors = np.random.RandomState(0).randint(2**62, size=scores.shape[1], dtype=np.uint64)
    return np.asarray(np.einsum("ij,j->i", scores.view(np.uint32), factors))
