"""Writes the study that `streamcut compare` and the upload page run."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from streamcut.data.errors import InputError, unknown
from streamcut.data.protocol import DEFAULT_ENDPOINTS
from streamcut.data.systems import System

PAPER_WEIGHTS = {"joint": 0.3, "bone": 0.3, "joint_motion": 0.2, "bone_motion": 0.2}


@dataclass(frozen=True)
class Removal:
    """All streams against all but `drop`."""

    files: Mapping[str, Path]
    drop: Sequence[str]
    name: str
    samples: Mapping[str, Any]  # the [samples] table
    weights: Sequence[float] | None = None
    cluster: str | None = None
    margin_pp: float | None = None
    space: str | None = None
    allow_chance: Sequence[str] = ()

    def study_table(self) -> dict[str, Any]:
        for stream in (*self.drop, *self.allow_chance):
            if stream not in self.files:
                raise InputError(unknown("stream", stream, self.files))
        reference = System.parse({"weights": self._weights()})
        if idle := [stream for stream in self.drop if stream not in reference.streams]:
            raise InputError(f"{idle[0]} has weight 0, so there is nothing to drop. Give it one.")
        kept = [stream for stream in reference.streams if stream not in self.drop]
        if not kept or not self.drop:
            raise InputError("drop at least one stream, and keep at least one.")
        candidate = f"without_{'_'.join(self.drop)}"[:100]
        margin = {} if self.margin_pp is None else {"margin_pp": -abs(self.margin_pp)}
        protocol = {"reference": "all_streams", "candidate": candidate, "cluster": self.cluster}
        table = {
            "name": self.name,
            "space": self.space,
            "samples": _stated(self.samples) or None,
            "scores": {
                stream: {"path": str(path), "allow_chance": True}
                if stream in self.allow_chance
                else str(path)
                for stream, path in self.files.items()
            },
            "systems": {
                "all_streams": reference.weights,
                candidate: reference.keeping(kept).weights,
            },
            "protocol": _stated(protocol) | {"endpoints": [e | margin for e in DEFAULT_ENDPOINTS]},
        }
        return _stated(table)

    def _weights(self) -> dict[str, float]:
        if self.weights is not None:
            if len(self.weights) != len(self.files):
                raise InputError(f"give {len(self.files)} weights, one for each file, in order.")
            return dict(zip(self.files, self.weights, strict=True))
        if self.files.keys() == PAPER_WEIGHTS.keys():
            return PAPER_WEIGHTS
        return dict.fromkeys(self.files, 1 / len(self.files))


def as_name(text: str) -> str:
    """The nearest valid name for a stream or a study."""
    return re.sub(r"[^\w.+-]+", "_", text).lstrip(".+-")[:100] or "_"


def stream_name(file: str) -> str:
    """Of `joint.csv.gz` as of `joint.csv`."""
    return as_name(Path(re.sub(r"(?i)\.gz$", "", file)).stem)


def named_files(entries: Sequence[str]) -> dict[str, Path]:
    """Each entry is a file, whose stem names its stream, or NAME=FILE."""
    named: dict[str, Path] = {}
    for entry in entries:
        name, _, file = entry.partition("=")
        if not file or Path(entry).exists():
            name, file = stream_name(entry), entry
        if name in named:
            raise InputError(f"two streams would be named {name!r}. Name them, as in NAME={file}.")
        named[name] = Path(file).resolve()
    return named


def _stated(table: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if value is not None and value != {}}
