"""Ensembles that stand for a population, so that a chosen system's true loss is known."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sklearn.metrics import f1_score

import streamcut
from streamcut.data.fusion import decide_and_stop
from streamcut.data.systems import System
from tests.support.driving import SHARED
from tests.support.files import STREAMS


@dataclass(eq=False)
class Population:
    scores: dict[str, np.ndarray]
    labels: np.ndarray
    clusters: np.ndarray | None
    reference: System

    def quality(self, decisions: np.ndarray) -> np.ndarray:
        f1 = f1_score(self.labels, decisions, labels=np.unique(self.labels), average="macro")
        return np.array([(decisions == self.labels).mean(), f1])

    def outcome(self, system: System) -> tuple[np.ndarray, float]:
        """Top-1 and macro-F1, and the share of forward passes that is saved."""
        spaces = dict.fromkeys(self.scores, "logits")
        decisions, stops = decide_and_stop(system, self.scores, spaces)
        passes = np.cumsum([len(stage.runs) for stage in system.stages])[stops].mean()
        return self.quality(decisions), 1 - passes / len(self.reference.streams)

    @cached_property
    def reference_quality(self) -> np.ndarray:
        return self.outcome(self.reference)[0]

    def draw(self, rng: np.random.Generator, samples: int, clusters: int | None) -> tuple:
        """Rows with replacement, and the cluster that each was drawn for."""
        if clusters is None:
            return rng.integers(len(self.labels), size=samples), None
        # A cluster comes up as often as its samples do, so the population's mean is the truth.
        drawn = self.clusters[rng.integers(len(self.labels), size=clusters)]
        size = samples // clusters
        rows = [rng.choice(np.flatnonzero(self.clusters == cluster), size) for cluster in drawn]
        return np.concatenate(rows), np.repeat(np.arange(clusters), size)


def _of(result: streamcut.Result) -> Population:
    evidence, reference = result.evidence, result.comparison.reference
    groups = evidence.samples.groups.get(evidence.protocol.cluster)
    scores = evidence.scores(reference.streams)
    return Population(scores, evidence.samples.labels, groups and groups.codes, reference)


def autsl() -> Population:
    folder = SHARED / "data" / "autsl-scores"
    files, signer = [folder / f"{name}.pkl" for name in STREAMS], {"signer": r"^(signer\d+)_"}
    return _of(streamcut.compare(files, folder / "test_labels.csv", groups=signer, drop="bone"))


def uav() -> Population:
    folder = SHARED / "data" / "uav-contest-scores"
    files = sorted(folder.glob("*.npy"))
    return _of(streamcut.compare(files, folder / "labels.txt", drop=files[0].stem))


def simulated(
    streams: int, clusters: int = 150, size: int = 200, classes: int = 20, seed: int = 0
) -> Population:
    """Unequal streams with shared errors. A few clusters are hard, or hard for one stream."""
    rng = np.random.default_rng([streams, seed])
    codes = np.repeat(np.arange(clusters), size)
    labels = rng.integers(classes, size=len(codes))
    signal = np.eye(classes, dtype=np.float32)[labels] * (
        4.2 + np.log(classes / 20) / 2 - 0.5 * rng.exponential(size=clusters)
    )[codes, None].astype(np.float32)
    common = signal + rng.standard_normal(signal.shape, np.float32)
    scores = {}
    for stream, level in enumerate(rng.uniform(0.7, 1.1, streams)):
        noise = (level + 0.15 * rng.exponential(size=clusters))[codes, None].astype(np.float32)
        scores[f"model{stream:02}"] = common + noise * rng.standard_normal(signal.shape, np.float32)
    return Population(scores, labels, codes, System(weights=dict.fromkeys(scores, 1 / streams)))


def nearly_perfect(streams: int = 40, samples: int = 100_000) -> Population:
    """Weak streams with independent errors. Their sum is the labels, which tempts any plan."""
    rng = np.random.default_rng(streams)
    labels = rng.integers(2, size=samples)
    noisy = np.eye(2, dtype=np.float32)[labels] + rng.standard_normal((streams, samples, 2), "f4")
    scores = {f"model{stream:02}": values for stream, values in enumerate(noisy)}
    return Population(scores, labels, None, System(weights=dict.fromkeys(scores, 1 / streams)))


def patchy(streams: int = 12, clusters: int = 400, size: int = 600) -> Population:
    """In 30% of clusters, its own, a stream is sure and wrong 3.5% of the time: 1.1 pp in all."""
    rng, codes = np.random.default_rng(streams), np.repeat(np.arange(clusters), size)
    labels, scores = rng.integers(4, size=len(codes)), {}
    for stream in range(streams):
        rates = np.where(rng.random(clusters) < 0.3, 0.035, 0.001)[codes]
        said = (labels + (rng.random(len(codes)) < rates) * rng.integers(1, 4, len(codes))) % 4
        noise = rng.standard_normal((len(codes), 4), np.float32)
        scores[f"model{stream:02}"] = 8 * np.eye(4, dtype=np.float32)[said] + noise
    return Population(scores, labels, codes, System(weights=dict.fromkeys(scores, 1 / streams)))
