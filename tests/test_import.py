"""Saved scores in every form give one result, and each known mistake is refused."""

import collections
import io
import os
import pickle

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.special import softmax

from streamcut.data.errors import InputError
from streamcut.data.imports.class_names import load_class_names
from streamcut.data.pickles import read_pickle
from tests.conftest import edited

COUNT, CLASSES = 240, 12
IDS = [f"v{row}x" for row in range(COUNT)]
LABELS = np.random.default_rng(0).permutation(COUNT) % CLASSES
A, B = (
    (
        np.random.default_rng(seed).normal(size=(COUNT, CLASSES)) + 2.5 * np.eye(CLASSES)[LABELS]
    ).astype(np.float32)
    for seed in (1, 2)
)
RIGHT = (A + B).argmax(1) == LABELS, A.argmax(1) == LABELS
EXPECTED = {"lost": (RIGHT[0] & ~RIGHT[1]).sum(), "gained": (~RIGHT[0] & RIGHT[1]).sum()}
SHUFFLED = np.random.default_rng(3).permutation(COUNT)
TABLE = pd.DataFrame({"id": IDS, "label": LABELS, "subject": np.arange(COUNT) % 5})
WIDE = pd.DataFrame(B, index=pd.Index(IDS, name="sample_id")).add_prefix("logit_")


def saved(save, *arrays, **named):
    save(buffer := io.BytesIO(), *arrays, **named)
    return buffer.getvalue()


def with_ids(scores, ids=IDS):
    return pickle.dumps(dict(zip(ids, scores, strict=True)))


@pytest.fixture
def arguments(tmp_path):
    """The `compare` command for two streams and labels, any of which can be replaced."""

    usual = {
        "a": ("pkl", with_ids(A)),
        "b": ("pkl", with_ids(B)),
        "labels": ("csv", TABLE.to_csv(index=False)),
    }

    def write(*extra, **replaced):
        paths = []
        for stem, (suffix, content) in (usual | replaced).items():
            paths.append(tmp_path / f"{stem}.{suffix}")
            paths[-1].write_bytes(content.encode() if isinstance(content, str) else content)
        return "compare", *paths[:2], "--drop", "b", "--labels", paths[2], "--json", *extra

    return write


def assert_clean_result(finished):
    assert {key: finished.json["paired"][key] for key in EXPECTED} == EXPECTED


SCORE_FILES = {
    "shuffled dict": ("pkl", with_ids(B[SHUFFLED], np.array(IDS)[SHUFFLED])),
    "file names": ("pkl", with_ids(B, [f"{name}.skeleton" for name in IDS])),
    "test_N sorted as text": (
        "pkl",
        pickle.dumps(dict(sorted((f"test_{i}", row) for i, row in enumerate(B)))),
    ),
    "numpy integers": ("pkl", with_ids(B, np.arange(COUNT))),
    "pyskl list, protocol 2": ("pkl", pickle.dumps(list(B), protocol=2)),
    "array, protocol 5": ("pkl", pickle.dumps(np.asfortranarray(B), protocol=5)),
    "big-endian": (
        "pkl",
        pickle.dumps(collections.OrderedDict(zip(IDS, B.astype(">f8"), strict=True))),
    ),
    "early mmaction2": (
        "pkl",
        pickle.dumps(
            [
                {
                    "pred_scores": {"item": torch.tensor(row)},
                    "gt_labels": {"item": torch.tensor([y])},
                }
                for row, y in zip(B, LABELS, strict=True)
            ]
        ),
    ),
    "npy": ("NPY", saved(np.save, B)),
    "npz": (
        "npz",
        saved(
            np.savez,
            logits=B[SHUFFLED],
            labels=LABELS[SHUFFLED],
            sample_ids=np.array(IDS, "S")[SHUFFLED],
        ),
    ),
    "csv": ("csv", WIDE.iloc[SHUFFLED].to_csv()),
    "csv, columns sorted as text": ("csv", WIDE.sort_index(axis=1).to_csv()),
    "csv with labels and groups": ("csv", WIDE.assign(label=LABELS, camera=1).to_csv()),
    "csv of a German spreadsheet": (
        "csv",
        "\ufeffScores\r\n\r\n" + WIDE.to_csv(sep=";", decimal=",", lineterminator="\r\n"),
    ),
    "tsv without a header": ("tsv", WIDE.to_csv(sep="\t", header=False)),
    "csv of pandas defaults": ("csv", pd.DataFrame(B).to_csv()),
    "csv of numbers alone": ("csv", pd.DataFrame(B).to_csv(index=False, header=False)),
    "csv under class names": ("csv", WIDE.set_axis(list("abcdefghijkl"), axis=1).to_csv()),
    "wide parquet": ("parquet", WIDE.to_parquet()),
    "parquet of lists": (
        "parquet",
        pd.DataFrame({"id": IDS, "logits": list(B)}).iloc[SHUFFLED].to_parquet(),
    ),
}


