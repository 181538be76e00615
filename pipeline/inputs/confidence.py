"""Normalises and resamples (x, y, confidence) clips, in which any joint may be missing.

Only x and y are moved. A missing joint is all zeros, stays so, and affects no other.
"""

import numpy as np

from streamcut.data.clips.clip import Frames
from streamcut.pipeline.inputs import geometry
from streamcut.pipeline.inputs.sampling import FramePlan


def _with_positions(clip: Frames, positions: Frames) -> Frames:
    confidence = clip[..., 2:]
    return np.concatenate([positions * (confidence > 0), confidence], axis=-1, dtype=np.float32)


def first_origin(clip: Frames, centre: int) -> tuple[Frames, int]:
    """Where the first person's centre is first seen, and in which frame."""
    for frame in range(len(clip)):
        if clip[frame, 0, centre, 2] > 0:
            return clip[frame, 0, centre, :2], frame
    seen = clip[:, 0][clip[:, 0, :, 2] > 0]
    return seen[:, :2].sum(axis=0) / max(len(seen), 1), len(clip) - 1


def centred(clip: Frames, origin: Frames) -> Frames:
    return _with_positions(clip, clip[..., :2] - origin)


def followed(clip: Frames, centre: int) -> Frames:
    """Each frame about the first person's centre, which is interpolated where it is missing."""
    track = clip[:, 0, centre]
    if not len(seen := np.flatnonzero(track[:, 2] > 0)):
        return centred(clip, first_origin(clip, centre)[0])
    axes = [np.interp(np.arange(len(clip)), seen, track[seen, axis]) for axis in (0, 1)]
    return centred(clip, np.stack(axes, axis=-1, dtype=np.float32)[:, None, None])


def to_unit_range(clip: Frames) -> Frames:
    if not len(points := clip[clip[..., 2] > 0][:, :2]):
        return clip
    low, extent = points.min(axis=0), np.ptp(points, axis=0)
    return _with_positions(clip, (clip[..., :2] - low) / np.where(extent > 0, extent, 1) * 2 - 1)


def resampled(plan: FramePlan, read: Frames) -> Frames:
    """Next to a frame that lacks it, a joint keeps its place while its confidence fades."""
    frames = plan.apply(read)
    share_seen = plan.apply((read[..., 2:] > 0).astype(np.float32))
    share_seen[share_seen == 0] = 1
    return _with_positions(frames, frames[..., :2] / share_seen)


def turned(clip: Frames, angle: float) -> Frames:
    return _with_positions(clip, geometry.tilted(clip[..., :2], np.array([0, 0, angle])))
