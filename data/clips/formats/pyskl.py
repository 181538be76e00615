"""The annotation pickles of pyskl and MMAction2."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from streamcut.data.clips.clip import Clip, DatasetDescription, Frames, Skipped, tidy
from streamcut.data.clips.expected import advising, expecting
from streamcut.data.clips.formats.base import DatasetReading, DatasetRequest
from streamcut.data.errors import InputError, about
from streamcut.data.ids import groups_in, ntu_class_names
from streamcut.data.imports.class_names import numbered_classes
from streamcut.data.imports.containers import annotation_id
from streamcut.data.layouts import Layout
from streamcut.data.pickles import read_pickle
from streamcut.data.study_file.dataset import Split

_USUAL_LAYOUTS = {25: "ntu", 17: "coco-17"}
_OTHER_FILES = (".json", ".csv", ".tsv", ".txt", ".npy", ".npz", ".zip", ".mat", ".skeleton")
_ANNOTATIONS = "pyskl's pickle of annotations, each with frame_dir, label and keypoint"
_KEYPOINT = "keypoint, an array of (people, frames, joints, 2 or 3)"
_USE_POSES = "Use the annotations that pose extraction wrote, not a list of videos."


def read(request: DatasetRequest) -> DatasetReading:
    path = request.only_path
    with about(path), expecting(_ANNOTATIONS):
        records, lists = _records(path)
        ids = [annotation_id(record) for record in records]
        labels = [int(record["label"]) for record in records]
        shapes = (np.shape(record.get("keypoint")) for record in records)
        if (joints := next((shape[2] for shape in shapes if len(shape) == 4), None)) is None:
            raise InputError(f"no entry has {_KEYPOINT}. {_USE_POSES}")
        if request.layout is None and joints not in _USUAL_LAYOUTS:
            raise InputError(f"has {joints} joints. Name their layout under [dataset].")
        columns = {name: grouping.values for name, grouping in groups_in(ids, {}).items()}
        classes = max(labels) + 1
        is_ntu = "camera" in columns and classes in (60, 120)
        splits = _splits(lists, ids, columns)
        description = DatasetDescription(
            layout=request.layout or Layout.parse(_USUAL_LAYOUTS[joints]),
            class_names=request.class_names
            or tuple((ntu_class_names if is_ntu else numbered_classes)(classes)),
            splits=splits,
        )

    def clips() -> Iterator[Clip | Skipped]:
        for row, record in enumerate(records):
            groups = {name: values[row] for name, values in columns.items()}
            try:
                frames = _frames(record, with_scores=request.third_channel == "confidence")
                yield Clip(ids[row], labels[row], frames, groups)
            except InputError as error:
                yield Skipped(file=ids[row], reason=str(error))

    return DatasetReading(description, len(records), clips())


def _records(path: Path) -> tuple[Sequence[Any], Mapping[str, Any]]:
    """The entries, and the lists of ids that divide them."""
    with advising():
        if path.is_dir() or path.suffix.lower() in _OTHER_FILES:
            raise InputError(f"is not {_ANNOTATIONS}.")
    content = read_pickle(path)
    if isinstance(content, Mapping):
        return content["annotations"], content.get("split", {})
    return content, {}


def _frames(record: Mapping[str, Any], *, with_scores: bool) -> Frames:
    with expecting(f"an entry with {_KEYPOINT}"):
        if (points := np.asarray(record.get("keypoint"))).ndim != 4:
            raise InputError(f"lacks {_KEYPOINT}. Add it, or remove the entry.")
        if with_scores and "keypoint_score" in record:
            if (scores := np.asarray(record["keypoint_score"])).shape != points.shape[:3]:
                raise InputError(f"needs a keypoint_score of {points.shape[:3]}, one a joint.")
            points = np.concatenate([points[..., :2], scores[..., None]], axis=-1)
        elif with_scores and points.shape[-1] == 2:
            raise InputError("lacks keypoint_score. Add it, or leave third_channel out.")
        return tidy(points.swapaxes(0, 1))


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
