"""NTU RGB+D 60 and 120 (Shahroudy et al. 2016; Liu et al. 2019), from raw .skeleton files."""

import re
from functools import partial
from itertools import chain

from streamcut.data.clips.clip import Clip, DatasetDescription, Skipped
from streamcut.data.clips.formats.base import DatasetReading, DatasetRequest, name_fields
from streamcut.data.clips.formats.skeleton_text import parse_skeleton
from streamcut.data.clips.sources import find_members, parse_members
from streamcut.data.errors import InputError
from streamcut.data.files import preset
from streamcut.data.ids import NTU, ntu_class_names
from streamcut.data.layouts import Layout
from streamcut.data.recipes import TrackRule
from streamcut.data.study_file.dataset import Split

LISTED = "is on the provider's list of missing or incomplete skeletons."


def describe(classes: int) -> DatasetDescription:
    splits = {
        "xsub": Split(by="subject", train=preset("ntu")["training_subjects"]),
        "xview": Split(by="camera", train=(2, 3)),
        "xset": Split(by="setup", train=tuple(range(2, 33, 2))),
    }
    names = tuple(ntu_class_names(classes))
    return DatasetDescription(layout=Layout.parse("ntu"), class_names=names, splits=splits)


def parse(rule: TrackRule, stem: str, content: bytes) -> Clip:
    action, groups = name_fields(NTU, stem)
    if not 1 <= action <= 120:
        raise InputError(f"names action {action}, which NTU RGB+D does not have.")
    return Clip(stem, action - 1, parse_skeleton(content, 25, rule), groups)


def read(request: DatasetRequest) -> DatasetReading:
    members = find_members(request.paths, (".skeleton",))
    later = {m for m in members if re.search(r"A(06[1-9]|0[7-9]\d|1\d\d)$", m.name.stem)}
    classes = {"ntu60": 60, "ntu120": 120}.get(request.format, 120 if later else 60)
    members = [member for member in members if classes == 120 or member not in later]
    excluded = set(preset("ntu")["excluded"])
    listed = [Skipped(file=m.name.name, reason=LISTED) for m in members if m.name.stem in excluded]
    usable = [member for member in members if member.name.stem not in excluded]
    clips = parse_members(usable, partial(parse, request.tracks))
    return DatasetReading(describe(classes), len(members), chain(listed, clips))
