"""Several runs of imported scores. All scores here are simulated."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.metrics import f1_score

import streamcut
from streamcut import InputError, Seeds
from streamcut.data.imports.naming import named_files, named_runs
from streamcut.data.store.bundle import read_bundle, write_bundle
from streamcut.data.store.workspace import Workspace
from streamcut.library import bundles

COUNT, CLASSES = 300, 6
_rng = np.random.default_rng(5)
LABELS = _rng.integers(0, CLASSES, COUNT)
SUBJECTS = np.arange(COUNT) % 8
IDS = [f"clip{row}" for row in range(COUNT)]
_shared = 3 * np.eye(CLASSES)[LABELS] + _rng.normal(size=(COUNT, CLASSES))
JOINT, BONE = (_shared + 0.5 * _rng.normal(size=(2, 3, COUNT, CLASSES))).astype(np.float32)


def judged(joint, bone, **options):
    scores = {"joint": Seeds(joint), "bone": Seeds(bone)}
    options = {"groups": {"subject": SUBJECTS}, "drop": "bone"} | options
    return streamcut.compare(scores, LABELS, **options)


def figures(result):
    return result.to_dict()["endpoints"]


def table(scores, rows=slice(None)):
    columns = {f"logit_{c}": scores[:, c] for c in range(CLASSES)}
    return pd.DataFrame({"id": IDS, "label": LABELS, "subject": SUBJECTS, **columns}).iloc[rows]


@pytest.fixture(scope="module")
def three():
    return judged(JOINT, BONE)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Each run in its own order of rows."""
    folder = tmp_path_factory.mktemp("seeds")
    for seed in range(3):
        (folder / f"s{seed}").mkdir()
        for name, runs in (("joint", JOINT), ("bone", BONE)):
            rows = np.random.default_rng(seed).permutation(COUNT)
            table(runs[seed], rows).to_parquet(folder / f"s{seed}/{name}.parquet", index=False)
    return folder


def test_seeds_are_paired_in_order_and_pooled(three):
    top1, macro_f1 = figures(three)
    labels = np.tile(LABELS, 3)
    assert top1["reference"] == pytest.approx(((JOINT + BONE).argmax(2) == LABELS).mean())
    assert macro_f1["candidate"] == pytest.approx(
        f1_score(labels, JOINT.argmax(2).ravel(), average="macro")
    )
    assert (three.study.seeds, top1["clusters"]) == ([1, 2, 3], 8)
    assert figures(judged(JOINT, BONE, groups=None))[0]["clusters"] == COUNT


def test_one_run_stands_beside_each_seed():
    result = judged(JOINT, BONE[:1])
    expected = ((JOINT + BONE[0]).argmax(2) == LABELS).mean()
    assert figures(result)[0]["reference"] == pytest.approx(expected)


def test_study_file_workspace_and_bundle_agree(folder, three, tmp_path):
    files = {n: [f"s{seed}/{n}.parquet" for seed in range(3)] for n in ("joint", "bone")}
    (folder / "study.toml").write_text(
        f'name = "three"\n[scores]\njoint = {json.dumps(files["joint"])}\n'
        f"bone = {{ path = {json.dumps(files['bone'])} }}\n"
        "[systems]\nboth = { joint = 0.5, bone = 0.5 }\nalone = { joint = 1 }\n"
        '[protocol]\nreference = "both"\ncandidate = "alone"\n'
    )
    streamcut.run(folder / "study.toml", workspace=tmp_path / "a")
    stored = streamcut.load("three", tmp_path / "a")
    assert figures(stored) == figures(three)
    provenance = stored.evidence.source.provenance()
    assert [provenance[run]["file"] for run in stored.study.streams["bone"].runs] == files["bone"]

    write_bundle(bundles.gather(stored), tmp_path / "three.zip")
    opened = bundles.take_in(read_bundle(tmp_path / "three.zip")[0], Workspace(tmp_path / "b"))
    assert figures(opened) == figures(three)

    one = {name: folder / paths[0] for name, paths in files.items()}
    later = streamcut.compare(one, drop="bone").save("one", workspace=tmp_path / "a")
    assert later.to_dict()["status"] == "post_hoc"


