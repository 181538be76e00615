"""UAV-Human (Li et al. 2021), from its skeleton .txt files."""

from functools import partial

from streamcut.data.clips.clip import Clip, DatasetDescription
from streamcut.data.clips.formats.base import DatasetReading, DatasetRequest, name_fields
from streamcut.data.clips.formats.skeleton_text import parse_skeleton
from streamcut.data.clips.sources import find_members, parse_members
from streamcut.data.ids import UAV_HUMAN
from streamcut.data.layouts import Layout
from streamcut.data.recipes import TrackRule
from streamcut.data.study_file.dataset import Split

# fmt: off
SPLITS = {
    "csv1": Split(by="subject", test=(
        1, 3, 4, 9, 22, 23, 24, 31, 41, 54, 58, 60, 66, 72, 74, 75, 91, 92, 93, 94, 95, 96, 97, 99,
        101, 104, 107, 108, 109, 113,
    )),
    "csv2": Split(by="subject", test=(
        1, 2, 7, 9, 13, 15, 17, 23, 25, 27, 28, 33, 34, 41, 42, 48, 50, 51, 53, 55, 58, 65, 68, 76,
        82, 85, 90, 98, 105, 116,
    )),
}
# fmt: on


def parse(rule: TrackRule, stem: str, content: bytes) -> Clip:
    action, groups = name_fields(UAV_HUMAN, stem)
    return Clip(stem, action, parse_skeleton(content, 17, rule), groups)


def read(request: DatasetRequest) -> DatasetReading:
    members = find_members(request.paths, (".txt",))
    names = tuple(f"A{action:03}" for action in range(155))
    description = DatasetDescription(
        layout=Layout.parse("coco-17"), class_names=names, splits=SPLITS
    )
    return DatasetReading(
        description, len(members), parse_members(members, partial(parse, request.tracks))
    )
