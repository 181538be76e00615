"""Units of work. Each is independent of the others in its wave, and writes only files."""

from dataclasses import dataclass
from pathlib import Path

from streamcut.data.protocol import EngineName
from streamcut.data.recipes import ModelCard, Precision, Recipe
from streamcut.data.study_file.training import Acfl


@dataclass(frozen=True)
class Target:
    weights: str
    card: ModelCard
    seed: int


@dataclass(frozen=True)
class Source:
    """A frozen network that off-line ACFL mimics."""

    weights: str
    card: ModelCard
    clips: Path


@dataclass(frozen=True, eq=False)
class TrainingJob:
    targets: tuple[Target, ...]  # several only in on-line ACFL
    recipe: Recipe
    clips: Path
    ids: list[str]
    data_digest: str
    acfl: Acfl | None = None
    sources: tuple[Source, ...] = ()

    @property
    def steps_per_epoch(self) -> int:
        settings = self.recipe.optimisation
        return len(self.ids) * settings.passes // settings.batch_size


@dataclass(frozen=True, eq=False)
class ScoringJob:
    run: str
    weights: str
    card: ModelCard
    clips: Path
    ids: list[str]
    sample_set: str
    data_digest: str
    precision: Precision


@dataclass(frozen=True, eq=False)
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
