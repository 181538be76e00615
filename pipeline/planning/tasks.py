"""Units of work. Each is independent of the others in its wave, and writes only files."""

from dataclasses import dataclass
from pathlib import Path

from streamcut.data.cards import ClipCard
from streamcut.data.protocol import EngineName
from streamcut.data.recipes import ModelCard, Precision, Recipe
from streamcut.data.study_file.training import Acfl


@dataclass(frozen=True)
class NetworkToTrain:
    checkpoint: str  # the key that it will be kept under
    card: ModelCard
    seed: int


@dataclass(frozen=True)
class FrozenSource:
    """A frozen network that off-line ACFL mimics."""

    checkpoint: str
    card: ModelCard
    clips: Path


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainingJob:
    targets: tuple[NetworkToTrain, ...]  # several only in on-line ACFL
    recipe: Recipe
    clips: Path
    ids: list[str]
    data_digest: str
    acfl: Acfl | None = None
    sources: tuple[FrozenSource, ...] = ()

    @property
    def steps_per_epoch(self) -> int:
        settings = self.recipe.optimisation
        return len(self.ids) * settings.passes // settings.batch_size


@dataclass(frozen=True, eq=False, kw_only=True)
class ScoringJob:
    run: str
    checkpoint: str
    card: ClipCard
    clips: Path
    ids: list[str]
    sample_set: str
    data_digest: str
    precision: Precision


@dataclass(frozen=True, eq=False, kw_only=True)
class Task:
    key: str
    name: str
    wave: int  # its sources are all in earlier waves
    training: TrainingJob | None
    scoring: list[ScoringJob]


@dataclass(frozen=True)
class Resources:
    device: str = "auto"
    threads: int = 1
    engine: EngineName = "fast"
