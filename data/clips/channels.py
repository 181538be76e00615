"""What a clip's third channel is. Rotating or centring a confidence would turn it into noise."""

import numpy as np

from streamcut.data.clips.clip import Frames, tidy
from streamcut.data.errors import InputError
from streamcut.data.recipes import Signature
from streamcut.data.study_file.dataset import ThirdChannel

_PIXELS_FROM = 20  # no body is this many metres from its sensor's axis
_HOW = 'third_channel = "{0}" under [dataset] (--third-channel {0})'


def looks_like_confidence(frames: Frames) -> bool:
    """A third channel from 0 to about 1; beside pixels, also a percentage or -1 for unseen."""
    if frames.shape[-1] != 3:
        return False
    low, high = frames[..., 2].min(), frames[..., 2].max()
    if not (low >= -1 and 0 < high <= 100):
        return False
    return bool((low > -0.01 and high < 1.25) or np.abs(frames[..., :2]).max() > _PIXELS_FROM)


def require_settled(stated: ThirdChannel | None, channels: int, *, like_confidence: bool) -> None:
    if stated and channels != 3:
        raise InputError(f"has x and y alone, so no {stated}. Leave third_channel out.")
    if stated is None and like_confidence:
        raise InputError(
            "the third channel looks like a pose estimator's confidence, not like depth. Say "
            f"which it is: {_HOW.format('confidence')}, or {_HOW.format('depth')}."
        )
    if stated == "confidence" and not like_confidence:
        raise InputError(
            "the third channel should be a confidence, but does not run from 0 to 1. Scale it to "
            f"that, or for 3-D clips use {_HOW.format('depth')}."
        )


def require_as_trained(frames: Frames, signature: Signature, stated: ThirdChannel | None) -> None:
    """Of a clip that has the network's shape. The advice names only what that network can take."""
    if frames.shape[-1] != 3:
        require_settled(stated, frames.shape[-1], like_confidence=False)
    elif signature.confidence and not looks_like_confidence(frames):
        raise InputError(
            "the network takes a confidence as the third channel, but this one does not run from "
            "0 to 1. Scale it to that, or for 3-D clips use a checkpoint made for them."
        )
    elif stated is None and looks_like_confidence(frames):
        raise InputError(
            "the third channel looks like a pose estimator's confidence, but the network takes "
            "depth. If it is depth, or the network was trained on such clips, pass "
            "--third-channel depth. Otherwise use a checkpoint made for a confidence."
        )


def without_unseen(frames: Frames) -> Frames:
    """A joint with no confidence is missing, wherever its estimator put it."""
    return tidy(np.where(frames[..., 2:] > 0, frames, 0))
