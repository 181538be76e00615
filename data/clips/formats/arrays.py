"""Your own clips: NumPy arrays, with a table of labels and groups."""

import io
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from data import limits
from data.arrays import read_npy, read_npz
from data.clips.clip import Clip, Description, Frames, Skipped, tidy
from data.clips.expected import expecting
from data.clips.formats.base import Reading, Request
from data.clips.sources import Member, find_members
from data.errors import InputError, about, reading
from data.files import preset
from data.imports import checks
from data.imports.class_names import numbered_classes
from data.imports.label_files import read_label_file
from data.layouts import Layout
from data.samples import natural_key
from data.study_file.dataset import Split
from data.tables import WHOLE_NUMBER

Loader = Callable[[], NDArray[Any]]
_SHAPES = "A clip is (frames, joints, 2 or 3), or (people, frames, joints, 2 or 3)."


def load_array(content: bytes, suffix: str) -> NDArray[Any]:
    if suffix.lower() == ".npy":
        with expecting("a NumPy array of numbers"):
            return np.lib.format.read_array(io.BytesIO(content))
    arrays = read_npz(io.BytesIO(content), limits.CLIP_BYTES)
    if len(arrays) != 1:
        raise InputError(f"holds {len(arrays)} arrays. Save one clip in each file.")
    return next(iter(arrays.values()))


def as_frames(array: NDArray[Any]) -> Frames:
    if array.ndim not in (3, 4) or array.shape[-1] not in (2, 3) or array.dtype.kind not in "fiu":
        raise InputError(f"is {array.dtype} of shape {array.shape}. {_SHAPES}")
    if array.ndim == 3:
        return tidy(array[:, None])
    # In another order of axes, frames or coordinates would pass for people.
    if len(array) > max(2, array.shape[1]):
        raise InputError(f"has shape {array.shape}, with more people than frames. {_SHAPES}")
    if len(array) == 3 and array.shape[-1] == 2 and array.any() and not array[..., 1].any():
        raise InputError(f"has shape {array.shape}, and its people seem to come last. {_SHAPES}")
    return tidy(array.swapaxes(0, 1))


def _load_member(member: Member) -> NDArray[Any]:
    return load_array(member.read(), member.name.suffix)


def _loaders(request: Request) -> tuple[list[str] | None, list[Loader]]:
    """The clips' ids, or None where one array stacks them all, and a way to load each."""
    path = request.paths[0]
    if len(request.paths) > 1 or path.suffix.lower() not in (".npy", ".npz"):
        members = find_members(request.paths, (".npy", ".npz"))
        return [m.name.stem for m in members], [partial(_load_member, m) for m in members]
    with about(path):
        if path.suffix.lower() == ".npy":
            arrays = {"": read_npy(path)}
        else:
            arrays = read_npz(path, limits.SCORE_FILE_BYTES)
    if len(arrays) == 1:
        (stacked,) = arrays.values()
        return None, [partial(np.asarray, clip) for clip in np.atleast_1d(stacked)]
    return list(arrays), [partial(np.asarray, clip) for clip in arrays.values()]


def read(request: Request) -> Reading:
    if request.table is None or request.layout is None:
        raise InputError(
            "your own clips need a table of labels and a layout. Set table and layout under "
            f"[dataset] (--table, --layout). Built-in layouts: {', '.join(preset('layouts'))}."
        )
    ids, loaders = _loaders(request)
    table = read_label_file(request.table, count=len(loaders), ids=set(ids or ()))
    with about(request.table):
        if ids and table.ids:
            rows = checks.rows_for(ids, table.ids, request.paths[0])
        elif ids is None and len(table.labels) == len(loaders):
            rows, ids = np.arange(len(loaders)), table.ids or list(map(str, range(len(loaders))))
        else:
            raise InputError(
                f"has {len(table.labels)} rows that cannot be matched to {len(loaders)} clips. "
                "Give it one row for each clip, with the file's stem in a column named id."
            )
        names = request.class_names
        texts = sorted({str(label) for label in table.labels.tolist()}, key=natural_key)
        if names is None and not any(re.match(WHOLE_NUMBER, text) for text in texts):
            names = tuple({text.casefold(): text for text in texts}.values())
        count = len(names) if names else None
        labels = checks.class_indices(table.labels[rows], count, request.label_base, names)
        limits.enforce("classes", int(labels.max()) + 1, limits.CLASSES)
    columns = {name: grouping.take(rows).values for name, grouping in table.groups.items()}
    splits = {}
    if "split" in columns:
        columns["split"] = [side.lower() for side in columns["split"]]
        splits["given"] = Split.given_in("split")
    layout: Layout = request.layout

    def clips(ids: list[str]) -> Iterator[Clip | Skipped]:
        for row, (name, load) in enumerate(zip(ids, loaders, strict=True)):
            try:
                with reading("a clip"):
                    frames = as_frames(load())
                yield Clip(name, int(labels[row]), frames, {k: v[row] for k, v in columns.items()})
            except InputError as error:
                yield Skipped(file=name, reason=str(error))

    names = names or tuple(numbered_classes(int(labels.max()) + 1))
    description = Description(layout=layout, class_names=names, splits=splits)
    return Reading(description, len(loaders), clips(ids))
