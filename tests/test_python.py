"""The Python interface: what a caller holds gives the result that files give."""

import doctest
import json
import pickle
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import torch

import streamcut
from streamcut.library import comparing
from tests.support.files import STREAMS
from tests.support.reading import COUNT, IDS, LABELS, NAMES, SHUFFLED, SUBJECTS, TABLE, A, B, save

HISTORY = "study", "version", "earlier_looks"


def but_for(result, *keys):
    return {key: value for key, value in result.items() if key not in keys}


def compare(a=A, b=B, labels=LABELS, **options):
    options = {"groups": {"subject": SUBJECTS}, "drop": "b"} | options
    return streamcut.compare({"a": a, "b": b}, labels, **options)


def numbers(result):
    paired = result.to_dict()["paired"]
    return paired, result.endpoints.to_dict(), result.by_cluster.drop(columns="name").to_dict()


@pytest.fixture(scope="module")
def clean():
    return compare()


def test_the_numbers_are_those_of_numpy(clean):
    both, one = (A + B).argmax(1) == LABELS, A.argmax(1) == LABELS
    assert (clean.paired.lost, clean.paired.gained) == ((both & ~one).sum(), (one & ~both).sum())
    assert clean.endpoints.set_index("name").loc["top1", "delta"] == pytest.approx(
        one.mean() - both.mean()
    )
    assert clean.by_class["candidate_share"].tolist() == [one[c == LABELS].mean() for c in range(6)]
    assert clean.by_cluster["samples"].tolist() == np.bincount(SUBJECTS)[1:].tolist()
    assert (clean.verdict, clean.status, clean.notices) == ("not_met", "imported", [])
    assert clean.to_dict()["cost"] == {
        "unit": "forward passes",
        "basis": "counted",
        "reference": 2,
        "candidate": 1,
        "worst": 1,
        "saving": 0.5,
    }


def test_autsl_equals_the_command_s_json(cli, shared):
    folder, pattern = shared / "data/autsl-scores", r"^(signer\d+)_"
    files, labels = [folder / f"{stream}.pkl" for stream in STREAMS], folder / "test_labels.csv"
    options = "--drop", "bone_motion", "--labels", labels, "--group", f"signer={pattern}"
    printed = but_for(cli("compare", *files, *options, "--json").json, *HISTORY)
    result = streamcut.compare(files, labels, drop="bone_motion", groups={"signer": pattern})
    assert but_for(json.loads(json.dumps(result.to_dict())), *HISTORY) == printed
    assert but_for(result.to_dict(), *HISTORY) == printed

    ids, classes = pd.read_csv(labels, header=None).to_numpy().T
    rows = {file.stem: pickle.loads(file.read_bytes()) for file in files}
    arrays = {stream: np.array([rows[stream][name] for name in ids]) for stream in rows}
    signers = [name.split("_")[0] for name in ids]
    result = streamcut.compare(arrays, classes, drop="bone_motion", groups={"signer": signers})
    # The digest covers the samples' ids, which plain arrays lack.
    assert but_for(result.to_dict(), *HISTORY, "protocol_digest") == but_for(
        printed, "protocol_digest"
    )


