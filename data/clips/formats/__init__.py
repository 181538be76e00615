"""The formats of clips, one a file."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from streamcut.data import limits
from streamcut.data.clips.clip import Frames
from streamcut.data.clips.expected import CONVERT, advising
from streamcut.data.clips.formats import (
    arrays,
    ctrgcn_npz,
    ntu,
    nucla,
    pyskl,
    simulated,
    uav_human,
    utd_mhad,
)
from streamcut.data.clips.formats.base import DatasetReading, DatasetRequest
from streamcut.data.clips.formats.skeleton_text import parse_skeleton
from streamcut.data.clips.sources import files_under
from streamcut.data.errors import InputError, about, reading, unknown
from streamcut.data.recipes import TrackRule
from streamcut.data.samples import natural_key

READERS: dict[str, Callable[[DatasetRequest], DatasetReading]] = {
    "utd-mhad": utd_mhad.read,
    "nucla": nucla.read,
    "ntu": ntu.read,
    "ntu60": ntu.read,
    "ntu120": ntu.read,
    "uav-human": uav_human.read,
    "pyskl": pyskl.read,
    "ctrgcn-npz": ctrgcn_npz.read,
    "arrays": arrays.read,
    "simulated": simulated.read,
}
WITH_RAW_BODIES = ("ntu", "ntu60", "ntu120", "uav-human")  # only these have tracks to choose from


def read_dataset(request: DatasetRequest) -> DatasetReading:
    if request.format not in READERS:
        raise InputError(f"{unknown('format', request.format, READERS)} {CONVERT}")
    if not request.paths and request.format != "simulated":
        raise InputError("the data set has no path. Set path under [dataset], or pass --data.")
    dataset = READERS[request.format](request)
    description = dataset.description
    if request.class_names and len(request.class_names) != len(description.class_names):
        raise InputError(
            f"samples.class_names has {len(request.class_names)} names for "
            f"{len(description.class_names)} classes. List each class once."
        )
    layout, names = request.layout, request.class_names
    description = description.replace(
        layout=layout or description.layout, class_names=names or description.class_names
    )
    return replace(dataset, description=description)


_ONE_CLIP: dict[str, Callable[[bytes, TrackRule], Frames]] = {
    ".skeleton": lambda content, rule: parse_skeleton(content, 25, rule),
    ".txt": lambda content, rule: parse_skeleton(content, 17, rule),
    ".mat": lambda content, _: utd_mhad.read_frames(content),
    ".json": lambda content, _: nucla.read_frames(content),
    ".npy": lambda content, _: arrays.as_frames(arrays.load_array(content, ".npy")),
    ".npz": lambda content, _: arrays.as_frames(arrays.load_array(content, ".npz")),
}


def find_clips(paths: Sequence[Path]) -> list[Path]:
    """A folder stands for the clip files in it, in natural order."""
    clip_files = []
    for path in paths:
        if not path.is_dir():
            clip_files.append(path)
            continue
        files = [f for f in files_under([path]) if not f.name.startswith(".")]
        if not (clips := [file for file in files if file.suffix.lower() in _ONE_CLIP]):
            raise InputError(
                f"{path}: holds no {', '.join(_ONE_CLIP)} file. Check the path. {CONVERT}"
            )
        clip_files += sorted(clips, key=lambda file: natural_key(str(file)))
    return clip_files


def read_clip(path: Path, rule: TrackRule) -> Frames:
    """One clip with all its people, of any format that keeps a clip in a file."""
    with about(path), reading("a clip"):
        limits.enforce("bytes", path.stat().st_size, limits.CLIP_BYTES)
        content = path.read_bytes()
        with advising():
            if path.suffix.lower() not in _ONE_CLIP:
                raise InputError(f"is not a known kind of clip: {', '.join(_ONE_CLIP)}.")
            return _ONE_CLIP[path.suffix.lower()](content, rule)
