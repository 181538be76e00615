"""All of a study's systems side by side: accuracy, seeds, frames read and measured saving."""

from typing import Any

import numpy as np
import pandas as pd

from streamcut.data.systems import System
from streamcut.queries import timings
from streamcut.queries.cost import mean_cost
from streamcut.queries.evidence import Comparison, Evidence
from streamcut.queries.seeds import has_several_runs


def accuracy_by_seed(evidence: Evidence, system: System) -> list[float]:
    right = evidence.decisions(system) == evidence.samples.labels
    return [float(share) for share in right.reshape(len(evidence.study.seeds), -1).mean(axis=1)]


def overview(evidence: Evidence) -> pd.DataFrame:
    rows = []
    for name, system in evidence.study.systems.items():
        by_seed = accuracy_by_seed(evidence, system)
        varies = any(has_several_runs(evidence.study, stream) for stream in system.streams)
        rows.append(
            {
                "name": name,
                "streams": system.streams,
                "forwards": mean_cost(evidence, system),
                "accuracy": evidence.accuracy(system),
                "accuracy_by_seed": by_seed,
                "seed_sd": float(np.std(by_seed, ddof=1)) if varies else None,
            }
        )
    return pd.DataFrame(rows)


def mean_reads(evidence: Evidence, system: System) -> float | None:
    """Source frames read for a clip. Streams with the same preprocessing share their reads.

    A cascade's later stages count by the share of the clips that reach them.
    """
    study, stops = evidence.study, evidence.stops(system)
    provenance = evidence.remember("provenance", evidence.source.provenance)
    reads: dict[object, float] = {}
    for index, stage in enumerate(system.stages):
        for stream in (study.streams[name] for name in stage.runs):
            counts: list[Any] = [provenance[run].get("mean_reads") for run in stream.runs]
            if stream.signature is None or None in counts:
                return None
            each = np.average(counts, weights=[p.size for p in study.parts])
            reads.setdefault(stream.signature.preprocessing, each * (stops >= index).mean())
    return float(sum(reads.values()))


def temporal(evidence: Evidence, reference: str) -> pd.DataFrame | None:
    """The paper's Table 1. None for scores that were not made from clips here."""
    study = evidence.study
    reads = {name: mean_reads(evidence, system) for name, system in study.systems.items()}
    if (base := reads[reference]) is None:
        return None
    rows = []
    for name, system in study.systems.items():
        comparison, system_reads = Comparison(evidence, reference, name), reads[name]
        cards = [card for stream in system.streams if (card := study.streams[stream].signature)]
        frames = dict.fromkeys(
            f"{c.preprocessing.frames} {c.preprocessing.sampling}" for c in cards
        )
        summary = timings.counting(comparison)
        regime = summary.regime if summary else None
        rows.append(
            {
                "name": name,
                "frames": ", ".join(frames),
                "reads": system_reads,
                "read_reduction": None if system_reads is None else 1 - system_reads / base,
                "accuracy": evidence.accuracy(system),
                "endpoints": {e.endpoint: e.candidate for e in comparison.estimates},
                "saving": regime and regime.saving,
                "saving_ceiling": regime and regime.saving_ceiling,
                "timing": summary,
            }
        )
    return pd.DataFrame(rows)
