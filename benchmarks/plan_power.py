"""Whether `plan`'s power is the share of simulated score files that `compare` then passes.

    python -m benchmarks.plan_power [--studies 1000] [--out FILE]

The files are drawn sample by sample, by code that shares nothing with the planner. Where a case
has a pilot, that is a thousand clusters, and each study draws its own from them.
So the pilot's figures are the truth, and what is left is the planner's error.
"""

import argparse
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import streamcut
from benchmarks.timing import publish
from streamcut.data.processes import cores

TOLERANCE = 5  # points of power
PILOT_CLUSTERS = 1000
BOTH_WRONG = 0.1


@dataclass(frozen=True, kw_only=True)
class Case:
    """`lost`, `gained` and `spread` are in percent. With one sample each, they are independent."""

    name: str
    clusters: int
    samples: int
    lost: float
    gained: float
    spread: float = 0.0
    classes: int = 10
    has_pilot: bool = False  # then the clusters' sizes vary within 3:1, and the classes' within 4:1
    options: dict = field(default_factory=dict)


CASES = (
    Case(name="few large clusters", clusters=7, samples=1500, lost=1.0, gained=0.75, spread=0.4),
    Case(name="independent samples", clusters=900, samples=1, lost=0.6, gained=0.4),
    Case(name="many small clusters", clusters=120, samples=25, lost=2.0, gained=2.0, spread=2.0),
    Case(
        name="pilot, unequal sizes",
        clusters=24,
        samples=150,
        lost=1.5,
        gained=1.4,
        spread=0.7,
        classes=30,
        has_pilot=True,
    ),
    Case(
        name="pilot, eight samples a class",
        clusters=12,
        samples=100,
        lost=2.0,
        gained=1.8,
        spread=0.5,
        classes=150,
        has_pilot=True,
        options={"margin": 3},
    ),
    Case(
        name="pilot, six endpoints",
        clusters=20,
        samples=150,
        lost=1.5,
        gained=1.5,
        spread=0.6,
        has_pilot=True,
        options={
            "margin": 1.6,
            "endpoints": [
                "top2",
                "mean_class_accuracy,margin=1.8",
                "top1,each=camera,margin=2.6",
                "newly_wrong,cap=2.6",
            ],
        },
    ),
)


def draw(case: Case, clusters: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    sizes = np.full(clusters, case.samples)
    shares = np.ones(case.classes)
    if case.has_pilot:
        sizes = np.maximum(1, np.rint(sizes * rng.uniform(0.5, 1.5, clusters))).astype(int)
        shares = np.geomspace(1, 4, case.classes)
    subject = np.repeat(np.arange(clusters), sizes)
    labels = rng.choice(case.classes, len(subject), p=shares / shares.sum())
    effect = rng.normal(0, case.spread / 2, clusters)[subject]
    lost, gained = (case.lost - effect) / 100, (case.gained + effect) / 100
    lost, gained = (
        np.maximum(lost, 0) - np.minimum(gained, 0),
        np.maximum(gained, 0) - np.minimum(lost, 0),
    )
    chance, rows = rng.random(len(subject)), np.arange(len(subject))
    wrong = {
        "old": (lost <= chance) & (chance < lost + gained + BOTH_WRONG),
        "new": (chance < lost)
        | ((lost + gained <= chance) & (chance < lost + gained + BOTH_WRONG)),
    }
    common = rng.normal(size=(len(subject), case.classes))
    columns = {"labels": labels, "subject": subject, "camera": rng.integers(3, size=len(subject))}
    for stream, is_wrong in wrong.items():
        scores = (common + rng.normal(0, 0.2, common.shape)).astype(np.float32)
        scores[rows, labels] = -10
        scores[rows, labels] = scores.max(axis=1) + np.where(is_wrong, -0.5, 2)
        columns[stream] = scores
    return columns


def resample(
    case: Case, pilot: dict[str, np.ndarray], rng: np.random.Generator
) -> dict[str, np.ndarray]:
    sizes = np.bincount(pilot["subject"])
    chosen = rng.choice(len(sizes), case.clusters, replace=False)
    starts = sizes.cumsum() - sizes
    rows = np.concatenate([np.arange(starts[c], starts[c] + sizes[c]) for c in chosen])
    subject = np.repeat(np.arange(case.clusters), sizes[chosen])
    return {name: column[rows] for name, column in pilot.items()} | {"subject": subject}


def compare(case: Case, columns: dict[str, np.ndarray], folder: Path) -> streamcut.Result:
    for stream in ("old", "new"):
        np.save(folder / f"{stream}.npy", columns[stream])
    return streamcut.compare(
        [folder / "old.npy", folder / "new.npy"],
        columns["labels"],
        reference="old",
        candidate="new",
        groups={name: columns[name] for name in ("subject", "camera")},
        cluster="subject" if case.samples > 1 else "none",
        simulated=True,
        **case.options,
    )


def run_case(case: Case, studies: int) -> dict[str, object]:
    rng, pilot = np.random.default_rng([case.clusters, case.samples]), None
    design = {"clusters": case.clusters, "samples": case.samples}
    with TemporaryDirectory() as name:
        folder = Path(name)
        if case.has_pilot:
            pilot = draw(case, PILOT_CLUSTERS, rng)
            planned = streamcut.plan(compare(case, pilot, folder), **design)
        else:
            planned = streamcut.plan(
                lost=case.lost, gained=case.gained, spread=case.spread, **design
            )
        verdicts = [
            compare(
                case,
                resample(case, pilot, rng) if pilot else draw(case, case.clusters, rng),
                folder,
            ).verdict
            for _ in range(studies)
        ]
    met = verdicts.count("met") / studies
    row = {
        **vars(case),
        "studies": studies,
        "planned": 100 * planned.to_list()[0]["power"],
        "met": 100 * met,
        "met_error": 100 * (met * (1 - met) / studies) ** 0.5,
    }
    print(row, file=sys.stderr)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=1000)
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with ProcessPoolExecutor(cores(), get_context("spawn")) as pool:
        rows = list(pool.map(run_case, CASES, [options.studies] * len(CASES)))
    publish({"cases": rows}, options.out)
    sys.exit(any(abs(row["planned"] - row["met"]) > TOLERANCE for row in rows))


if __name__ == "__main__":
    main()