def test_a_name_given_again_adds_a_seed(folder, three, cli, workspace):
    entries = [f"joint={folder}/s{seed}/joint.parquet" for seed in range(3)]
    entries.append(f"bone={folder}/s*/bone.parquet")
    compared = cli("compare", *entries, "--drop", "bone", "--name", "mine", "--json").json
    assert compared["endpoints"] == figures(three)
    again = cli("run", workspace / "studies/mine/study.toml", "--json").json
    assert (again["version"], again["seeds"]) == (1, compared["seeds"])
    with pytest.raises(InputError, match="joint has 3 files, but takes one"):
        named_files(entries)
    with pytest.raises(InputError, match="two streams would be named"):
        named_runs([*entries, f"{folder}/s0/joint.parquet"])


def test_a_list_of_arrays_is_still_batches():
    batches = {"joint": np.split(JOINT[0], 3), "bone": np.split(BONE[0], 3)}
    assert streamcut.compare(batches, LABELS, drop="bone").study.seeds == [None]
    with pytest.raises(InputError, match="Seeds"):
        streamcut.compare({"joint": list(JOINT), "bone": list(BONE)}, LABELS, drop="bone")


def test_a_search_covers_every_seed():
    scores = {"joint": Seeds(JOINT), "bone": Seeds(BONE[:1])}
    found = streamcut.search(scores, LABELS, margin=5)
    decided = [found.system.predict({"joint": run, "bone": BONE[0]}) for run in JOINT]
    assert found.cost.saving > 0
    assert figures(found)[0]["candidate"] == pytest.approx((np.array(decided) == LABELS).mean())


def within_classes(run):
    rows = np.arange(COUNT)
    for label in range(CLASSES):
        rows[label == LABELS] = np.roll(rows[label == LABELS], 1)
    return run[rows]


COPIES = {
    "the same": lambda run: run,
    "half precision": lambda run: run.astype(np.float16),
    "whole numbers": lambda run: run.round(),
    "softmax": lambda run: softmax(run, axis=1),
    "rounded softmax": lambda run: softmax(run, axis=1).round(2),
    "another scale": lambda run: 3 * run + 1,
    "another engine": lambda run: run + np.random.default_rng(0).normal(0, 0.005, run.shape),
}


@pytest.mark.parametrize("copy", COPIES.values(), ids=COPIES)
def test_a_copy_of_a_run_changes_nothing(copy):
    result = judged([JOINT[0], copy(JOINT[0]), JOINT[1]], [BONE[0], copy(BONE[0]), BONE[1]])
    assert figures(result) == figures(judged(JOINT[:2], BONE[:2]))
    assert "joint (run 2) repeats joint (run 1), so it was left out." in result.notices


def test_copies_alone_are_one_run():
    once = judged(JOINT[:1], BONE[:1], allow_chance=True)
    shuffled = [JOINT[0], within_classes(JOINT[0])]
    assert judged(shuffled, BONE[[0] * 5], allow_chance=True).study.streams == once.study.streams


def test_two_classes_tell_seeds_from_copies():
    labels, (first, second) = LABELS % 2, np.random.default_rng(1).normal(size=(2, COUNT))
    runs = [12 * labels - 6 + noise for noise in (first, second, first.round(2))]
    scores = {"a": Seeds([np.c_[0 * run, run] for run in runs]), "b": np.c_[-runs[0], runs[0]]}
    assert streamcut.compare(scores, labels, drop="b").study.seeds == [1, 2]


@pytest.mark.parametrize(
    ("message", "joint", "bone", "options"),
    [
        ("joint has 3 different runs, but bone has 2", JOINT, BONE[:2], {}),
        ("joint has 3 different runs, but bone has 2", JOINT, BONE[[0, 1, 1]], {}),
        (r"joint \(run 2\) holds probabilities", [JOINT[0], softmax(JOINT[1], 1)], BONE[:1], {}),
        (r"run 2.*299 rows", [JOINT[0], JOINT[1][1:]], BONE[:1], {}),
        (r"run 2.*chance level", [JOINT[0], JOINT[1][::-1]], BONE[:1], {}),
        (r"run 2.*1 missing", [table(JOINT[0]), table(JOINT[1])[1:]], BONE[:1], {}),
        ("seed cannot be the cluster", JOINT, BONE, {"cluster": "seed"}),
        ("a column seed", JOINT, BONE, {"groups": {"seed": SUBJECTS}}),
        ("one file for each seed", [], BONE, {}),
    ],
)
def test_runs_that_do_not_fit_are_refused(message, joint, bone, options):
    with pytest.raises(InputError, match=message):
        judged(joint, bone, **options)
