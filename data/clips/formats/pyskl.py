"""The annotation pickles of pyskl and MMAction2."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from data.clips.clip import Clip, Description, Skipped, tidy
from data.clips.formats.base import Reading, Request
from data.errors import InputError, about, reading
from data.ids import groups_in, ntu_class_names
from data.imports.class_names import numbered_classes
from data.imports.label_files import annotation_id
from data.layouts import Layout
from data.pickles import read_pickle
from data.study_file.dataset import Split

_USUAL_LAYOUTS = {25: "ntu", 17: "coco-17"}


def read(request: Request) -> Reading:
    path = request.only_path
    with about(path), reading("pyskl annotations"):
        content = read_pickle(path)
        records = content["annotations"] if isinstance(content, Mapping) else content
        lists = content["split"] if isinstance(content, Mapping) else {}
        ids = [annotation_id(record) for record in records]
        labels = [int(record["label"]) for record in records]
        joints = np.shape(records[0]["keypoint"])[2]
        if request.layout is None and joints not in _USUAL_LAYOUTS:
            raise InputError(f"has {joints} joints. Name their layout under [dataset].")
        columns = {name: grouping.values for name, grouping in groups_in(ids, {}).items()}
        classes = max(labels) + 1
        is_ntu = "camera" in columns and classes in (60, 120)
        splits = _splits(lists, ids, columns)
        description = Description(
            layout=request.layout or Layout.parse(_USUAL_LAYOUTS[joints]),
            class_names=request.class_names
            or tuple((ntu_class_names if is_ntu else numbered_classes)(classes)),
            splits=splits,
        )

    def clips() -> Iterator[Clip | Skipped]:
        for row, record in enumerate(records):
            groups = {name: values[row] for name, values in columns.items()}
            try:
                with reading("a clip"):
                    frames = tidy(np.asarray(record["keypoint"]).swapaxes(0, 1))
                yield Clip(ids[row], labels[row], frames, groups)
            except InputError as error:
                yield Skipped(file=ids[row], reason=str(error))

    return Reading(description, len(records), clips())


def _splits(
    lists: Mapping[str, Any], ids: list[str], columns: dict[str, list[str]]
) -> dict[str, Split]:
    """Each pair such as xsub_train and xsub_val becomes a column and a split, both named xsub."""
    splits = {}
    for training in lists:
        tests = [training.replace("train", side) for side in ("test", "val")]
        if "train" in training and (test := next((t for t in tests if t in lists), None)):
            name = training.replace("train", "").strip("_") or "split"
            side = dict.fromkeys(lists[training], "train") | dict.fromkeys(lists[test], "test")
            columns[name] = [side.get(clip, "unused") for clip in ids]
            splits[name] = Split.given_in(name)
    return splits
