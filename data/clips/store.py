"""The clip store: all coordinates end to end in one memory-mapped file, and an index."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from streamcut.data import limits
from streamcut.data.clips.channels import looks_like_confidence, require_settled, without_unseen
from streamcut.data.clips.clip import Clip, DatasetDescription, Frames, Skipped
from streamcut.data.clips.expected import CONVERT
from streamcut.data.clips.formats import WITH_RAW_BODIES, read_dataset
from streamcut.data.clips.formats.arrays import read_table
from streamcut.data.clips.formats.base import DatasetRequest
from streamcut.data.clips.people import is_crowded, may_be_coordinates, two_most_present
from streamcut.data.clips.sources import files_under
from streamcut.data.errors import InputError, about, reading
from streamcut.data.files import PARTIAL, delete, digest, staged, write_whole
from streamcut.data.imports.roles import FileReading
from streamcut.data.recipes import channel_names
from streamcut.data.samples import Grouping, Samples
from streamcut.data.systems import Integers
from streamcut.data.validated import Validated

Progress = Callable[[float], None]
_GROUP = "group:"
_READER_VERSION = 4  # raise it when a reader's output changes, so that sources are read again


class ClipsSummary(Validated):
    description: DatasetDescription
    coordinates: int
    skipped: tuple[Skipped, ...]
    confidence: bool = False
    crowded: tuple[str, ...] = ()  # the clips that had more than two people

    @property
    def channels(self) -> tuple[str, ...]:
        return channel_names(self.coordinates, self.confidence)


@dataclass(frozen=True, eq=False)
class ClipIndex:
    """All about a data set but its coordinates."""

    summary: ClipsSummary
    table: pa.Table  # id, label, frames, people, digest, and a column for each group

    @cached_property
    def samples(self) -> Samples:
        groups = {
            name.removeprefix(_GROUP): Grouping.of(self.table[name].combine_chunks().fill_null(""))
            for name in self.table.column_names
            if name.startswith(_GROUP)
        }
        return Samples(self.table["id"].to_pylist(), self.table["label"].to_numpy(), groups)

    @cached_property
    def digests(self) -> list[str]:
        return self.table["digest"].to_pylist()  # type: ignore[no-any-return]

    @cached_property
    def lengths(self) -> Integers:
        return np.asarray(self.table["frames"])

    @cached_property
    def people(self) -> Integers:
        return np.asarray(self.table["people"])


def index_clips(
    request: DatasetRequest, progress: Progress, sink: IO[bytes] | None = None
) -> ClipIndex:
    """Read every clip once, writing its coordinates to `sink`."""
    dataset = read_dataset(request)
    layout, classes = dataset.description.layout, len(dataset.description.class_names)
    limits.enforce("classes", classes, limits.CLASSES)
    rows: dict[str, dict[str, object]] = {}
    skipped: list[Skipped] = []
    crowded: list[str] = []
    shape: tuple[int, ...] = ()
    confidence = request.third_channel == "confidence"
    like_confidence, like_coordinates = [], []
    for done, clip in enumerate(dataset.clips, start=1):
        progress(done / dataset.count)
        if isinstance(clip, Skipped):
            skipped.append(clip)
            continue
        shape = shape or (layout.joints, clip.frames.shape[-1])
        _check_fit(clip, shape, layout.name, classes)
        like_confidence.append(looks_like_confidence(clip.frames))
        like_coordinates.append(may_be_coordinates(clip.frames))
        try:
            everyone = without_unseen(clip.frames) if confidence and shape[1] == 3 else clip.frames
        except InputError as error:
            skipped.append(Skipped(file=clip.id, reason=str(error)))
            continue
        frames = two_most_present(everyone)
        content = digest(frames)
        if clip.id in rows:
            if rows[clip.id]["digest"] != content:
                raise InputError(f"two different clips are named {clip.id}. Rename or remove one.")
            skipped.append(Skipped(file=clip.id, reason="is there twice; one copy is used."))
            continue
        crowded += [clip.id] * is_crowded(everyone)
        length, people = frames.shape[:2]
        rows[clip.id] = {"id": clip.id, "label": clip.label, "frames": length, "people": people}
        rows[clip.id] |= {"digest": content} | {_GROUP + k: v for k, v in clip.groups.items()}
        if sink:
            sink.write(frames.data)
    with about(request.paths[0] if request.paths else request.format):
        if not rows:
            first = f" {skipped[0].file} {skipped[0].reason}" if skipped else ""
            raise InputError(f"no clip could be read as {request.format}.{first} {CONVERT}")
        _check_channels(request, shape[1], like_confidence, like_coordinates)
    summary = ClipsSummary(
        description=dataset.description,
        coordinates=shape[1] - confidence,
        skipped=tuple(skipped),
        confidence=confidence,
        crowded=tuple(crowded),
    )
    return ClipIndex(summary, pa.Table.from_pylist(list(rows.values())))


def _check_channels(
    request: DatasetRequest,
    channels: int,
    like_confidence: list[bool],
    like_coordinates: list[bool],
) -> None:
    """By all the clips together, since a single one can look like anything."""
    if all(like_coordinates):
        raise InputError(
            "every clip has three people who come and go together, so the axes seem to be "
            "(coordinates, frames, joints, people). Save (people, frames, joints, coordinates), "
            "or keep two of the three yourself."
        )
    most = 2 * sum(like_confidence) > len(like_confidence)
    require_settled(request.third_channel, channels, like_confidence=most)


def _check_fit(clip: Clip, shape: tuple[int, ...], layout: str, classes: int) -> None:
    if clip.frames.shape[2:] != shape or shape[1] not in (2, 3):
        raise InputError(
            f"{clip.id} has {clip.frames.shape[2]} joints of {clip.frames.shape[-1]} coordinates, "
            f"but the layout {layout!r} has {shape[0]} joints, and all clips need the same 2 or 3 "
            "coordinates. Choose the layout that fits, or write your own under [dataset.layout]."
        )
    if not 0 <= clip.label < classes:
        raise InputError(f"{clip.id} has label {clip.label}, outside 0-{classes - 1}. Remove it.")


class ClipStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with about(folder), reading("a clip store (`streamcut run` makes a damaged one again)"):
            summary = ClipsSummary.model_validate_json((folder / "summary.json").read_bytes())
            self.index = ClipIndex(summary, pq.ParquetFile(folder / "index.parquet").read())
            self.layout = summary.description.layout
            sizes = self.index.lengths * self.index.people * self.layout.joints
            self._ends = np.cumsum(sizes * len(summary.channels))
            self.remap()

    def remap(self) -> None:
        """Open the file's mapping anew."""
        mapped = np.memmap(self.folder / "frames.f32", np.float32, "r", shape=int(self._ends[-1]))
        self._values = np.asarray(mapped)

    def __getitem__(self, row: int) -> Frames:
        """A view: only the frames that are then indexed get read."""
        values = self._values[self._ends[row - 1] if row else 0 : self._ends[row]]
        return values.reshape(
            self.index.lengths[row], self.index.people[row], self.layout.joints, -1
        )

    def __reduce__(self) -> tuple[type["ClipStore"], tuple[Path]]:
        return ClipStore, (self.folder,)

    @cached_property
    def row_of(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.index.samples.ids)}


