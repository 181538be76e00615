"""Which source frames a network sees: the crop, and the frames taken from it."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from streamcut.data.clips.clip import Frames
from streamcut.data.recipes import Augmentation, Preprocessing
from streamcut.data.systems import Integers

_POOL_COPIES = 100


@dataclass(frozen=True, eq=False)
class FramePlan:
    """Output frame i lies `share[i]` of the way from source frame `low[i]` to `high[i]`."""

    low: Integers
    high: Integers  # equals `low` where the share is 0, so that the neighbour is not read
    share: NDArray[np.float32]

    @classmethod
    def exact(cls, frames: Integers) -> "FramePlan":
        return cls(frames, frames, np.zeros(len(frames), np.float32))

    @cached_property
    def reads(self) -> Integers:
        """The logical reads: the distinct source frames that are needed."""
        return np.union1d(self.low, self.high)

    @cached_property
    def _ends(self) -> list[tuple[Integers, NDArray[np.float32]]]:
        """Their places among the reads, and their weights. An exact plan has one end."""
        share = self.share[:, None, None, None]
        ends = [(self.low, 1 - share), (self.high, share)][: 1 + bool(share.any())]
        return [(np.searchsorted(self.reads, frames), weight) for frames, weight in ends]

    def apply(self, read: Frames) -> Frames:
        """`read` holds the source frames `reads`."""
        if len(self._ends) == 1:
            return read.take(self._ends[0][0], axis=0)
        low, high = (weight * read.take(places, axis=0) for places, weight in self._ends)
        return low + high


def centre_crop(length: int, proportion: float) -> tuple[int, int]:
    """The first frame and the number of frames."""
    margin = int((1 - proportion) * length / 2)
    return margin, length - 2 * margin


def random_crop(
    length: int, augmentation: Augmentation, rng: np.random.Generator
) -> tuple[int, int]:
    proportion = rng.uniform(min(augmentation.crop), max(augmentation.crop))
    count = min(max(int(length * proportion), augmentation.min_crop_frames), length)
    return int(rng.random() * (length - count + 1)), count


def plan_frames(
    crop: tuple[int, int], preprocessing: Preprocessing, rng: np.random.Generator | None
) -> FramePlan:
    """`rng` is given in training only."""
    (start, count), frames = crop, preprocessing.frames
    if preprocessing.sampling == "resize":
        place = np.maximum((np.arange(frames) + 0.5) * count / frames - 0.5, 0)
        low = place.astype(np.int64)
        high = np.minimum(np.ceil(place).astype(np.int64), count - 1)
        share = np.where(high > low, place - low, 0).astype(np.float32)
        return FramePlan(start + low, start + high, share)
    evenly = np.linspace(0, count - 1, frames)
    if preprocessing.sampling == "pool":
        if rng is None or count * _POOL_COPIES < frames:
            return FramePlan.exact(start + evenly.astype(np.int64))
        drawn = rng.choice(count * _POOL_COPIES, frames, replace=False)
        return FramePlan.exact(start + np.sort(drawn % count))
    if rng is None or count < frames:
        return FramePlan.exact(start + np.rint(evenly).astype(np.int64))
    edges = np.arange(frames + 1) * count // frames
    return FramePlan.exact(start + rng.integers(edges[:-1], edges[1:]))


@lru_cache(maxsize=512)
def inference_plan(length: int, preprocessing: Preprocessing) -> FramePlan:
    """Clips of one length share it. Making it takes longer than following it."""
    return plan_frames(centre_crop(length, preprocessing.test_crop), preprocessing, None)


def looped(clip: Frames, frames: int) -> Frames:
    """Each person repeats to fill the length, packed to the front if they enter late."""
    output = np.zeros((frames, *clip.shape[1:]), np.float32)
    for slot in range(clip.shape[1]):
        seen = np.flatnonzero(clip[:frames, slot].any(axis=(1, 2)))
        if len(seen):
            source = seen if seen[0] else np.arange(seen[-1] + 1)
            output[:, slot] = clip[np.resize(source, frames), slot]
    return output
