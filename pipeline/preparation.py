"""From a stored clip to the array that all its forms are taken from."""

import hashlib
from dataclasses import dataclass

import numpy as np

from data.clips.clip import Frames
from data.errors import InputError
from data.recipes import Augmentation, Card
from pipeline import geometry, sampling


@dataclass(frozen=True)
class Draw:
    """One clip's augmentation. Workers, restarts and the order of batches cannot change it."""

    augmentation: Augmentation
    seed: int
    sample_id: str
    epoch: int

    def generator(self) -> np.random.Generator:
        name = int.from_bytes(hashlib.sha256(self.sample_id.encode()).digest()[:8])
        return np.random.default_rng([self.seed, self.epoch, name])


def require_fit(card: Card, joints: int, coordinates: int) -> None:
    if (joints, coordinates) != (card.layout.joints, card.coordinates):
        raise InputError(
            f"the network takes {card.layout.joints} joints of {card.coordinates} coordinates, but "
            f"the clips have {joints} of {coordinates}. Use weights made for this layout."
        )


def prepare(clip: Frames, card: Card, draw: Draw | None = None) -> tuple[Frames, int]:
    """(T, M, V, C) -> (C, T, V, M), and the number of source frames that were read."""
    settings, clip = card.preprocessing, clip[:, : card.people]
    length, rng, angles = len(clip), None, None
    crop = sampling.centre_crop(length, settings.test_crop)
    if draw:
        rng = draw.generator()
        crop = sampling.random_crop(length, draw.augmentation, rng)
        angles = rng.uniform(-1, 1, 3) * draw.augmentation.rotation
        if degrees := draw.augmentation.view_degrees:
            # Turning the view changes the ranges, so it comes before the normalisation.
            about_x, about_y = np.radians(rng.integers(-degrees, degrees + 1, 2))
            clip, angles = geometry.viewed_from(clip, about_x, about_y), None
    if settings.sampling == "loop":
        clip = sampling.looped(clip, settings.frames)
        plan = sampling.FramePlan.exact(np.arange(settings.frames))
    else:
        plan = sampling.plan_frames(crop, settings, rng)

    reads = plan.reads
    if settings.normalise == "range":
        frames, count = geometry.to_unit_range(clip)[reads], length
    elif settings.normalise == "align":
        frames, count = geometry.aligned(clip, card.layout)[reads], length
    elif settings.normalise == "centre":
        first = geometry.first_seen(clip)
        frames = geometry.centred(clip[reads], clip[first, 0, card.layout.centre])
        count = first + 1 + int((reads > first).sum())
    else:
        frames, count = clip[reads], len(reads)
    frames = plan.apply(frames, reads)
    if angles is not None and angles.any():
        frames = geometry.tilted(frames, angles)

    prepared = np.zeros(card.clip_shape, np.float32)
    slots = card.people if settings.second_person == "copy" else frames.shape[1]
    prepared[..., :slots] = frames.transpose(3, 0, 2, 1)
    return prepared, min(count, length)
