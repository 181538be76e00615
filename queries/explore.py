"""Checks on a system from the saved scores: its calibration, and its rescaled weights."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from streamcut.data.fusion import blocks, fuse
from streamcut.data.systems import (
    SMALLEST_PROBABILITY,
    System,
    as_probabilities,
    fusion_space,
)
from streamcut.queries.counts import Floats
from streamcut.queries.evidence import Evidence

_BINS = 15


def confidences(evidence: Evidence, system: System) -> tuple[Floats, Floats]:
    """For each sample, the probability of the system's decision and that of the true class."""

    def build() -> tuple[Floats, Floats]:
        spaces, labels = evidence.study.spaces, evidence.samples.labels
        top, true = np.empty((2, len(labels)))
        for rows, part in blocks(evidence.scores(system.streams)):
            probabilities = as_probabilities(
                fuse(system, part, spaces).scores, fusion_space(system, spaces)
            )
            top[rows] = probabilities.max(axis=1)
            true[rows] = probabilities[np.arange(len(probabilities)), labels[rows]]
        return top, true

    return evidence.remember(("confidences", repr(system)), build)


@dataclass(frozen=True, eq=False)
class Calibration:
    bins: pd.DataFrame  # samples, confidence and accuracy of each occupied bin
    ece: float
    nll: float


def calibration(evidence: Evidence, system: System) -> Calibration:
    top, true = confidences(evidence, system)
    right = evidence.decisions(system) == evidence.samples.labels
    place = np.clip(np.ceil(top * _BINS).astype(int) - 1, 0, _BINS - 1)
    samples, confidence, correct = (np.bincount(place, v, _BINS) for v in (None, top, right))
    size = np.maximum(samples, 1)
    bins = pd.DataFrame(
        {"samples": samples, "confidence": confidence / size, "accuracy": correct / size}
    )
    return Calibration(
        bins[samples > 0],
        ece=float(np.abs(correct - confidence).sum() / len(top)),
        nll=float(-np.log(np.maximum(true, SMALLEST_PROBABILITY)).mean()),
    )


def normalisation_disagreements(
    evidence: Evidence, reference: System, candidate: System
) -> int | None:
    """Decisions that differ if the kept streams keep the reference's own weights.

    None where the candidate is not a plain subset of the reference.
    """
    if (
        candidate.is_cascade
        or reference.is_cascade
        or not set(candidate.streams) < set(reference.streams)
    ):
        return None
    weights = {name: w * (name in candidate.streams) for name, w in reference.weights.items()}
    unscaled = evidence.decisions(candidate.replace(weights=weights))
    return int((unscaled != evidence.decisions(candidate)).sum())
