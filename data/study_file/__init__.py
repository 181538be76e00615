"""The study file as a whole. docs/study-file.md describes each key."""

import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from streamcut.data import limits
from streamcut.data.claims import Claims
from streamcut.data.costs import DEFAULT_UNIT, Costs, Unit
from streamcut.data.errors import InputError, about, reading, unknown
from streamcut.data.files import PRESETS
from streamcut.data.protocol import Protocol
from streamcut.data.recipes import Form
from streamcut.data.store.records import Stream, Study
from streamcut.data.study_file.dataset import Dataset
from streamcut.data.study_file.scores import SampleSettings, SavedScores, ScoredCheckpoint
from streamcut.data.study_file.stored import StoredScores
from streamcut.data.study_file.training import Training
from streamcut.data.systems import Space, System, with_space
from streamcut.data.validated import Name, Validated


class StudyFile(Validated):
    name: Name
    description: str = ""
    simulated: bool = False
    space: Space | None = None
    cost_unit: Unit | None = None
    samples: SampleSettings = Field(default_factory=SampleSettings)
    scores: dict[Name, SavedScores] = {}
    stored: StoredScores | None = None
    dataset: Dataset | None = None
    training: Training | None = None
    variants: dict[Name, Training] = {}
    checkpoints: dict[Name, ScoredCheckpoint] = {}
    systems: dict[Name, System] = Field(min_length=1, max_length=200)
    protocol: Protocol | None = None
    claims: Claims = {}

    @classmethod
    def expand(cls, value: Any) -> Any:
        """A variant starts from [training], and a stream that is judged alone is a system."""
        if not isinstance(value, Mapping):
            return value
        value = _with_lone_streams(value)
        if not isinstance(value.get("variants"), Mapping):
            return value
        base = value.get("training")
        if not isinstance(base, Mapping):
            raise ValueError("[variants] start from [training], which is missing. Add it.")
        inherited = {key: setting for key, setting in base.items() if key not in ("acfl", "cost")}
        variants = {
            name: {**inherited, **variant} if isinstance(variant, Mapping) else variant
            for name, variant in value["variants"].items()
        }
        return {**value, "variants": variants}

    @model_validator(mode="after")
    def _check(self) -> Self:
        made_here = bool(self.training or self.checkpoints)
        if self.stored and (
            made_here or self.scores or self.dataset or self.samples.model_fields_set
        ):
            raise ValueError("[stored] brings its own samples and streams. Remove the others.")
        if not (made_here or self.scores or self.stored):
            raise ValueError("there are no streams. Add [scores], [training] or [checkpoints].")
        if made_here and self.scores:
            raise ValueError("[scores] cannot be mixed with [training] or [checkpoints].")
        dividing = {"split", "folds", "duplicates"} if self.scores else set()
        if self.dataset and (unused := dividing & self.dataset.model_fields_set):
            raise ValueError(
                f"dataset.{min(unused)} is for training. Saved scores say which samples are "
                "judged, so remove it."
            )
        if made_here and not self.dataset:
            raise ValueError("[training] and [checkpoints] need a [dataset]. Add it.")
        if self.training and any(v.seeds != self.training.seeds for v in self.variants.values()):
            raise ValueError("variants share the seeds of [training]. Set them there.")
        streams = [*self.scores, *self.checkpoints, *self.trained_streams()]
        if len(set(streams)) < len(streams):
            raise ValueError("a checkpoint has the name of a trained stream. Rename it.")
        if len(streams) > limits.STREAMS:
            raise ValueError(f"{len(streams)} streams is past the limit of {limits.STREAMS}.")
        if not self.stored:  # whose streams are not known yet
            self._check_systems(streams)
        if self.cost_unit and not (self._costs_by_stream() or self.stored):
            raise ValueError("there is a cost unit, but no stream has a cost. Give each one.")
        self._check_protocol()
        self._check_validation()
        return self

    def _check_systems(self, streams: Collection[str]) -> None:
        for name, system in self.systems.items():
            if stray := system.named_streams - set(streams):
                raise InputError(f"systems.{name}: {unknown('stream', min(stray), streams)}")

    def _check_protocol(self) -> None:
        if (protocol := self.protocol) is None:
            return
        answer = protocol.candidate if protocol.search else None
        if answer in self.systems:
            raise ValueError(
                f"protocol: a search finds its own candidate, but {answer} is one of [systems]. "
                "Remove candidate, or search."
            )
        for name in (protocol.reference, *(n for n in protocol.systems[1:] if n != answer)):
            if name not in self.systems:
                raise ValueError(f"protocol: {unknown('system', name, self.systems)}")

    def _check_validation(self) -> None:
        without = [name for name, saved in self.scores.items() if saved.validation is None]
        if len(without) == len(self.scores):
            if self.samples.validation_labels or self.samples.validation_split:
                raise ValueError("there are validation labels, but no validation scores. Add them.")
        elif without:
            raise ValueError(f"{without[0]} has no validation scores. Give them to all or none.")
        elif not (self.protocol and self.protocol.search):
            raise ValueError("only a search uses validation scores. Search, or remove them.")

    def _costs_by_stream(self) -> dict[str, float]:
        costs = {name: entry.cost for name, entry in (self.scores | self.checkpoints).items()}
        costs |= {name: t.cost_of(form) for name, (t, form) in self.trained_streams().items()}
        stated = {name: cost for name, cost in costs.items() if cost is not None}
        return self.stored.costs if self.stored else stated

    def describe(
        self,
        protocol: Protocol | None,
        streams: Mapping[str, Stream],
        usual_costs: Costs | None = None,
        **made: Any,
    ) -> Study:
        """The study's record, from the streams and all else that was `made` for this file."""
        self._check_systems(streams)
        spaces, costs = {name: stream.space for name, stream in streams.items()}, usual_costs
        if by_stream := self._costs_by_stream():
            costs = Costs(
                basis="declared", unit=costs.unit if costs else DEFAULT_UNIT, by_stream=by_stream
            )
        stated = {
            "name": self.name,
            "description": self.description,
            "simulated": self.simulated or made.get("simulated", False),
            "streams": streams,
            "systems": {n: with_space(s, spaces, self.space) for n, s in self.systems.items()},
            "protocol": protocol,
            "claims": self.claims,
            "costs": costs and costs.replace(unit=self.cost_unit or costs.unit),
        }
        return Study.parse(made | stated)

    def trained_streams(self) -> dict[str, tuple[Training, Form]]:
        """`joint` for the streams of [training], and `NAME.joint` for those of a variant."""
        tables = {"": self.training} if self.training else {}
        tables |= {f"{name}.": variant for name, variant in self.variants.items()}
        return {
            prefix + form: (training, form)
            for prefix, training in tables.items()
            for form in training.streams
        }