@pytest.mark.parametrize("kind", SCORE_FILES)
def test_score_files(cli, arguments, kind):
    assert_clean_result(cli(*arguments(b=SCORE_FILES[kind])))


RECORDS = [
    {"frame_dir": name, "label": int(label)} for name, label in zip(IDS, LABELS, strict=True)
]
LABEL_FILES = {
    "shuffled": ("csv", TABLE.iloc[SHUFFLED].to_csv(index=False)),
    "no header": ("csv", TABLE[["id", "label"]].to_csv(index=False, header=False)),
    "other headings and order": (
        "tsv",
        TABLE[["label", "subject", "id"]]
        .set_axis(["Class", "Subject", "Recording"], axis=1)
        .to_csv(sep="\t", index=False),
    ),
    "title and empty rows": (
        "csv",
        "Test labels;;\n;;\n" + TABLE.to_csv(sep=";", index=False) + "\n\n",
    ),
    "with an index column": ("csv", TABLE.iloc[SHUFFLED].to_csv()),
    "whole floats": ("csv", TABLE.astype({"label": float}).to_csv(index=False)),
    "row numbers from 1": (
        "csv",
        TABLE.assign(id=range(1, COUNT + 1)).iloc[SHUFFLED].to_csv(index=False),
    ),
    "as savetxt writes": ("txt", saved(np.savetxt, LABELS)),
    "mixed line ends": ("csv", TABLE.to_csv(index=False).replace("\n", "\r\n", 99)),
    "plain list": ("txt", "\n".join(map(str, LABELS))),
    "plain list with a heading": ("csv", TABLE["label"].to_csv(index=False)),
    "separated by spaces": (
        "txt",
        TABLE[["id", "label"]].to_csv(sep=" ", index=False, header=False),
    ),
    "npy": ("npy", saved(np.save, LABELS)),
    "one-hot": ("npy", saved(np.save, np.eye(CLASSES)[LABELS])),
    "parquet": ("parquet", TABLE.to_parquet()),
    "pair": ("pkl", pickle.dumps((IDS, LABELS.tolist()))),
    "pyskl": (
        "pkl",
        pickle.dumps(
            {
                "split": {"x_val": IDS[::-1], "x_train": ["z"]},
                "annotations": [{"frame_dir": "z", "label": 0}, *RECORDS],
            }
        ),
    ),
}


@pytest.mark.parametrize("kind", LABEL_FILES)
def test_label_files(cli, arguments, kind):
    assert_clean_result(
        cli(
            *arguments(
                labels=LABEL_FILES[kind], b=SCORE_FILES["npy" if kind != "shuffled" else "csv"]
            )
        )
    )


@pytest.mark.parametrize("table", [TABLE, TABLE[["id", "label"]]], ids=["clusters", "no clusters"])
def test_shuffling_rows_changes_nothing(cli, arguments, table):
    first = cli(*arguments(labels=("csv", table.to_csv(index=False)))).json
    backwards = {"a": ("pkl", with_ids(A[::-1], IDS[::-1])), "b": SCORE_FILES["shuffled dict"]}
    assert (
        cli(*arguments(**backwards, labels=("csv", table.iloc[SHUFFLED].to_csv(index=False)))).json
        == first
    )


NAN = B.copy()
NAN[7, 3] = np.nan
MISTAKES = {
    "'v0x'": {"b": ("pkl", with_ids(B[1:], IDS[1:]))},
    "differ in case only": {
        "labels": ("csv", TABLE.assign(id=TABLE["id"].str.upper()).to_csv(index=False))
    },
    "duplicate ids": {"b": ("csv", WIDE.rename({"v1x": "v0x"}).to_csv())},
    "labels disagree": {"b": ("npz", saved(np.savez, logits=B, labels=np.roll(LABELS, 1)))},
    "has 11 classes": {"b": ("pkl", with_ids(B[:, :-1]))},
    "NaN or infinite scores ('v7x')": {"b": ("pkl", with_ids(NAN))},
    "label_base = 1": {"labels": ("csv", TABLE.assign(label=LABELS + 1).to_csv(index=False))},
    "chance level": {"b": ("npy", saved(np.save, B[SHUFFLED]))},
    "b holds probabilities": {"b": ("pkl", with_ids(softmax(B, axis=1)))},
    "has 239 rows": {"b": ("npy", saved(np.save, B[1:]))},
    "could be the label": {
        "labels": ("csv", pd.DataFrame([A.argmax(1), LABELS]).T.to_csv(index=False, header=False))
    },
    "has no label": {"labels": ("csv", TABLE.to_csv(index=False) + "Total,,240\n")},
    "ids, labels or scores": {"b": ("csv", pd.DataFrame(B, LABELS).to_csv(header=False))},
    "'n/a' where a score": {"b": ("csv", WIDE.astype(object).replace(B[9, 2], "n/a").to_csv())},
    "is empty": {"labels": ("csv", "\n")},
    "as a pickle": {"b": ("pkl", with_ids(B)[:-40])},
    "as a NumPy array": {"b": ("npy", saved(np.save, np.array([{}] * 3)))},
}


