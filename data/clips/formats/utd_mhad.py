"""UTD-MHAD (Chen, Jafari and Kehtarnavaz 2015), from its skeleton .mat files."""

import io
from typing import Any

import numpy as np

from streamcut.data.clips.clip import Clip, DatasetDescription, Frames, tidy
from streamcut.data.clips.expected import expecting
from streamcut.data.clips.formats.base import DatasetReading, DatasetRequest, name_fields
from streamcut.data.clips.sources import find_members, parse_members
from streamcut.data.ids import UTD_MHAD
from streamcut.data.layouts import Layout
from streamcut.data.study_file.dataset import Split

URL = "https://personal.utdallas.edu/~kehtar/UTD-MAD/Skeleton.zip"
# fmt: off
ACTIONS = (
    "swipe left", "swipe right", "wave", "clap", "throw", "cross arms", "basketball shoot",
    "draw x", "draw circle clockwise", "draw circle anticlockwise", "draw triangle", "bowling",
    "boxing", "baseball swing", "tennis swing", "arm curl", "tennis serve", "push", "knock",
    "catch", "pick up and throw", "jog", "walk", "sit to stand", "stand to sit", "lunge", "squat",
)
# fmt: on


def read_frames(content: bytes) -> Frames:
    from scipy.io import loadmat

    file: Any = io.BytesIO(content)
    with expecting("UTD-MHAD's MATLAB file, with d_skel of (20, 3, frames)"):
        joints = loadmat(file, variable_names=["d_skel"])["d_skel"]
        return tidy(np.atleast_3d(joints).transpose(2, 0, 1)[:, None])


def parse(stem: str, content: bytes) -> Clip:
    action, groups = name_fields(UTD_MHAD, stem)
    return Clip(stem, action - 1, read_frames(content), groups)


def read(request: DatasetRequest) -> DatasetReading:
    members = find_members(request.paths, (".mat",))
    splits = {"xsub": Split(by="subject", train=(1, 3, 5, 7))}
    description = DatasetDescription(
        layout=Layout.parse("utd-mhad"), class_names=ACTIONS, splits=splits
    )
    return DatasetReading(description, len(members), parse_members(members, parse))
