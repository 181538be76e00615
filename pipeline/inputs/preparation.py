"""From a stored clip to the array that all its forms are taken from."""

import hashlib
from dataclasses import dataclass

import numpy as np

from streamcut.data.clips.clip import Frames
from streamcut.data.errors import InputError
from streamcut.data.recipes import Augmentation, Signature
from streamcut.data.systems import Integers
from streamcut.pipeline.inputs import confidence, geometry, sampling


@dataclass(frozen=True)
class AugmentationDraw:
    """One clip's augmentation. Workers, restarts and the order of batches cannot change it."""

    augmentation: Augmentation
    seed: int
    sample_id: str
    epoch: int

    def generator(self) -> np.random.Generator:
        name = int.from_bytes(hashlib.sha256(self.sample_id.encode()).digest()[:8])
        return np.random.default_rng([self.seed, self.epoch, name])


def require_fit(signature: Signature, joints: int, channels: tuple[str, ...]) -> None:
    if (joints, channels) != (signature.layout.joints, signature.channels):
        raise InputError(
            f"the network takes {signature.layout.joints} joints of "
            f"({', '.join(signature.channels)}), but the clips have {joints} of "
            f"({', '.join(channels)}). Use a checkpoint made for such clips."
        )


def _normalised(clip: Frames, signature: Signature, reads: Integers) -> tuple[Frames, int]:
    """The frames `reads`, and the number of source frames that it took to normalise them."""
    method, centre = signature.preprocessing.normalise, signature.layout.centre
    if method == "none":
        return clip[reads], len(reads)
    if method == "range":
        return (confidence if signature.confidence else geometry).to_unit_range(clip)[reads], len(
            clip
        )
    if method == "align" and signature.confidence:
        return confidence.followed(clip, centre)[reads], len(clip)
    if method == "align":
        return geometry.aligned(clip, signature.layout)[reads], len(clip)
    if signature.confidence:
        origin, first = confidence.first_origin(clip, centre)
        frames = confidence.centred(clip[reads], origin)
    else:
        first = geometry.first_seen(clip)
        frames = geometry.centred(clip[reads], clip[first, 0, centre])
    return frames, first + 1 + int((reads > first).sum())


def prepare(
    clip: Frames, signature: Signature, draw: AugmentationDraw | None = None
) -> tuple[Frames, int]:
    """(T, M, V, C) -> (C, T, V, M), and the number of source frames that were read."""
    settings, clip = signature.preprocessing, clip[:, : signature.people]
    length, rng, angles = len(clip), None, None
    if draw:
        rng = draw.generator()
        crop = sampling.random_crop(length, draw.augmentation, rng)
        angles = rng.uniform(-1, 1, 3) * draw.augmentation.rotation
        if degrees := draw.augmentation.view_degrees:
            # Turning the view changes the ranges, so it comes before the normalisation.
            about_x, about_y = np.radians(rng.integers(-degrees, degrees + 1, 2))
            clip = (
                geometry.viewed_from(clip, about_x, about_y) if signature.coordinates == 3 else clip
            )
            angles = None
    if settings.sampling == "loop":
        clip = sampling.looped(clip, settings.frames)
        plan = sampling.FramePlan.exact(np.arange(settings.frames))
    elif draw:
        plan = sampling.plan_frames(crop, settings, rng)
    else:
        plan = sampling.inference_plan(length, settings)

    frames, count = _normalised(clip, signature, plan.reads)
    frames = confidence.resampled(plan, frames) if signature.confidence else plan.apply(frames)
    if angles is not None and angles.any():
        frames = (
            confidence.turned(frames, angles[2])
            if signature.confidence
            else geometry.tilted(frames, angles)
        )

    prepared = np.zeros(signature.clip_shape, np.float32)
    slots = signature.people if settings.second_person == "copy" else frames.shape[1]
    prepared[..., :slots] = frames.transpose(3, 0, 2, 1)
    return prepared, min(count, length)
