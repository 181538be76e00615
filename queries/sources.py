"""Where a study's arrays come from. The analysis asks a source, and knows of no database."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from streamcut.data.protocol import Draws
from streamcut.data.store.records import Note, Timing
from streamcut.data.systems import Scores


@dataclass(frozen=True)
class TimingsByWork:
    """Those on a study's samples, by what they ran and then in their order of arrival."""

    by_work: dict[str, dict[str, Timing]] = field(default_factory=dict)
    first_networks: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class ScoreSource:
    """Scores in memory, with nothing stored beside them. A workspace's source adds the rest."""

    in_memory: Mapping[str, Scores] = field(default_factory=dict)
    origins: Mapping[str, dict[str, Any]] = field(default_factory=dict)  # by run

    def scores(self, stream: str) -> Scores:
        return self.in_memory[stream]

    def frozen_draws(self, clusters: int) -> Draws | None:
        """The protocol's draws, where they have been stored."""
        return None

    def revision(self) -> tuple[int, ...]:
        """Changes whenever the timings may have."""
        return ()

    def timings(self) -> TimingsByWork:
        return TimingsByWork()

    def trace(self, timing: str) -> pd.DataFrame:
        raise KeyError(timing)

    def provenance(self) -> dict[str, dict[str, Any]]:
        return dict(self.origins)

    def notes(self) -> list[Note]:
        return []

    def clips(self, key: str) -> Path | None:
        return None
