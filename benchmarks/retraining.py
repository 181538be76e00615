"""How often the bound that covers retraining lies above the true mean difference.

    python -m benchmarks.retraining [--studies 2000] [--out FILE]

Studies are simulated and judged by the product's own code, at a nominal 1.67% for each endpoint.
Every study draws new clusters and new trainings. A tenth of the samples is too hard for any
network. Each system slips on about 4% of the rest: on half of those under every seed, and on the
others by chance. That rate varies by cluster, by seed, and by both together.
"""

import argparse
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benchmarks.timing import publish
from streamcut.data.processes import cores
from streamcut.data.protocol import Protocol, draw_clusters
from streamcut.data.samples import Grouping
from streamcut.queries.estimating import estimate
from streamcut.queries.pairs import PairedDecisions
from streamcut.queries.retraining import by_seed

CLASSES, REPLICATES, HARD = 10, 1000, 0.1
SLIPS = {"reference": 0.04, "candidate": 0.05}
CLUSTER_SD, CELL_SD = 0.003, 0.002  # of each system's rate of slips
METRICS = "accuracy", "macro_f1", "mean_class_accuracy", "newly_wrong"
PROTOCOL = Protocol.parse(
    {
        "reference": "old",
        "candidate": "new",
        "alpha": len(METRICS) * 0.05 / 3,
        "endpoints": [{"name": metric, "metric": metric, "margin_pp": -1} for metric in METRICS],
    }
)


@dataclass(frozen=True)
class Case:
    seeds: int
    clusters: int
    size: int
    seed_sd: float  # of each system's rate of slips
    kind: str = "normal"


def true_differences() -> list[float]:
    """The classes are alike, so the first three metrics have one true value."""
    difference = (1 - HARD) * (SLIPS["reference"] - SLIPS["candidate"])
    newly_wrong = (1 - HARD) * (1 - SLIPS["reference"]) * SLIPS["candidate"]
    return [difference, difference, difference, -newly_wrong]


def _seed_effects(case: Case, role: str, rng: np.random.Generator) -> np.ndarray:
    if role == "reference" and case.kind != "normal":
        return np.zeros(1)  # one run, which is the one that the candidate is to match
    if case.kind == "exponential":
        return case.seed_sd * (rng.exponential(size=case.seeds) - 1)
    if case.kind == "one bad training in ten":
        return case.seed_sd * (10 * (rng.random(case.seeds) < 0.1) - 1) / 3
    return rng.normal(0, case.seed_sd, case.seeds)


def simulate(case: Case, rng: np.random.Generator) -> tuple[PairedDecisions, Grouping]:
    sizes = np.rint(case.size * rng.uniform(0.5, 1.5, case.clusters)).astype(int)
    codes = np.repeat(np.arange(case.clusters), sizes)
    labels, is_hard = rng.integers(0, CLASSES, len(codes)), rng.random(len(codes)) < HARD
    mistaken = (labels + rng.integers(1, CLASSES, len(codes))) % CLASSES

    def decisions(role: str) -> np.ndarray:
        effects = _seed_effects(case, role, rng)[:, None]
        cells = rng.normal(0, CELL_SD, (len(effects), case.clusters))
        rates = SLIPS[role] + effects + rng.normal(0, CLUSTER_SD, case.clusters) + cells
        lasts = rng.random(len(codes)) < 0.5
        luck = np.where(lasts, rng.random(len(codes)), rng.random((len(effects), len(codes))))
        decided = np.where(is_hard | (luck < rates[:, codes]), mistaken, labels)
        return np.broadcast_to(decided, (case.seeds, len(codes))).ravel()

    pair = PairedDecisions(
        labels=np.tile(labels, case.seeds),
        reference=decisions("reference"),
        candidate=decisions("candidate"),
        classes=CLASSES,
        repeats=case.seeds,
    )
    return pair, Grouping(list(map(str, range(case.clusters))), np.tile(codes, case.seeds))


def run_case(case: Case, studies: int) -> dict[str, object]:
    """In percent of the studies, for the verdict's own bound and the one with retraining."""
    rng = np.random.default_rng([case.seeds, case.clusters, case.size, len(case.kind)])
    draws = draw_clusters(case.clusters, REPLICATES, PROTOCOL.seed)
    bounds = np.empty((studies, len(METRICS), 2))
    for study in range(studies):
        pair, clusters = simulate(case, rng)
        estimates = estimate(pair, clusters, PROTOCOL, draws)
        endpoints = by_seed(pair, estimates, PROTOCOL.endpoint_alpha)
        bounds[study] = [(e.estimate.lower_bound, e.retraining_bound) for e in endpoints]
    above = bounds - np.array(true_differences())[:, None]
    own, retraining = (100 * (above > 0).mean(axis=0)).T.tolist()
    row = {
        **vars(case),
        "studies": studies,
        "errors_of_own_bound": dict(zip(METRICS, own, strict=True)),
        "errors_with_retraining": dict(zip(METRICS, retraining, strict=True)),
        "accuracy_median_distance_pp": (-100 * np.median(above[:, 0], axis=0)).round(2).tolist(),
    }
    print(row, file=sys.stderr)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=2000)
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    cases = [Case(3, 16, 500, seed_sd) for seed_sd in (0, 0.003, 0.01)]
    cases += [Case(3, 4, 500, 0.01), Case(5, 16, 500, 0.01), Case(10, 16, 500, 0.01)]
    cases += [Case(3, 16, 500, 0.01, "one run of the reference")]
    cases += [Case(seeds, 16, 500, 0.01, "exponential") for seeds in (3, 5)]
    cases += [Case(3, 16, 500, 0.03, "one bad training in ten")]
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with ProcessPoolExecutor(cores(), get_context("spawn")) as pool:
        rows = list(pool.map(run_case, cases, [options.studies] * len(cases)))
    publish({"cases": rows}, options.out)


if __name__ == "__main__":
    main()
