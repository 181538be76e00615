"""What a format's reader is given and what it returns."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from data.clips.clip import Clip, Description, Skipped
from data.errors import InputError
from data.ids import Naming
from data.layouts import Layout
from data.recipes import TrackRule


@dataclass(frozen=True)
class Request:
    format: str
    paths: tuple[Path, ...]
    tracks: TrackRule = "longest"
    layout: Layout | None = None
    table: Path | None = None
    label_base: int | None = None
    class_names: tuple[str, ...] | None = None

    @property
    def only_path(self) -> Path:
        if len(self.paths) != 1:
            raise InputError(f"the {self.format} format is one file. Give one path.")
        return self.paths[0]


@dataclass(frozen=True)
class Reading:
    description: Description
    count: int
    clips: Iterator[Clip | Skipped]


def name_fields(naming: Naming, stem: str) -> tuple[int, dict[str, str]]:
    """The action number and the groups in a file's name."""
    if not (found := re.fullmatch(naming.pattern, stem)):
        raise InputError("is not named like a clip of this format.")
    groups = {name: str(int(value)) for name, value in found.groupdict().items()}
    return int(groups.pop("action")), groups
