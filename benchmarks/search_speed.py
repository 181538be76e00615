"""`streamcut search` as a whole process, beside `compare` on the same files.

    python -m benchmarks.search_speed [--out FILE]

Each run has an empty workspace. The real ensembles need ../shared.
"""

import argparse
import tempfile
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.ensembles import simulated
from benchmarks.timing import publish
from tests.support.driving import SHARED, measured
from tests.support.files import STREAMS, paper_sized

_ROUNDS = 3


def write_simulated(folder: Path, streams: int, samples: int, classes: int) -> list[Path]:
    population = simulated(streams, clusters=1, size=samples, classes=classes)
    folder.mkdir()
    for name, scores in population.scores.items():
        np.savez(folder / f"{name}.npz", logits=scores, labels=population.labels)
    return sorted(folder.iterdir())


def inputs(scratch: Path) -> dict[str, list]:
    autsl, uav = SHARED / "data" / "autsl-scores", SHARED / "data" / "uav-contest-scores"
    paper = paper_sized(scratch / "paper")
    return {
        "AUTSL, 4 x 3,742 x 226": [
            *(autsl / f"{name}.pkl" for name in STREAMS),
            *("--labels", autsl / "test_labels.csv", "--group", r"signer=^(signer\d+)_"),
        ],
        "UAV contest, 11 x 2,000 x 155": [
            *sorted(uav.glob("*.npy")),
            "--labels",
            uav / "labels.txt",
        ],
        "simulated, 30 x 2,000 x 155": write_simulated(scratch / "many", 30, 2000, 155),
        "the paper's size, 4 x 59,477 x 120": [paper.with_name(f"{name}.npz") for name in STREAMS],
        "simulated, 8 x 50,000 x 60, no cluster": write_simulated(scratch / "long", 8, 50_000, 60),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path)
    out, results = parser.parse_args().out, {}
    with tempfile.TemporaryDirectory() as scratch:
        for name, arguments in inputs(Path(scratch)).items():
            more = {"search": [], "compare": ["--drop", arguments[0].stem]}
            runs = {command: [] for command in more}
            for _ in range(_ROUNDS):
                for command, options in more.items():
                    with tempfile.TemporaryDirectory() as workspace:
                        runs[command].append(
                            measured(Path(workspace), command, *arguments, *options)
                        )
            results[name] = {
                command: dict(zip(("s", "MB"), map(median, zip(*taken, strict=True)), strict=True))
                for command, taken in runs.items()
            }
    publish(results, out)


if __name__ == "__main__":
    main()
