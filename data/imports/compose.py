"""The options of a comparison, and the study that they stand for."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import Field

from streamcut.data.errors import InputError, unknown
from streamcut.data.protocol import DEFAULT_ENDPOINTS
from streamcut.data.study_file.scores import SampleSettings
from streamcut.data.systems import Space, System
from streamcut.data.validated import Name, Validated

PAPER_WEIGHTS = {"joint": 0.3, "bone": 0.3, "joint_motion": 0.2, "bone_motion": 0.2}


class CompareOptions(Validated):
    """All streams against all but `drop`."""

    name: Name
    files: dict[Name, str]  # by stream; empty for one that is held in memory
    drop: tuple[str, ...]
    samples: SampleSettings = Field(default_factory=SampleSettings)
    weights: dict[str, float] | tuple[float, ...] | None = None
    cluster: str | None = None
    margin: float | None = Field(default=None, gt=-100, lt=100)  # in pp, with either sign
    space: Space | None = None
    allow_chance: tuple[str, ...] = ()
    simulated: bool = False

    def study_table(self) -> dict[str, Any]:
        """As a study file has it."""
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
        margin = {} if self.margin is None else {"margin_pp": -abs(self.margin)}
        protocol = {"reference": "all_streams", "candidate": candidate, "cluster": self.cluster}
        table = {
            "name": self.name,
            "simulated": self.simulated or None,
            "space": self.space,
            "samples": self.samples.model_dump(mode="json", exclude_defaults=True),
            "scores": {
                stream: {"path": path, "allow_chance": True}
                if stream in self.allow_chance
                else path
                for stream, path in self.files.items()
            },
            "systems": {
                "all_streams": reference.weights,
                candidate: reference.keeping(kept).weights,
            },
            "protocol": _stated(protocol) | {"endpoints": [e | margin for e in DEFAULT_ENDPOINTS]},
        }
        return _stated(table)

    def _weights(self) -> Mapping[str, float]:
        if isinstance(self.weights, dict):
            if self.weights.keys() != self.files.keys():
                raise InputError(f"give a weight for each of {', '.join(self.files)}, and no more.")
            return {stream: self.weights[stream] for stream in self.files}
        if self.weights is not None:
            if len(self.weights) != len(self.files):
                raise InputError(f"give {len(self.files)} weights, one for each stream, in order.")
            return dict(zip(self.files, self.weights, strict=True))
        if self.files.keys() == PAPER_WEIGHTS.keys():
            return PAPER_WEIGHTS
        return dict.fromkeys(self.files, 1 / len(self.files))


def default_name(files: Mapping[str, str], drop: Sequence[str]) -> str:
    """After the first file's folder."""
    folder = Path(next(iter(files.values()))).parent.name or "scores"
    return as_name(f"{folder}-without-{'-'.join(drop)}")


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