def table_reading(request: DatasetRequest, index: ClipIndex) -> FileReading | None:
    """What the columns of the request's table were taken for."""
    if request.format != "arrays":
        return None
    return read_table(request, len(index.samples) + len(index.summary.skipped)).reading


def _if_whole(folder: Path) -> ClipStore | None:
    try:
        return ClipStore(folder)
    except InputError:
        return None


def stored_clips(request: DatasetRequest, root: Path, progress: Progress) -> ClipStore:
    """The store of a data set. Its files are read again only if they changed or it is damaged."""
    if request.format not in WITH_RAW_BODIES:
        request = replace(request, tracks="longest")
    files = files_under([*request.paths, *filter(None, [request.table])])
    stats = ((str(file), file.stat()) for file in files)
    stamps = [(name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for name, stat in stats]
    pointer = root / f"{digest(_READER_VERSION, repr(request), stamps)}.source"
    if pointer.exists() and (known := _if_whole(root / pointer.read_text())):
        return known
    root.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=PARTIAL, dir=root) as scratch:
        with Path(scratch, "frames.f32").open("wb") as sink:
            index = index_clips(request, progress, sink)
        folder = root / digest(index.summary, index.table.to_pydict())
        if not _if_whole(folder):
            delete(folder)
            with staged(folder) as partial:
                partial.mkdir()
                Path(scratch, "frames.f32").rename(partial / "frames.f32")
                pq.write_table(index.table, partial / "index.parquet")
                (partial / "summary.json").write_text(index.summary.model_dump_json(), "utf-8")
    write_whole(pointer, folder.name)
    return ClipStore(folder)