LEFT_OVER = SHUFFLED * 3 + 5  # the index of rows that were split from a larger table
TWO_LEVELS = pd.MultiIndex.from_arrays(
    [np.arange(COUNT) % 2, pd.date_range("2020", periods=COUNT, freq="ms")]
)
FRAME = TABLE.set_index("id")
HELD = {
    "tensors": lambda: {
        "a": torch.tensor(A, requires_grad=True),
        "b": list(torch.tensor(B).double().split(64)),
        "labels": list(torch.tensor(LABELS).split(64)),
        "groups": {"subject": torch.tensor(SUBJECTS)},
    },
    "lists": lambda: {"a": A.tolist(), "labels": LABELS.tolist(), "groups": SUBJECTS.tolist()},
    "dicts by id": lambda: {
        "a": dict(zip(IDS[::-1], A[::-1], strict=True)),
        "b": dict(zip(IDS, torch.tensor(B), strict=True)),
        "labels": dict(zip(IDS[SHUFFLED], LABELS[SHUFFLED], strict=True)),
        "groups": {"subject": dict(zip(IDS, SUBJECTS, strict=True))},
    },
    "frames by id": lambda: {
        "a": pd.DataFrame(A, IDS, NAMES).iloc[::-1],
        "b": pd.DataFrame(B, IDS, NAMES).iloc[SHUFFLED, ::-1],
        "labels": FRAME["label"].map(dict(enumerate(NAMES))).astype("category"),
        "groups": FRAME.iloc[::-1][["subject"]],
    },
    "series from a split": lambda: {
        "labels": pd.Series(LABELS, LEFT_OVER, name="subject"),
        "groups": pd.Series(SUBJECTS, LEFT_OVER, name="athlete"),
    },
    "series from a shuffle": lambda: {
        "labels": pd.Series(LABELS, SHUFFLED),
        "groups": {"subject": pd.Series(SUBJECTS, SHUFFLED)},
    },
    "one frame with everything": lambda: {
        "a": TABLE.assign(logits=list(A)),
        "labels": None,
        "groups": None,
    },
    "batches of one size, or with a squeezed last one": lambda: {
        "a": [A[:-1], A[-1]],
        "labels": np.split(LABELS, 2),
        "groups": {"subject": list(torch.tensor(SUBJECTS).split(60))},
    },
    "an index of two levels": lambda: {
        "a": pd.DataFrame(A, TWO_LEVELS).iloc[::-1],
        "b": pd.DataFrame(B, TWO_LEVELS),
        "labels": pd.Series(LABELS, TWO_LEVELS).iloc[SHUFFLED],
        "groups": {"subject": pd.Series(SUBJECTS, TWO_LEVELS)},
    },
    "scikit-learn's classes": lambda: {
        "labels": LABELS * 2 + 1,
        "class_names": np.arange(6) * 2 + 1,
    },
    "an Arrow table": lambda: {"labels": pa.table(TABLE), "groups": None},
    "one-hot labels": lambda: {"labels": np.eye(6)[LABELS]},
    "names": lambda: {"labels": np.array(NAMES)[LABELS], "class_names": np.array(NAMES)},
}


@pytest.mark.parametrize("kind", HELD)
def test_whatever_holds_the_scores(clean, kind):
    assert numbers(compare(**HELD[kind]())) == numbers(clean)


MISTAKES = {
    "unknown stream 'c'": {"drop": "c"},
    r"scores\['b'\]: has 599 rows": {"b": B[1:]},
    r"scores\['b'\]: is at chance": {"b": B[SHUFFLED]},
    r"scores\['b'\]: holds no samples": {"b": None},
    "labels: has 599 rows": {"labels": LABELS[1:], "groups": None},
    "hold no labels": {"labels": None},
    r"groups\['subject'\]: has shape \(599,\)": {"groups": {"subject": SUBJECTS[1:]}},
    "has ids that the scores and labels lack": {"groups": FRAME[["subject"]]},
    "several groups could be": {"groups": {"subject": SUBJECTS, "room": SHUFFLED % 3}},
    "could belong to the samples in two ways": {
        "groups": {"subject": pd.Series(SUBJECTS)[SHUFFLED]}
    },
    "in two ways, since the inputs": {
        "a": pd.DataFrame(A, IDS),
        "b": pd.DataFrame(B, IDS).assign(label=LABELS).iloc[SHUFFLED],
        "labels": None,
    },
    "the group time does not look like a cluster": {"groups": {"time": SUBJECTS}},
    "has no order": {"class_names": set(NAMES)},
    "a weight for each": {"weights": {"a": 1}},
    "margin": {"margin": "much"},
    "masked": {"a": np.ma.masked_greater(A, 4)},
    "cannot be a name": {"name": "../x"},
}


@pytest.mark.parametrize("cause", MISTAKES)
def test_bad_input_raises_input_error(cause):
    with pytest.raises(streamcut.InputError, match=cause):
        compare(**MISTAKES[cause])


def test_weights_and_class_names_go_by_their_keys():
    backwards = {name: number for number, name in reversed([*enumerate(NAMES)])}
    result = compare(weights=pd.Series({"b": 3, "a": 1}), class_names=backwards)
    assert result.endpoints["reference"][0] == ((A + 3 * B).argmax(1) == LABELS).mean()
    assert result.by_class["name"].tolist() == NAMES
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()