@pytest.mark.parametrize("cause", MISTAKES)
def test_mistakes_are_refused_and_change_nothing(refused, arguments, workspace, cause):
    assert cause in refused(*arguments(**MISTAKES[cause]))
    assert not workspace.exists()


def test_declared_exceptions_are_let_in(cli, arguments):
    assert_clean_result(cli(*arguments("--label-base", 1, **MISTAKES["label_base = 1"])))
    assert_clean_result(cli(*arguments("--space", "logits", **MISTAKES["b holds probabilities"])))
    assert (
        cli(*arguments("--allow-chance", "b", **MISTAKES["chance level"])).json["streams"]["b"][
            "accuracy"
        ]
        < 0.2
    )


def test_weights_margin_and_the_written_study(cli, arguments, workspace):
    result = cli(*arguments("--weights", 3, 1, "--margin", 4, "--name", "mine")).json
    assert result["endpoints"][0]["reference"] == ((3 * A + B).argmax(1) == LABELS).mean()
    assert [e["margin"] for e in result["endpoints"]] == [-0.04, -0.04]
    assert cli("run", workspace / "studies/mine/study.toml", "--json").json == result


class Calls:
    def __init__(self, function, *arguments):
        self.call = function, arguments

    def __reduce__(self):
        return self.call


@pytest.mark.parametrize("nested", [False, True])
def test_a_pickle_that_would_run_code_runs_nothing(refused, arguments, tmp_path, nested):
    content = Calls(os.mkdir, str(tmp_path / "ran"))
    if nested:
        content = Calls(torch.storage._load_from_bytes, pickle.dumps(content, protocol=2))
    assert "b.pkl" in refused(*arguments(b=("pkl", pickle.dumps([content]))))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "content",
    [
        Calls(np.ndarray, (1,), np.dtype("O"), bytes(8)),
        np.zeros(2, [("a", "O")]),
        Calls(np.load, "x"),
    ],
)
def test_numpy_is_not_exposed_to_pickles(tmp_path, content):
    (path := tmp_path / "a.pkl").write_bytes(pickle.dumps(content))
    with pytest.raises(InputError):
        read_pickle(path)


@pytest.mark.parametrize(
    "text",
    [
        "yes\nno\nwave, slowly\n",
        "Name\r\nyes\r\n\r\nno\r\nwave, slowly\r\n",
        'id,name\n2,no\n1,yes\n3,"wave, slowly"\n',
        "0;yes\n1;no\n2;wave, slowly\n",
    ],
)
def test_class_names(tmp_path, text):
    (tmp_path / "names[1].csv").write_bytes(text.encode())
    assert load_class_names("names[1].csv", tmp_path, 3) == ["yes", "no", "wave, slowly"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("cluster =", "clustre =", "Did you mean 'cluster'?"),
        ('"setup"', '"setups"', "Did you mean 'setup'?"),
        ("joint = 0.375", "jiont = 0.375", "Did you mean 'joint'?"),
        ("joint = 0.375", "joint = -1", "systems.stream3"),
        ('candidate = "stream3"', 'candidate = "stream"', "unknown system"),
        ('name = "scores"', 'name = "../x"', "cannot be a name"),
        ("[protocol]", "[protocol", "TOML"),
        ("[protocol]", "[protocol]\nreplicates = 10_000_000", "100000"),
        (
            "[protocol]",
            '[protocol]\nendpoints = [{ name = "a", metric = "accuracy", margin_pp = 1 }]',
            "0 or below",
        ),
        (
            "[protocol]",
            '[protocol]\nendpoints = [{ name = "a", metric = "accuracy", margin_pp = -1, '
            'classes = "1-8" }]',
            "within 0-7",
        ),
        ("[scores]", "[samples]\ngroups = { g = '^x(.)' }\n[scores]", "does not match 'clip0'"),
        ('"bone.npz"', '"gone.npz"', "gone.npz: no such file"),
    ],
)
def test_study_file_mistakes(refused, scores, workspace, old, new, cause):
    assert cause in refused("run", edited(scores, old, new))
    assert not workspace.exists()
