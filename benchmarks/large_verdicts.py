"""Verdicts with many classes, clusters, replicates or versions, on simulated scores.

python -m benchmarks.large_verdicts [ROW ...] [--out FILE]
"""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from scipy.special import ndtri

import streamcut
from benchmarks.timing import interleaved, publish
from tests.support.driving import measured
from tests.support.files import write_scores

_SAMPLES = 50_000


def simulate(classes: int, streams: int) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Streams that mostly agree, and whose fusion gets about 80% right."""
    rng, rows = np.random.default_rng(0), np.arange(_SAMPLES)
    labels = rng.permutation(rows % classes)
    scores = {f"s{n}": np.empty((_SAMPLES, classes), np.float32) for n in range(streams)}
    for block in np.array_split(rows, 200):
        common = rng.standard_normal((len(block), classes), np.float32)
        common[np.arange(len(block)), labels[block]] += 1.1 - ndtri(1 / classes)
        for stream in scores.values():
            stream[block] = common + rng.random(common.shape, np.float32)
    return scores, labels


def from_arrays(classes: int, streams: int, clusters: int | None) -> dict[str, float]:
    """The whole of `compare`, with its checks and notices."""
    scores, labels = simulate(classes, streams)
    groups = np.random.default_rng(1).integers(0, clusters, _SAMPLES) if clusters else None

    def whole(_: object) -> object:
        return streamcut.compare(scores, labels, drop="s0", groups=groups).to_dict()

    return {"seconds": interleaved({"whole": whole}, [None], rounds=3)["whole"] / 1000}


def many_replicates() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as name:
        study = write_scores(Path(name), samples=20_000, classes=20, setups=1000)
        line = "run", study, "--set", "protocol.replicates=100000"
        seconds, megabytes = measured(Path(name, "workspace"), *line)
    return {"seconds": seconds, "peak_mb": megabytes}


def six_versions() -> dict[str, float]:
    """`report` at the paper's size. The versions have three candidates at two margins."""
    with tempfile.TemporaryDirectory() as name:
        folder, times = Path(name), {}
        study = write_scores(folder, samples=59_477, classes=120, setups=16)
        files = sorted(study.parent.glob("*.npz"))
        versions = [(file.stem, margin) for margin in (1, 2) for file in files[:3]]
        for count in (1, 6):
            for drop, margin in versions[-count:]:
                result = streamcut.compare(files, drop=drop, margin=margin)
                result.save("study", folder / f"workspace{count}")
            line = "report", "study", "--out", folder / "report.html"
            times[count] = lambda _, count=count, line=line: measured(
                folder / f"workspace{count}", *line
            )
        ms = interleaved(times, [None], 5)
    return {"one_s": ms[1] / 1000, "six_s": ms[6] / 1000, "ratio": ms[6] / ms[1]}


ROWS: dict[str, Callable[[], dict[str, float]]] = {
    "no_clusters": partial(from_arrays, classes=1000, streams=4, clusters=None),
    "many_classes": partial(from_arrays, classes=10_000, streams=2, clusters=1000),
    "many_replicates": many_replicates,
    "six_versions": six_versions,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of {', '.join(ROWS)}")
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    publish({name: ROWS[name]() for name in options.rows or ROWS}, options.out)


if __name__ == "__main__":
    main()