def test_a_result_neither_changes_its_arrays_nor_follows_them(clean):
    a, labels = A.copy(), LABELS.copy()
    result = compare(a, labels=labels)
    assert (a == A).all()
    a[:], labels[:] = 0, 0
    assert result.to_dict() == clean.to_dict()


def test_saving_earns_a_status_and_changes_no_number(cli, clean, workspace, tmp_path):
    saved = clean.save("mine", workspace)
    assert (
        saved.to_dict()
        == streamcut.load("mine", workspace).to_dict()
        == cli("gate", "mine", "--json").json
    )
    assert but_for(saved.to_dict(), *HISTORY) == but_for(clean.to_dict(), *HISTORY)
    again = compare(margin=30).save("mine", workspace)
    assert (again.verdict, again.status, again.stored.version) == ("met", "post_hoc", 2)
    assert streamcut.load("mine", workspace, version=1).verdict == "not_met"
    assert again.save("copy", tmp_path / "other").status == "post_hoc"
    with pytest.raises(streamcut.InputError, match="no version 3"):
        streamcut.load("mine", workspace, version=3)


def test_saved_files_get_a_study_file_that_runs(workspace, tmp_path):
    files = {name: save(tmp_path / f"{name}.npy", scores) for name, scores in (("a", A), ("b", B))}
    result = streamcut.compare(files, save(tmp_path / "y.csv", TABLE), drop="b", weights=[2, 1])
    saved = result.save("mine", workspace)
    path = workspace / "studies/mine/study.toml"
    assert streamcut.run(path, workspace).to_dict() == saved.to_dict()
    changed = streamcut.run(path, workspace, settings={"protocol.cluster": "none"}, verbose=False)
    assert changed.by_cluster is None


def test_a_what_if_is_marked_and_never_stored(clean, workspace):
    lenient = clean.what_if(margin=30)
    assert (lenient.verdict, lenient.status, lenient.to_dict()["what_if"]) == ("met", None, True)
    assert "What-if: met" in repr(lenient) and "What-if" not in repr(
        clean.what_if(margin=1).what_if(margin={"macro_f1": 1.5})
    )
    other = clean.what_if(candidate={"b": 1})
    assert other.endpoints["candidate"][0] == (B.argmax(1) == LABELS).mean()
    for keep in (lambda: lenient.save("x", workspace), lambda: other.report(workspace / "r.html")):
        with pytest.raises(streamcut.InputError, match="what-if"):
            keep()
    assert not workspace.exists()


def test_a_notebook_and_a_report_show_the_verdict_with_text_as_text(tmp_path):
    wide = (np.pad(scores, ((0, 0), (0, 1)), constant_values=-9) for scores in (A, B))
    result = compare(*wide, class_names=[*NAMES, "<b>x"], simulated=True)
    result.report(tmp_path / "report.html")
    for page in (result._repr_html_(), (tmp_path / "report.html").read_text()):
        assert all(text in page for text in ("Not met", "Not saved", "Simulated", "&lt;b&gt;x"))
    figure = result._repr_html_()
    ticks = {
        label: float(x) for x, label in re.findall(r'<text x="([\d.]+)"[^>]*>([−\d.]+)<', figure)
    }
    values = sorted((float(label.replace("−", "-")), x) for label, x in ticks.items())
    drawn = [float(x) for x in re.findall(r'<circle cx="([\d.]+)"', figure)]
    assert drawn == pytest.approx(
        np.interp(100 * result.endpoints["delta"], *zip(*values, strict=True)), abs=0.2
    )


def test_comparing_arrays_loads_little_and_writes_nothing(tmp_path):
    code = f"""
import sys, streamcut
assert not {{"numpy", "pandas", "pydantic"}} & sys.modules.keys()
import numpy as np
labels = np.arange({COUNT}) % 3
scores = np.eye(3)[labels] * 4 + np.random.default_rng(0).normal(size=(2, {COUNT}, 3))
result = streamcut.compare(dict(zip("ab", scores)), labels, drop="b")
result.to_dict(), result._repr_html_()
print(sorted({{"torch", "streamlit", "openvino", "onnx"}} & sys.modules.keys()))
"""
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == ("[]\n", "")
    assert list(tmp_path.iterdir()) == []


def test_the_docstring_s_example():
    assert tuple(doctest.testmod(comparing)) == (0, 6)
