"""`import streamcut`, and `compare` on simulated arrays, against SciPy's bootstrap on samples.

python -m benchmarks.python_interface [--out FILE]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
from scipy.stats import bootstrap
from sklearn.metrics import f1_score

import streamcut
from benchmarks.timing import interleaved, publish
from tests.support.files import STREAMS, paper_sized, write_scores

_BASELINE_REPLICATES = 100  # of 10,000; its time is scaled up


def arrays_of(study: Path) -> tuple[dict[str, np.ndarray], np.ndarray, np.ndarray]:
    files = {stream: np.load(study.with_name(f"{stream}.npz")) for stream in STREAMS}
    scores = {stream: file["logits"] for stream, file in files.items()}
    return scores, files["joint"]["labels"], files["joint"]["setups"]


def ours(arrays: tuple) -> object:
    scores, labels, setups = arrays
    return streamcut.compare(scores, labels, drop="bone_motion", groups={"setup": setups}).to_dict()


def with_three_seeds(arrays: tuple) -> tuple:
    scores, *rest = arrays
    rng = np.random.default_rng(0)

    def runs(first: np.ndarray) -> streamcut.Seeds:
        noise = rng.standard_normal((2, *first.shape), np.float32)
        return streamcut.Seeds([first, *(first + 0.3 * first.std() * noise)])

    return {stream: runs(first) for stream, first in scores.items()}, *rest


def by_hand_seconds(arrays: tuple) -> float:
    """The paper's bound alone, as usually written: resample clusters, then call the metrics."""
    scores, labels, setups = arrays
    three = 0.3 * scores["joint"] + 0.3 * scores["bone"] + 0.2 * scores["joint_motion"]
    sides = (three + 0.2 * scores["bone_motion"]).argmax(axis=1), three.argmax(axis=1)
    members = [np.flatnonzero(setups == level) for level in np.unique(setups)]

    def differences(drawn: np.ndarray) -> np.ndarray:
        rows = np.concatenate([members[cluster] for cluster in drawn])
        true = labels[rows]
        values = [
            ((d[rows] == true).mean(), f1_score(true, d[rows], average="macro")) for d in sides
        ]
        return np.subtract(*values[::-1])

    started = time.perf_counter()
    clusters = (np.arange(len(members)),)
    bootstrap(clusters, differences, n_resamples=_BASELINE_REPLICATES, method="basic", rng=0)
    return (time.perf_counter() - started) * 10_000 / _BASELINE_REPLICATES


def fresh_seconds(statement: str) -> float:
    code = f"import time; t = time.perf_counter(); {statement}; print(time.perf_counter() - t)"
    return median(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(5))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path)
    results = {
        "import_s": fresh_seconds("import streamcut"),
        "import_and_first_use_s": fresh_seconds("from streamcut import compare"),
    }
    with tempfile.TemporaryDirectory() as scratch:
        studies = {
            "4,000 x 8": write_scores(Path(scratch, "small")),
            "the paper's, 59,477 x 120": paper_sized(Path(scratch, "paper")),
            "600,000 x 120": write_scores(
                Path(scratch, "large"), samples=600_000, classes=120, setups=16
            ),
        }
        for size, study in studies.items():
            arrays = arrays_of(study)
            seconds = interleaved({"ours": ours}, [arrays], rounds=5)["ours"] / 1000
            by_hand = by_hand_seconds(arrays)
            results[size] = {"compare_s": seconds, "by_hand_s": by_hand, "ratio": by_hand / seconds}
        seeded = with_three_seeds(arrays_of(studies["the paper's, 59,477 x 120"]))
        results["the paper's with three seeds"] = {
            "compare_s": interleaved({"ours": ours}, [seeded], rounds=5)["ours"] / 1000
        }
    publish(results, parser.parse_args().out)


if __name__ == "__main__":
    main()
