"""Northwestern-UCLA (Wang et al. 2014), as the JSON files that CTR-GCN uses."""

import json

import numpy as np

from streamcut.data.clips.clip import Clip, DatasetDescription, Frames, tidy
from streamcut.data.clips.expected import expecting
from streamcut.data.clips.formats.base import DatasetReading, DatasetRequest, name_fields
from streamcut.data.clips.sources import find_members, parse_members
from streamcut.data.errors import InputError
from streamcut.data.ids import NUCLA
from streamcut.data.layouts import Layout
from streamcut.data.study_file.dataset import Split

ACTIONS = {
    1: "pick up with one hand",
    2: "pick up with two hands",
    3: "drop trash",
    4: "walk around",
    5: "sit down",
    6: "stand up",
    8: "donning",
    9: "doffing",
    11: "throw",
    12: "carry",
}


def read_frames(content: bytes) -> Frames:
    with expecting('Northwestern-UCLA\'s JSON, with "skeletons" of (frames, 20, 3)'):
        joints = np.array(json.loads(content)["skeletons"], dtype=np.float64)
        return tidy(joints.reshape(len(joints), 1, joints.shape[1], joints.shape[2]))


def parse(stem: str, content: bytes) -> Clip:
    action, groups = name_fields(NUCLA, stem)
    if action not in ACTIONS:
        raise InputError(f"names action {action}, which Northwestern-UCLA does not have.")
    return Clip(stem, list(ACTIONS).index(action), read_frames(content), groups)


def read(request: DatasetRequest) -> DatasetReading:
    members = find_members(request.paths, (".json",))
    description = DatasetDescription(
        layout=Layout.parse("kinect-v1"),
        class_names=tuple(ACTIONS.values()),
        splits={"xview": Split(by="view", train=(1, 2))},
    )
    return DatasetReading(description, len(members), parse_members(members, parse))
