"""How often a verdict is `met` when the true loss equals the margin, and what caution costs.

    python -m benchmarks.error_rates [--studies 4000] [--endpoints-only] [--out FILE]

Studies are simulated and judged by the product's own code: 10 classes, a margin of -1 pp, and
a nominal 1.67% for each endpoint. A cluster's size varies within 3:1. Cases with a few
clusters and exponential effects take five times the studies: their rates lie close to the 3.5%
that the README states.
"""

import argparse
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benchmarks.endpoint_errors import DESIGNS, run_design
from benchmarks.timing import publish
from streamcut.data.processes import cores
from streamcut.data.protocol import Protocol, draw_clusters
from streamcut.data.samples import Grouping
from streamcut.queries.estimating import estimate
from streamcut.queries.pairs import PairedDecisions

CLASSES, MARGIN, REPLICATES = 10, -0.01, 2000
FLIP, WRONG = 0.01, 0.1  # the mean chance of a gain, of both being wrong
PROTOCOL = Protocol(reference="", candidate="", alpha=2 * 0.05 / 3)


@dataclass(frozen=True)
class Case:
    clusters: int
    size: int
    kind: str = "normal"
    effect_sd: float = 0.004


def population(case: Case, loss: float) -> tuple[np.ndarray, np.ndarray]:
    """The classes' shares, and each class's net loss of recall."""
    shares, losses = np.ones(CLASSES), np.full(CLASSES, loss)
    if case.kind == "rare class":  # about nine samples of it carry the whole loss
        shares[0] = 9 * (CLASSES - 1) / (case.clusters * case.size - 9)
        losses = np.eye(CLASSES)[0] * loss * CLASSES
    return shares / shares.sum(), losses


def true_differences(case: Case, loss: float) -> tuple[float, float]:
    """Of accuracy and macro-F1. A wrong label is any other class, in proportion to its share."""
    shares, losses = population(case, loss)

    def macro_f1(recall: np.ndarray) -> float:
        stray = shares * (1 - recall) / (1 - shares)
        return float((2 * recall / (1 + recall + stray.sum() - stray)).mean())

    recall = 1 - WRONG - FLIP
    return -float(shares @ losses), macro_f1(recall - losses) - macro_f1(np.full(CLASSES, recall))


def simulate(case: Case, loss: float, rng: np.random.Generator) -> tuple[PairedDecisions, Grouping]:
    count, (shares, losses) = case.clusters, population(case, loss)
    skewed = case.effect_sd * (rng.exponential(size=count) - 1)
    effects = {
        "exponential": skewed,
        "exponential, large": skewed,
        "one bad cluster in ten": loss * (10 * (rng.random(count) < 0.1) - 1),
    }.get(case.kind, rng.normal(0, case.effect_sd, count))
    sizes = np.maximum(1, np.rint(case.size * rng.uniform(0.5, 1.5, count))).astype(int)
    codes = np.repeat(np.arange(count), sizes)
    labels = rng.choice(CLASSES, len(codes), p=shares)
    net, chance = losses[labels] + effects[codes], rng.random(len(codes))
    # The reference's recall is the same everywhere; the candidate's is `net` lower.
    gain = np.minimum(np.maximum(FLIP, -net), WRONG + FLIP)
    reference_wrong = chance < WRONG + FLIP
    candidate_wrong = (chance >= gain) & (chance < WRONG + FLIP + gain + net)
    wrong = np.flatnonzero(reference_wrong | candidate_wrong)
    other = labels.copy()
    while len(wrong := wrong[other[wrong] == labels[wrong]]):
        other[wrong] = rng.choice(CLASSES, len(wrong), p=shares)
    reference, candidate = (
        np.where(mask, other, labels) for mask in (reference_wrong, candidate_wrong)
    )
    pair = PairedDecisions(labels=labels, reference=reference, candidate=candidate, classes=CLASSES)
    return pair, Grouping(list(map(str, range(count))), codes)


def pass_rates(case: Case, studies: int, at_margin: bool) -> dict[str, float]:
    """Percent. At the margin each endpoint is judged against its own exact true difference."""
    rng, loss = np.random.default_rng([case.clusters, case.size]), -MARGIN * at_margin
    draws = draw_clusters(case.clusters, REPLICATES, PROTOCOL.seed)
    margins = true_differences(case, loss) if at_margin else (MARGIN, MARGIN)
    passes = np.zeros((2, 2))
    for _ in range(studies):
        estimates = estimate(*simulate(case, loss, rng), PROTOCOL, draws)
        passes += [
            (e.bootstrap_bound > m, e.verdict(m) == "met")
            for e, m in zip(estimates, margins, strict=True)
        ]
    names = ("accuracy_bootstrap", "accuracy_met", "macro_f1_bootstrap", "macro_f1_met")
    return dict(zip(names, (100 * passes.ravel() / studies).tolist(), strict=True))


def run_case(case: Case, studies: int) -> dict[str, object]:
    power = pass_rates(case, studies // 4, at_margin=False) if case.kind == "normal" else None
    studies *= 5 if case.kind == "exponential" and case.clusters <= 7 else 1
    false_passes = pass_rates(case, studies, at_margin=True)
    row = {**vars(case), "studies": studies, "false_passes": false_passes, "power": power}
    print(row, file=sys.stderr)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=4000)
    parser.add_argument("--endpoints-only", action="store_true")
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    cases = [Case(clusters, 4000, "exponential", 0.008) for clusters in (3, 4, 5, 7, 16, 30)]
    cases += [Case(clusters, size) for clusters in (3, 7, 16, 30) for size in (15, 100, 4000)]
    cases += [Case(16, 500)]
    # In large clusters no sampling noise dilutes the skew, which is the allowance's hardest case.
    cases += [Case(3, 40_000, "exponential, large", 0.008)]
    cases += [Case(16, 4000, "one bad cluster in ten"), Case(16, 500, "rare class")]
    cases = [] if options.endpoints_only else cases
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with ProcessPoolExecutor(cores(), get_context("spawn")) as pool:
        rows = list(pool.map(run_case, cases, [options.studies] * len(cases)))
        by_design = pool.map(run_design, DESIGNS, [options.studies] * len(DESIGNS))
        endpoints = [row for design in by_design for row in design]
    publish({"cases": rows, "endpoints": endpoints}, options.out)


if __name__ == "__main__":
    main()
