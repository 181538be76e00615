"""Rotations and normalisations of clips shaped (T, M, V, C)."""

import numpy as np
from numpy.typing import NDArray

from streamcut.data.clips.clip import Frames
from streamcut.data.layouts import Layout

Matrix = NDArray[np.float64]
_TINY = 1e-6


def axis_rotation(axis: int, angle: float) -> Matrix:
    """Rx, Ry or Rz, with CTR-GCN's signs."""
    first, second = (axis + 1) % 3, (axis + 2) % 3
    matrix = np.eye(3)
    matrix[first, first] = matrix[second, second] = np.cos(angle)
    matrix[first, second], matrix[second, first] = np.sin(angle), -np.sin(angle)
    return matrix


def rotated(clip: Frames, matrix: Matrix) -> Frames:
    """`matrix` acts on column vectors."""
    points = clip.reshape(-1, clip.shape[-1])
    return (points @ matrix.T.astype(np.float32)).reshape(clip.shape)


def tilted(clip: Frames, angles: Matrix) -> Frames:
    """By Rz·Ry·Rx; a 2-D clip turns within its plane only."""
    about_x, about_y, about_z = (axis_rotation(*entry) for entry in enumerate(angles))
    return rotated(clip, about_z @ about_y @ about_x if clip.shape[-1] == 3 else about_z[:2, :2])


def viewed_from(clip: Frames, about_x: float, about_y: float) -> Frames:
    """N-UCLA's turn, by Ry·Rx on row vectors."""
    matrix = axis_rotation(1, about_y) @ axis_rotation(0, about_x)
    return rotated(clip, matrix.T)


def first_seen(clip: Frames) -> int:
    """The first frame that holds the first person. It reads no further than that."""
    return next((frame for frame in range(len(clip)) if clip[frame, 0].any()), 0)


def centred(clip: Frames, origin: Frames) -> Frames:
    """Absent bodies stay zero."""
    return clip - origin * clip.any(axis=(2, 3), keepdims=True)


def to_unit_range(clip: Frames) -> Frames:
    """Map each axis to [-1, 1] over the whole clip."""
    present = np.asarray(clip.any(axis=(2, 3)))
    if not present.any():
        return clip
    points = clip[present].reshape(-1, clip.shape[-1])
    low, extent = points.min(axis=0), np.ptp(points, axis=0)
    scaled = (clip - low) / np.where(extent > 0, extent, 1) * 2 - 1
    return np.asarray(scaled * present[..., None, None], np.float32)


def _shortest_rotation(vector: Frames, target: Matrix) -> Matrix:
    axis = np.cross(vector.astype(np.float64), target)
    if np.abs(vector).sum() < _TINY or np.abs(axis).sum() < _TINY:
        return np.eye(3)
    angle = np.arctan2(np.linalg.norm(axis), vector @ target)
    cross = np.cross(np.eye(3), axis / np.linalg.norm(axis))
    return np.asarray(np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross)


def aligned(clip: Frames, layout: Layout) -> Frames:
    """Follow the first person's centre, then turn their spine to +z and shoulders to +x."""
    clip = clip - clip[:, :1, None, layout.centre] * clip.any(axis=3, keepdims=True)
    for pair, target in ((layout.spine, np.eye(3)[2]), (layout.shoulders, np.eye(3)[0])):
        if pair and clip.shape[-1] == 3:
            vector = clip[0, 0, pair[1]] - clip[0, 0, pair[0]]
            clip = rotated(clip, _shortest_rotation(vector, target))
    return clip
