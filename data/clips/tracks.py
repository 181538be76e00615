"""Chooses two people from the bodies that a sensor saw. Each family of checkpoints has its rule."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from streamcut.data.clips.clip import Frames
from streamcut.data.recipes import TrackRule
from streamcut.data.systems import Integers


@dataclass(frozen=True, eq=False)
class Bodies:
    """One entry for each body in each frame, in the file's order."""

    frame: Integers
    body_id: list[int]
    joints: Frames  # (bodies, V, 3)

    def tracks(self) -> dict[int, Integers]:
        """The entries of each body id, in order of first appearance."""
        entries: dict[int, list[int]] = {}
        for entry, body in enumerate(self.body_id):
            entries.setdefault(body, []).append(entry)
        return {body: np.array(rows) for body, rows in entries.items()}

    def empty_clip(self, slots: int) -> Frames:
        return np.zeros((self.frame[-1] + 1, slots, *self.joints.shape[1:]), np.float32)


def longest(bodies: Bodies) -> Frames:
    """The stream paper's rule: the most frames, then the most movement, then the lowest id."""
    tracks = bodies.tracks()

    def rank(body: int) -> tuple[int, float, int]:
        joints = bodies.joints[tracks[body]]
        seen = joints[joints.any(axis=(1, 2))]
        return -len(seen), -float(np.square(np.diff(seen, axis=0)).sum(dtype=np.float64)), body

    kept = sorted(tracks, key=rank)[:2] if len(tracks) > 1 else list(tracks)
    clip = bodies.empty_clip(len(kept))
    for slot, body in enumerate(kept):
        clip[bodies.frame[tracks[body]], slot] = bodies.joints[tracks[body]]
    return clip


def energy(bodies: Bodies) -> Frames:
    """The rule of Shift-GCN and MS-G3D: slots by position in the frame, ranked by spread."""
    slot = np.arange(len(bodies.frame)) - np.searchsorted(bodies.frame, bodies.frame)
    clip = bodies.empty_clip(4)
    clip[bodies.frame[slot < 4], slot[slot < 4]] = bodies.joints[slot < 4]

    def spread(person: Frames) -> float:
        seen = person[person.any(axis=(1, 2))]
        return float(seen.std(axis=(0, 1)).sum()) if len(seen) else 0.0

    return clip[:, sorted(range(4), key=lambda slot: -spread(clip[:, slot]))[:2]]


_SHORTEST_TRACK = 12
_NOISY_WIDTH = 0.8  # of the height
_MOST_NOISY_SHARE = 0.69754


@dataclass(eq=False)
class _Track:
    start: int
    joints: Frames
    motion: float


def _variance(joints: Frames) -> float:
    return float(joints.var(axis=(0, 1)).sum())


def denoised(bodies: Bodies) -> Frames:
    """CTR-GCN's rule: drop short and squat tracks, then pack the rest into two slots."""
    frame = np.unique(bodies.frame, return_inverse=True)[1]
    tracks = [
        _Track(int(frame[rows[0]]), bodies.joints[rows], _variance(bodies.joints[rows]))
        for rows in bodies.tracks().values()
    ]
    long_enough = [track for track in tracks if len(track.joints) >= _SHORTEST_TRACK]
    tracks = long_enough or [max(tracks, key=lambda track: len(track.joints))]
    for track in list(tracks):
        if len(tracks) == 1:
            break
        extent = np.ptp(track.joints, axis=1)
        noisy = extent[:, 0] > _NOISY_WIDTH * extent[:, 1]
        if noisy.mean() >= _MOST_NOISY_SHARE:
            tracks.remove(track)
        elif noisy.any():
            track.motion = min(track.motion, _variance(track.joints[~noisy]))

    clip = bodies.empty_clip(2)
    spans = [(0, 0), (0, 0)]
    for rank, track in enumerate(sorted(tracks, key=lambda track: -track.motion)):
        start, end = track.start, track.start + len(track.joints) - 1
        for slot, (first, last) in enumerate(spans):
            if min(end, last) - max(start, first) <= 0:
                clip[start : end + 1, slot] = track.joints
                spans[slot] = (min(start, first), max(end, last)) if rank else (start, end)
                break
    return clip[clip.any(axis=(1, 2, 3))]


RULES: dict[TrackRule, Callable[[Bodies], Frames]] = {
    "longest": longest,
    "energy": energy,
    "denoised": denoised,
}
