"""Your own clips: NumPy arrays, with a table of labels and groups."""

import io
import os
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamcut.data import limits
from streamcut.data.arrays import read_npy, read_npz
from streamcut.data.clips.clip import Clip, DatasetDescription, Frames, Skipped, tidy
from streamcut.data.clips.expected import expecting
from streamcut.data.clips.formats.base import DatasetReading, DatasetRequest, UnlabelledRequest
from streamcut.data.clips.sources import Member, find_members
from streamcut.data.errors import InputError, about, reading
from streamcut.data.files import preset
from streamcut.data.imports.clip_tables import ClipTable, read_clip_table
from streamcut.data.layouts import Layout
from streamcut.data.samples import Samples
from streamcut.data.study_file.dataset import Split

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


def _is_one_file(request: DatasetRequest) -> bool:
    return len(request.paths) == 1 and request.paths[0].suffix.lower() in (".npy", ".npz")


def _loaders(request: DatasetRequest) -> list[Loader]:
    if not _is_one_file(request):
        return [partial(_load_member, m) for m in find_members(request.paths, (".npy", ".npz"))]
    with about(path := request.paths[0]):
        if path.suffix.lower() == ".npy":
            arrays = [read_npy(path)]
        else:
            arrays = list(read_npz(path, limits.SCORE_FILE_BYTES).values())
    clips = np.atleast_1d(arrays[0]) if len(arrays) == 1 else arrays
    return [partial(np.asarray, clip) for clip in clips]


def _clip_ids(request: DatasetRequest) -> list[str] | None:
    """None where one array stacks all the clips."""
    if not _is_one_file(request):
        return [member.name.stem for member in find_members(request.paths, (".npy", ".npz"))]
    if request.paths[0].suffix.lower() == ".npy":
        return None
    with zipfile.ZipFile(request.paths[0]) as archive:
        names = [name.removesuffix(".npy") for name in archive.namelist()]
    return names if len(names) > 1 else None


def _places(request: DatasetRequest) -> tuple[str, list[str]]:
    """The folder that all the clips are in, and each one's path from there."""
    if _is_one_file(request):
        return request.paths[0].stem, _clip_ids(request) or []
    places = [member.place for member in find_members(request.paths, (".npy", ".npz"))]
    folders = {place.parent.parts for place in places}
    shared = os.path.commonprefix(list(folders))  # noqa: RUF071
    names = ["/".join([*place.parts[len(shared) : -1], place.stem]) for place in places]
    return "/".join(shared), names


def shared_folder(request: DatasetRequest) -> str:
    return _places(request)[0]


def is_stacked(request: DatasetRequest) -> bool:
    return request.format == "arrays" and _clip_ids(request) is None


def read_table(request: DatasetRequest, clips: int) -> ClipTable:
    assert request.table is not None
    return read_clip_table(
        request.table,
        _clip_ids(request) or clips,
        request.paths[0],
        stated=request.columns,
        class_names=request.class_names,
        label_base=request.label_base,
    )


def read(request: DatasetRequest) -> DatasetReading:
    layouts = f"Built-in layouts: {', '.join(preset('layouts'))}."
    is_unlabelled = isinstance(request, UnlabelledRequest)
    if is_unlabelled and request.layout is None:
        raise InputError(f"your own clips need a layout. Set it under [dataset]. {layouts}")
    if (request.table is None and not is_unlabelled) or request.layout is None:
        raise InputError(
            "your own clips need a table of labels and a layout. Set table and layout under "
            f"[dataset] (--table, --layout). {layouts}"
        )
    loaders = _loaders(request)
    class_names: tuple[str, ...]
    if is_unlabelled:
        # No label shows that run/7 is another clip than walk/7, so its folder stays in its name.
        ids = _places(request)[1] or [str(row) for row in range(len(loaders))]
        samples, class_names = Samples(ids, np.zeros(len(ids), np.int64)), ("unlabelled",)
    else:
        table = read_table(request, len(loaders))
        samples, class_names = table.samples, table.class_names
    ids, labels = samples.ids, samples.labels
    columns = {name: grouping.values for name, grouping in samples.groups.items()}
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

    description = DatasetDescription(layout=layout, class_names=class_names, splits=splits)
    return DatasetReading(description, len(loaders), clips(ids))
