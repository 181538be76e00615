"""A study's arrays and records, taken from a bundle in memory."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from streamcut.data.files import digest
from streamcut.data.protocol import Draws
from streamcut.data.store.bundle import Bundle
from streamcut.data.store.records import Note, Timing
from streamcut.queries.evidence import Evidence
from streamcut.queries.sources import ScoreSource, TimingsByWork


@dataclass(frozen=True, eq=False, kw_only=True)
class BundledSource(ScoreSource):
    bundle: Bundle
    first_networks: dict[str, str]

    def frozen_draws(self, clusters: int) -> Draws | None:
        return self.bundle.draws

    def timings(self) -> TimingsByWork:
        study = self.bundle.contents.study
        by_work: dict[str, dict[str, Timing]] = {}
        for timing in (file.timing for file in self.bundle.contents.timings):
            pair = study.systems[timing.reference], study.systems[timing.candidate]
            work = study.timed_work(*pair, self.first_networks)
            by_work.setdefault(work, {})[digest(timing)] = timing
        return TimingsByWork(by_work, self.first_networks)

    def trace(self, timing: str) -> pd.DataFrame:
        files = self.bundle.contents.timings
        return pd.DataFrame(dict(next(f.trace for f in files if digest(f.timing) == timing)))

    def provenance(self) -> dict[str, dict[str, Any]]:
        return self.bundle.contents.provenance

    def notes(self) -> list[Note]:
        return self.bundle.contents.notes


def bundled_evidence(bundle: Bundle, first_networks: dict[str, str]) -> Evidence:
    source = BundledSource(bundle.scores, bundle=bundle, first_networks=first_networks)
    return Evidence(bundle.contents.study, bundle.contents.samples, source)
