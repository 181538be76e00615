"""A study's arrays and records, read from its workspace when they are asked for."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from streamcut.data.protocol import Draws
from streamcut.data.samples import Samples
from streamcut.data.store.records import Note, Study
from streamcut.data.store.workspace import Workspace
from streamcut.data.systems import Scores
from streamcut.queries import catalogue
from streamcut.queries.evidence import Evidence
from streamcut.queries.sources import ScoreSource, TimingsByWork


@dataclass(frozen=True, eq=False, kw_only=True)
class StoredSource(ScoreSource):
    workspace: Workspace
    study: Study

    def scores(self, stream: str) -> Scores:
        if stream in self.in_memory:
            return self.in_memory[stream]
        return catalogue.load_scores(self.workspace, self.study, stream)

    def frozen_draws(self, clusters: int) -> Draws | None:
        return catalogue.load_draws(self.workspace, self.study, clusters)

    def revision(self) -> tuple[int, ...]:
        return self.workspace.revision

    def timings(self) -> TimingsByWork:
        return catalogue.load_timings(self.workspace, self.study)

    def trace(self, timing: str) -> pd.DataFrame:
        return catalogue.load_trace(self.workspace, timing)

    def provenance(self) -> dict[str, dict[str, Any]]:
        return catalogue.load_provenance(self.workspace, self.study)

    def notes(self) -> list[Note]:
        return catalogue.load_notes(self.workspace, self.study.name)

    def clips(self, key: str) -> Path | None:
        return folder if (folder := self.workspace.clips / key).is_dir() else None


def stored_evidence(
    workspace: Workspace,
    study: Study,
    samples: Samples | None = None,
    scores: Mapping[str, Scores] | None = None,
) -> Evidence:
    """Pass `samples` and `scores` where they are in memory already."""
    source = StoredSource(scores or {}, workspace=workspace, study=study)
    return Evidence(study, samples or catalogue.load_samples(workspace, study), source)
