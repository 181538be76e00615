"""What readers yield, and what is known about a data set before its clips are read."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from streamcut.data import limits
from streamcut.data.errors import InputError
from streamcut.data.layouts import Layout
from streamcut.data.study_file.dataset import Split
from streamcut.data.validated import Validated

Frames = NDArray[np.float32]  # (T, M, V, C); an absent person is all zeros


@dataclass(frozen=True, eq=False)
class Clip:
    id: str
    label: int
    frames: Frames
    groups: dict[str, str] = field(default_factory=dict)


class Skipped(Validated):
    file: str
    reason: str


class DatasetDescription(Validated):
    layout: Layout
    class_names: tuple[str, ...]
    splits: dict[str, Split] = {}  # the first is the usual one
    simulated: bool = False


def tidy(frames: NDArray[np.generic]) -> Frames:
    """Check a clip, cut it after its last frame with a body, and drop the slots that stay empty.

    Networks centre a clip on its first slot, and may read no other.
    """
    limits.enforce("frames", len(frames), limits.FRAMES)
    with np.errstate(over="ignore"):
        values = np.ascontiguousarray(frames, dtype=np.float32)
    if not np.isfinite(values).all():
        raise InputError("has NaN or infinite coordinates. Store a missing joint as zeros.")
    present = np.asarray(values.any(axis=(2, 3)))  # (T, M)
    if not present.any():
        raise InputError("has no body in any frame.")
    length = np.flatnonzero(present.any(axis=1))[-1] + 1
    return values[:length].compress(present.any(axis=0), axis=1)
