"""CTR-GCN's prepared NTU archives. They are about 20 GB, so rows are read one at a time."""

import zipfile
from collections.abc import Iterator

import numpy as np

from streamcut.data import limits
from streamcut.data.clips.clip import Clip, Skipped, tidy
from streamcut.data.clips.expected import advising, expecting
from streamcut.data.clips.formats import ntu
from streamcut.data.clips.formats.base import DatasetReading, DatasetRequest, name_fields
from streamcut.data.errors import InputError, about
from streamcut.data.ids import NTU, ntu_orders
from streamcut.data.imports.class_names import numbered_classes
from streamcut.data.study_file.dataset import Split
from streamcut.data.systems import Integers

_SIDES = ("train", "test")
_ARCHIVE = "a CTR-GCN .npz archive, with x_train, y_train, x_test and y_test"


def _ids(side: str, labels: Integers) -> list[str]:
    """The archive holds no names; an official partition's are rebuilt, if the labels agree."""
    for _, names in ntu_orders(len(labels)):
        if [int(name[-3:]) - 1 for name in names] == labels.tolist():
            return names
    return [f"{side}_{row}" for row in range(len(labels))]


def read(request: DatasetRequest) -> DatasetReading:
    path = request.only_path
    with about(path), advising(), expecting(_ARCHIVE), zipfile.ZipFile(path) as archive:
        limits.enforce_unpacked(archive, limits.ARCHIVE_BYTES)
        for side in _SIDES:
            limits.enforce("bytes", archive.getinfo(f"y_{side}.npy").file_size, limits.TABLE_BYTES)
        one_hot = {s: np.lib.format.read_array(archive.open(f"y_{s}.npy")) for s in _SIDES}
        labels = {side: values.argmax(axis=1) for side, values in one_hot.items()}
        classes = one_hot["train"].shape[1]

    def clips() -> Iterator[Clip | Skipped]:
        with about(path), expecting(_ARCHIVE), zipfile.ZipFile(path) as archive:
            for side in _SIDES:
                file = archive.open(f"x_{side}.npy")
                np.lib.format.read_magic(file)
                shape, fortran, dtype = np.lib.format.read_array_header_1_0(file)
                if fortran or shape[::2] != (len(labels[side]), 150) or dtype.kind != "f":
                    raise InputError(f"x_{side} is {shape}, not one (frames, 150) row a label.")
                limits.enforce("frames", shape[1], limits.FRAMES)
                for name, label in zip(_ids(side, labels[side]), labels[side], strict=True):
                    row = np.frombuffer(file.read(shape[1] * 150 * dtype.itemsize), dtype)
                    groups = name_fields(NTU, name)[1] if name.startswith("S") else {}
                    try:
                        frames = tidy(row.reshape(shape[1], 2, 25, 3))
                        yield Clip(name, int(label), frames, {**groups, "split": side})
                    except InputError as error:
                        yield Skipped(file=name, reason=str(error))

    splits = {"given": Split.given_in("split")}
    description = ntu.describe(classes).replace(splits=splits)
    if classes not in (60, 120):
        description = description.replace(class_names=tuple(numbered_classes(classes)))
    return DatasetReading(description, sum(map(len, labels.values())), clips())