def _with_lone_streams(file: Mapping[str, Any]) -> Mapping[str, Any]:
    tables = [file.get(key, {}) for key in ("protocol", "systems", "scores", "checkpoints")]
    if not all(isinstance(table, Mapping) for table in tables):
        return file
    protocol, systems, scores, checkpoints = tables
    roles = ("reference",) if protocol.get("search") else ("reference", "candidate")
    named = [str(protocol.get(role)) for role in roles]
    lone = {n: {n: 1} for n in named if n in (*scores, *checkpoints) and n not in systems}
    return {**file, "systems": {**systems, **lone}} if lone else file


def bundled_studies() -> dict[str, Path]:
    return {path.stem: path for path in sorted((PRESETS / "studies").glob("*.toml"))}


def read_study_text(path: Path) -> str:
    with about(path), reading("UTF-8 text"):
        limits.enforce("bytes", path.stat().st_size, limits.STUDY_BYTES)
        return path.read_text(encoding="utf-8-sig")


def study_table(text: str) -> dict[str, Any]:
    """A claim keeps its digits as they were typed, also without quotes."""
    table = tomllib.loads(text)
    if "claims" in table:
        table["claims"] = tomllib.loads(text, parse_float=str)["claims"]
    return table


def parse_study(text: str) -> StudyFile:
    with reading("TOML"):
        table = study_table(text)
    study = StudyFile.parse(table)
    for name, (training, _) in study.trained_streams().items():
        with about(f"the recipe of {name}"):
            training.load_recipe()
    if study.dataset and study.samples.labels and not study.scores:
        raise InputError("[samples] labels is for saved scores. For clips, use [dataset] table.")
    return study
