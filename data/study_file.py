"""The study file. docs/study-file.md describes each key."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from data import limits
from data.errors import InputError, about, reading, unknown
from data.files import PRESETS
from data.layouts import Layout
from data.model import Model, Name
from data.protocol import Protocol
from data.recipes import (
    RECIPE_KEYS,
    Card,
    Form,
    NetworkName,
    Precision,
    Recipe,
    form_named,
    load_recipe,
)
from data.systems import Space, System

Seed = Annotated[int, Field(ge=0, lt=2**31)]
Levels = tuple[int | str, ...]


class SampleSettings(Model):
    labels: str | None = None
    label_base: Literal[0, 1] | None = None
    split: str | None = None  # of a pyskl annotation file
    groups: dict[Name, str] = {}  # regular expressions on the sample id
    class_names: str | tuple[str, ...] | None = None


class ClipShape(Model):
    """What a stream's network looks like, for timing it with random weights."""

    network: NetworkName
    recipe: str = "paper"
    form: Form | None = None
    frames: int = Field(default=64, ge=1, le=limits.FRAMES)
    layout: Layout = Field(default="ntu", validate_default=True)
    people: int = Field(default=2, ge=1, le=2)
    coordinates: int = Field(default=3, ge=2, le=3)

    def card(self, stream: str, classes: int) -> Card:
        recipe = load_recipe(self.network, self.recipe, {"frames": self.frames})
        return Card(
            architecture=recipe.architecture,
            preprocessing=recipe.preprocessing,
            form=self.form or form_named(stream),
            layout=self.layout,
            classes=classes,
            people=self.people,
            coordinates=self.coordinates,
        )


class Checkpoint(Model):
    """Weights that were trained elsewhere."""

    path: str
    network: NetworkName | None = None
    form: Form | None = None
    preprocessing: str | None = None
    layout: Layout | None = None


class SavedScores(Model):
    path: str
    space: Space | None = None
    allow_chance: bool = False
    timing: ClipShape | None = None
    checkpoint: Checkpoint | None = None

    @classmethod
    def expand(cls, value: Any) -> Any:
        return {"path": value} if isinstance(value, str) else value


class Split(Model):
    """Clips are divided by one group column. A side that is left out takes the rest."""

    by: str
    train: Levels | None = None
    test: Levels | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.train is None and self.test is None:
            raise ValueError("name the train levels, the test levels or both.")
        if both := set(map(str, self.train or ())) & set(map(str, self.test or ())):
            raise ValueError(f"{self.by} {min(both)} is in both train and test.")
        return self


class Folds(Model):
    """Each fold holds out some levels of a group column from the training clips."""

    by: str
    held_out: tuple[Annotated[Levels, Field(min_length=1)], ...] = Field(min_length=2)

    @model_validator(mode="after")
    def _check(self) -> Self:
        levels = [str(level) for fold in self.held_out for level in fold]
        if len(set(levels)) < len(levels):
            raise ValueError(f"a {self.by} is held out twice. Each clip needs exactly one fold.")
        return self


class Dataset(Model):
    format: str
    path: str | tuple[str, ...] = ()
    split: str | Split | None = None
    folds: Folds | None = None
    layout: Layout | None = None
    table: str | None = None  # labels and groups of your own clips
    duplicates: Literal["exclude", "keep"] = "exclude"

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.path,) if isinstance(self.path, str) else self.path


class Acfl(Model):
    mode: Literal["offline", "online"] = "offline"
    sources: tuple[str, ...] = Field(default=("joint", "bone", "hybrid"), min_length=1)
    mimic: tuple[Literal["features", "logits"], ...] = Field(
        default=("features", "logits"), min_length=1
    )


class Training(Model):
    network: NetworkName
    recipe: str
    streams: tuple[Form, ...] = Field(min_length=1)
    seeds: tuple[Seed, ...] = Field(default=(1,), min_length=1, max_length=100)
    precision: Precision = "float32"  # of inference
    acfl: Acfl | None = None
    overrides: dict[str, Any] = {}

    @classmethod
    def expand(cls, value: Any) -> Any:
        if not isinstance(value, Mapping):
            return value
        fields = dict(value)
        own = {*cls.model_fields, "seed"} - {"overrides"}
        if stray := fields.keys() - own - set(RECIPE_KEYS):
            raise ValueError(unknown("key", min(stray), [*own, *RECIPE_KEYS]))
        if "seed" in fields:
            if "seeds" in fields:
                raise ValueError("give seed or seeds, not both.")
            fields["seeds"] = [fields.pop("seed")]
        overrides = {key: fields.pop(key) for key in list(fields) if key not in own}
        return {**fields, "overrides": overrides}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(set(self.seeds)) < len(self.seeds) or len(set(self.streams)) < len(self.streams):
            raise ValueError("a seed or a stream is listed twice.")
        return self

    def load_recipe(self) -> Recipe:
        return load_recipe(self.network, self.recipe, self.overrides)


class StudyFile(Model):
    name: Name
    description: str = ""
    simulated: bool = False
    space: Space | None = None
    samples: SampleSettings = Field(default_factory=SampleSettings)
    scores: dict[Name, SavedScores] = {}
    dataset: Dataset | None = None
    training: Training | None = None
    variants: dict[Name, Training] = {}
    checkpoints: dict[Name, Checkpoint] = {}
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
            name: {**inherited, **own} if isinstance(own, Mapping) else own
            for name, own in value["variants"].items()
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
