"""What readers yield, and what is known about a data set before its clips are read."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from data import limits
from data.errors import InputError
from data.layouts import Layout
from data.model import Model
from data.study_file.dataset import Split

Frames = NDArray[np.float32]  # (T, M, V, C); an absent person is all zeros


@dataclass(frozen=True, eq=False)
class Clip:
    id: str
    label: int
    frames: Frames
    groups: dict[str, str] = field(default_factory=dict)


class Skipped(Model):
    file: str
    reason: str


class Description(Model):
    layout: Layout
    class_names: tuple[str, ...]
    splits: dict[str, Split] = {}  # the first is the usual one
    simulated: bool = False


def tidy(frames: NDArray[np.generic]) -> Frames:
    """Check a clip and cut it after its last frame with a body."""
    limits.enforce("frames", len(frames), limits.FRAMES)
    with np.errstate(over="ignore"):
        values = np.ascontiguousarray(frames, dtype=np.float32)
    if not np.isfinite(values).all():
        raise InputError("has NaN or infinite coordinates. Store a missing joint as zeros.")
    present = np.asarray(values.any(axis=(2, 3)))  # (T, M)
    if not present.any():
        raise InputError("has no body in any frame.")
    length, people = (np.flatnonzero(present.any(axis=axis))[-1] + 1 for axis in (1, 0))
    return np.ascontiguousarray(values[:length, :people])
