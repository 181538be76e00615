"""A simulated study to save in many ways, and what any right reading of it must give."""

import pickle
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from streamcut.data.fusion import decide
from streamcut.data.imports.loading import load_saved_scores
from streamcut.data.study_file import StudyFile
from streamcut.library.importing import UnsavedImport
from streamcut.library.voice import SILENT

NAMES = ["walk", "run", "sit down", "stand", "fall", "wave"]
COUNT, CLASSES = 600, len(NAMES)
IDS = np.array([f"clip_{row * 7 % COUNT:03}x" for row in range(COUNT)])
LABELS = np.random.default_rng(0).permutation(COUNT) % CLASSES
SUBJECTS = np.random.default_rng(1).integers(1, 8, COUNT)
SHUFFLED = np.random.default_rng(2).permutation(COUNT)


def noisy_scores(seed, labels=LABELS, classes=CLASSES, lead=2.2):
    noise = np.random.default_rng(seed).normal(size=(len(labels), classes))
    return (noise + lead * np.eye(classes)[labels]).astype(np.float32)


A, B = noisy_scores(3), noisy_scores(4)
TABLE = pd.DataFrame({"id": IDS, "label": LABELS, "subject": SUBJECTS})


def summary(labels, reference, candidate, clusters):
    """All that a verdict depends on, whatever the rows, classes and clusters are called."""

    def tally(codes):
        cells = Counter(zip(codes, reference == labels, candidate == labels, strict=True))
        return sorted(sorted((k[1:], n) for k, n in cells.items() if k[0] == c) for c in set(codes))

    return tally(labels.tolist()), None if clusters is None else tally(list(clusters))


def expected(a=A, b=B, labels=LABELS, clusters=SUBJECTS):
    return summary(labels, (a + b).argmax(1), a.argmax(1), clusters)


def save(path: Path, content):
    """A data frame goes without its index, unless it has been written to text already."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str | bytes):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    elif path.suffix == ".pkl":
        path.write_bytes(pickle.dumps(content))
    elif path.suffix == ".pt":
        import torch

        torch.save(content, path)
    elif path.suffix == ".npz":
        np.savez(path, **content)
    elif path.suffix == ".npy":
        np.save(path, content)
    elif path.suffix == ".parquet":
        content.to_parquet(path)
    else:
        content.to_csv(path, index=False)
    return path


def study_of(folder, a=("a.npy", A), b=("b.npy", B), labels=("y.csv", TABLE), **samples):
    """Each file is its name and content. Further keywords are keys of [samples], or `space`."""
    paths = [
        None if file is None else str(save(folder / file[0], file[1])) for file in (a, b, labels)
    ]
    return StudyFile.parse(
        {
            "name": "study",
            "space": samples.pop("space", None),
            "protocol": {
                "reference": "both",
                "candidate": "one",
                "cluster": samples.pop("cluster", None),
            },
            "samples": {"labels": paths[2], **samples},
            "scores": {"a": paths[0], "b": paths[1]},
            "systems": {"both": {"a": 1, "b": 1}, "one": {"a": 1}},
        }
    )


def read(folder, **files):
    return load_saved_scores(study_of(folder, **files), folder)


def result(folder, **files):
    file = study_of(folder, **files)
    unsaved = UnsavedImport.read(file, folder, SILENT)
    study, joined, samples = unsaved.study, unsaved.joined, unsaved.joined.samples
    decisions = (decide(system, joined.scores, joined.spaces) for system in study.systems.values())
    cluster = study.protocol.cluster
    return summary(samples.labels, *decisions, cluster and samples.groups[cluster].codes.tolist())
