"""Chooses the two people of a clip that holds more."""

from collections.abc import Sequence

import numpy as np

from streamcut.data.clips.clip import Frames, tidy
from streamcut.data.errors import examples


def is_crowded(frames: Frames) -> bool:
    return frames.shape[1] > 2 and int(np.count_nonzero(frames.any(axis=(0, 2, 3)))) > 2


def crowding(ids: Sequence[str]) -> str:
    return (
        f"Clips with more than two people: {len(ids):,} ({examples(ids)}). The two most present "
        "were kept."
    )


def two_most_present(frames: Frames) -> Frames:
    """By the most frames, then the most joints, then the most movement. They keep their order."""
    if frames.shape[1] <= 2:
        return frames
    seen = np.asarray(frames.any(axis=3))  # (T, M, V)
    steps = np.square(np.diff(frames, axis=0), dtype=np.float64).sum(axis=3)
    movement = (steps * (seen[1:] & seen[:-1])).sum(axis=(0, 2))
    ranked = np.lexsort((-movement, -seen.sum(axis=(0, 2)), -np.any(seen, axis=2).sum(axis=0)))
    return tidy(frames[:, np.sort(ranked[:2])])


def may_be_coordinates(frames: Frames) -> bool:
    """(3, T, V, 2), CTR-GCN's order of axes, reads as three people who are never apart."""
    if frames.shape[1::2] != (3, 2):
        return False
    present = np.asarray(frames.any(axis=(2, 3)))
    return bool((present == present[:, :1]).all())
