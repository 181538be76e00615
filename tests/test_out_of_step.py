"""Files that are matched by row: a stretch out of step is refused, and real files never are."""

import pickle

import numpy as np
import pandas as pd
import pytest

from streamcut.data.errors import InputError
from tests.support.reading import noisy_scores, read

LABELS = np.random.default_rng(0).integers(0, 8, 4000)
A, B = (noisy_scores(seed, LABELS, 8, lead) for seed, lead in ((1, 2.5), (2, 1.8)))


def disturbed(count, start, share, how):
    rows, stretch = np.arange(count), slice(int(start * count), int((start + share) * count))
    changes = {
        "shifted": np.roll(rows[stretch], 1),
        "reversed": rows[stretch][::-1],
        "shuffled": np.random.default_rng(0).permutation(rows[stretch]),
    }
    rows[stretch] = changes[how]
    return rows


def by_row(folder, a, b, labels):
    return read(folder, a=("a.npy", a), b=("b.npy", b), labels=("y.npy", labels))


@pytest.mark.parametrize("how", ["shifted", "reversed", "shuffled"])
@pytest.mark.parametrize(("start", "share"), [(0, 0.05), (0.4, 0.05), (0.95, 0.05), (0.1, 0.8)])
def test_a_stretch_is_refused_in_either_stream_or_in_the_labels(tmp_path, start, share, how):
    rows = disturbed(4000, start, share, how)
    for files in ((A[rows], B, LABELS), (A, B[rows], LABELS), (A, B, LABELS[rows])):
        with pytest.raises(InputError, match="out of step"):
            by_row(tmp_path, *files)


def test_the_message_says_where(tmp_path):
    with pytest.raises(InputError, match=r"b\.npy: its rows from about (1,99|2,00)\d to 4,000"):
        by_row(tmp_path, A, B[disturbed(4000, 0.5, 0.5, "shifted")], LABELS)


def test_a_subject_on_whom_a_stream_fails_is_no_misalignment(tmp_path):
    failing = A.copy()
    failing[:500] = noisy_scores(5, LABELS[:500], 8, lead=0)
    assert len(by_row(tmp_path, failing, B, LABELS).samples) == 4000


def test_a_class_that_a_stream_never_learnt_is_no_misalignment(tmp_path):
    order = np.argsort(LABELS, kind="stable")
    confused = noisy_scores(5, np.where(LABELS == 3, 4, LABELS), 8)
    assert len(by_row(tmp_path, confused[order], B[order], LABELS[order]).samples) == 4000


@pytest.fixture(scope="module")
def real(shared):
    autsl, uav = shared / "data/autsl-scores", shared / "data/uav-contest-scores"
    table = pd.read_csv(autsl / "test_labels.csv", header=None)
    signs = [pickle.loads(path.read_bytes()) for path in sorted(autsl.glob("[bj]*.pkl"))]
    return [
        ([np.array([rows[name] for name in table[0]]) for rows in signs], table[1].to_numpy()),
        (
            [np.load(path) for path in sorted(uav.glob("*.npy"))],
            np.loadtxt(uav / "labels.txt", int),
        ),
    ]


def orders(labels, streams):
    hardness = np.bincount(labels, streams[0].argmax(1) == labels) / np.bincount(labels).clip(1)
    yield np.arange(len(labels))
    yield np.argsort(labels, kind="stable")
    yield np.lexsort((labels, hardness[labels]))


def test_no_real_file_is_refused_even_sorted_by_class(tmp_path, real):
    for streams, labels in real:
        for order in orders(labels, streams):
            for stream in streams[1:]:
                by_row(tmp_path, streams[0][order], stream[order], labels[order])


@pytest.mark.parametrize("by_class", [False, True])
@pytest.mark.parametrize("how", ["shifted", "shuffled"])
def test_a_stretch_of_a_real_file_is_refused(tmp_path, real, by_class, how):
    for streams, labels in real:
        order = np.argsort(labels, kind="stable") if by_class else np.arange(len(labels))
        for start, stream in zip((0, 0.3, 0.95), streams[-3:], strict=True):
            rows = order[disturbed(len(labels), start, 0.05, how)]
            with pytest.raises(InputError, match="out of step"):
                by_row(tmp_path, streams[0][order], stream[rows], labels[order])
