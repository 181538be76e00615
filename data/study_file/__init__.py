"""The study file as a whole. docs/study-file.md describes each key."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from streamcut.data import limits
from streamcut.data.errors import InputError, about, reading, unknown
from streamcut.data.files import PRESETS
from streamcut.data.protocol import Protocol
from streamcut.data.recipes import Form
from streamcut.data.study_file.dataset import Dataset
from streamcut.data.study_file.scores import SampleSettings, SavedScores, ScoredCheckpoint
from streamcut.data.study_file.training import Training
from streamcut.data.systems import Space, System
from streamcut.data.validated import Name, Validated


class StudyFile(Validated):
    name: Name
    description: str = ""
    simulated: bool = False
    space: Space | None = None
    samples: SampleSettings = Field(default_factory=SampleSettings)
    scores: dict[Name, SavedScores] = {}
    dataset: Dataset | None = None
    training: Training | None = None
    variants: dict[Name, Training] = {}
    checkpoints: dict[Name, ScoredCheckpoint] = {}
    systems: dict[Name, System] = Field(min_length=1, max_length=200)
    protocol: Protocol | None = None

    @classmethod
    def expand(cls, value: Any) -> Any:
        """A variant starts from [training]."""
        if not isinstance(value, Mapping) or not isinstance(value.get("variants"), Mapping):
            return value
        base = value.get("training")
        if not isinstance(base, Mapping):
            raise ValueError("[variants] start from [training], which is missing. Add it.")
        inherited = {key: setting for key, setting in base.items() if key != "acfl"}
        variants = {
            name: {**inherited, **variant} if isinstance(variant, Mapping) else variant
            for name, variant in value["variants"].items()
        }
        return {**value, "variants": variants}

    @model_validator(mode="after")
    def _check(self) -> Self:
        made_here = bool(self.training or self.checkpoints)
        if not (made_here or self.scores):
            raise ValueError("there are no streams. Add [scores], [training] or [checkpoints].")
        if made_here and self.scores:
            raise ValueError("[scores] cannot be mixed with [training] or [checkpoints].")
        if made_here and not self.dataset:
            raise ValueError("[training] and [checkpoints] need a [dataset]. Add it.")
        if self.training and any(v.seeds != self.training.seeds for v in self.variants.values()):
            raise ValueError("variants share the seeds of [training]. Set them there.")
        streams = [*self.scores, *self.checkpoints, *self.trained_streams()]
        if len(set(streams)) < len(streams):
            raise ValueError("a checkpoint has the name of a trained stream. Rename it.")
        if len(streams) > limits.STREAMS:
            raise ValueError(f"{len(streams)} streams is past the limit of {limits.STREAMS}.")
        for name, system in self.systems.items():
            if stray := system.weights.keys() - set(streams):
                raise ValueError(f"systems.{name}: {unknown('stream', min(stray), streams)}")
        for name in self.protocol.systems if self.protocol else ():
            if name not in self.systems:
                raise ValueError(f"protocol: {unknown('system', name, self.systems)}")
        return self

    def trained_streams(self) -> dict[str, tuple[Training, Form]]:
        """`joint` for the streams of [training], and `NAME.joint` for those of a variant."""
        tables = {"": self.training} if self.training else {}
        tables |= {f"{name}.": variant for name, variant in self.variants.items()}
        return {
            prefix + form: (training, form)
            for prefix, training in tables.items()
            for form in training.streams
        }


def bundled_studies() -> dict[str, Path]:
    return {path.stem: path for path in sorted((PRESETS / "studies").glob("*.toml"))}


def read_study_text(path: Path) -> str:
    with about(path), reading("UTF-8 text"):
        limits.enforce("bytes", path.stat().st_size, limits.STUDY_BYTES)
        return path.read_text(encoding="utf-8-sig")


def parse_study(text: str) -> StudyFile:
    with reading("TOML"):
        table = tomllib.loads(text)
    study = StudyFile.parse(table)
    for name, (training, _) in study.trained_streams().items():
        with about(f"the recipe of {name}"):
            training.load_recipe()
    if study.dataset and study.samples.labels:
        raise InputError("[samples] labels is for saved scores. For clips, use [dataset] table.")
    return study
