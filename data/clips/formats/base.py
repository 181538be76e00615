"""What a format's reader is given and what it returns."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from streamcut.data.clips.clip import Clip, DatasetDescription, Skipped
from streamcut.data.errors import InputError
from streamcut.data.ids import NTU, NUCLA, UAV_HUMAN, UTD_MHAD, Naming
from streamcut.data.layouts import Layout
from streamcut.data.recipes import TrackRule
from streamcut.data.study_file.columns import StatedColumns
from streamcut.data.study_file.dataset import ThirdChannel

_NAMED_LIKE = {
    NTU.pattern: "S001C001P001R001A001",
    NUCLA.pattern: "a01_s01_e00_v01",
    UAV_HUMAN.pattern: "P000S00G10B10H10UC022000LC021000A000R0_08241716",
    UTD_MHAD.pattern: "a1_s1_t1_skeleton",
}


@dataclass(frozen=True, kw_only=True)
class DatasetRequest:
    format: str
    paths: tuple[Path, ...]
    tracks: TrackRule = "longest"
    layout: Layout | None = None
    table: Path | None = None
    label_base: int | None = None
    class_names: tuple[str, ...] | None = None
    third_channel: ThirdChannel | None = None
    columns: StatedColumns = field(default_factory=StatedColumns)  # of the table

    @property
    def only_path(self) -> Path:
        if len(self.paths) != 1:
            raise InputError(f"the {self.format} format is one file. Give one path.")
        return self.paths[0]


class UnlabelledRequest(DatasetRequest):
    """For clips that are only played, so that your own need no table."""


@dataclass(frozen=True)
class DatasetReading:
    description: DatasetDescription
    count: int
    clips: Iterator[Clip | Skipped]


def name_fields(naming: Naming, stem: str) -> tuple[int, dict[str, str]]:
    """The action number and the groups in a file's name."""
    if not (match := re.fullmatch(naming.pattern, stem)):
        raise InputError(
            f"is not named like a clip of this format, such as {_NAMED_LIKE[naming.pattern]}."
        )
    groups = {name: str(int(value)) for name, value in match.groupdict().items()}
    return int(groups.pop("action")), groups
