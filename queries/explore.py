"""Other operating points, from the saved scores. All of it is exploratory."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from streamcut.data.costs import Costs
from streamcut.data.fusion import blocks, decide, fuse
from streamcut.data.protocol import Endpoint
from streamcut.data.systems import (
    SMALLEST_PROBABILITY,
    System,
    as_probabilities,
    fusion_space,
)
from streamcut.queries.counts import Floats
from streamcut.queries.evidence import Evidence
from streamcut.queries.verdict import estimate

MOST_STREAMS_IN_FULL = 6
_BINS = 15


def pareto_front(cost: Floats, quality: Floats) -> list[bool]:
    """Whether no other point is at least as good on both and better on one."""
    return [
        not ((cost <= c) & (quality >= q) & ((cost < c) | (quality > q))).any()
        for c, q in zip(cost, quality, strict=True)
    ]


def subsets(
    evidence: Evidence, reference: System, endpoint: Endpoint, costs: Costs
) -> pd.DataFrame:
    """Subsets of the reference's streams. With many streams, the single ones and all but one."""
    streams = reference.streams
    count = len(streams)
    sizes = range(1, count + 1) if count <= MOST_STREAMS_IN_FULL else (1, count - 1, count)

    def build() -> pd.DataFrame:
        rows = []
        grouping, multiplicities = evidence.clusters(evidence.protocol.cluster)
        base = evidence.pair(reference, reference)
        for kept in (kept for size in sizes for kept in combinations(streams, size)):
            decisions = decide(
                reference.keeping(kept), evidence.scores(kept), evidence.study.spaces
            )
            pair = replace(base, candidate=decisions)
            (estimated,) = estimate(
                pair, grouping, evidence.protocol, multiplicities, only=[endpoint]
            )
            bounds = estimated.bootstrap_bound, estimated.cautious_bound
            rows.append(
                (
                    kept,
                    estimated.candidate,
                    estimated.delta,
                    *bounds,
                    estimated.verdict(endpoint.margin),
                )
            )
        names = ["streams", "quality", "delta", "bootstrap_bound", "cautious_bound", "verdict"]
        return pd.DataFrame(rows, columns=names)

    table = evidence.remember(("subsets", repr(reference), endpoint), build)
    cost = np.array([costs.of(kept) for kept in table["streams"]])
    return table.assign(cost=cost, pareto=pareto_front(cost, table["quality"].to_numpy()))


def contributions(table: pd.DataFrame) -> pd.DataFrame:
    """Each stream's quality alone, beside what the whole system loses without it."""
    quality = dict(zip(table["streams"], table["quality"], strict=True))
    every = max(quality, key=len)
    without = [quality.get(tuple(s for s in every if s != name), np.nan) for name in every]
    alone = [quality[name,] for name in every]
    return pd.DataFrame(
        {"stream": every, "alone": alone, "marginal": quality[every] - np.array(without)}
    )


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


def cascade_curve(
    evidence: Evidence, whole: System, first: tuple[str, ...], costs: Costs
) -> pd.DataFrame:
    """Top-1 and mean cost at each threshold from 0 to 1, in steps of 0.01."""
    early, labels = whole.keeping(first), evidence.samples.labels
    thresholds = np.arange(101) / 100
    # A sample stops early at the thresholds below this position.
    place = np.searchsorted(thresholds.astype(np.float32), confidences(evidence, early)[0], "right")
    later_right = evidence.decisions(whole) == labels
    change = (evidence.decisions(early) == labels).astype(float) - later_right

    def stopping(values: Floats | None) -> Floats:
        return np.asarray(np.bincount(place, values, 102)[::-1].cumsum()[-2::-1] / len(labels))

    share = stopping(None)
    cost = share * costs.of(first) + (1 - share) * costs.of(whole.streams)
    accuracy = later_right.mean() + stopping(change)
    return pd.DataFrame(
        {"threshold": thresholds, "early": share, "cost": cost, "accuracy": accuracy}
    )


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
