"""Macro-F1 covers the classes that have test samples."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import f1_score

from streamcut.data.protocol import Protocol
from streamcut.data.samples import Grouping
from streamcut.queries import counts
from streamcut.queries.pairs import PairedDecisions
from tests.test_statistics import estimates, random_pair

MACRO_F1 = Protocol(reference="a", candidate="b").endpoints[1]
BOUNDS = ("bootstrap_bound", "jackknife_bound", "score_bound", "cautious_bound", "upper_bound")


@pytest.mark.parametrize("stored", [True, False])
def test_classes_without_samples_change_no_value_and_no_bound(stored):
    pair, codes = random_pair(2, 300, 6), np.arange(300) % 9
    spread = PairedDecisions(
        labels=7 * pair.labels,
        reference=7 * pair.reference,
        candidate=7 * pair.candidate,
        classes=50,
    )
    narrow, wide = (estimates(each, codes, stored=stored)[2] for each in (pair, spread))
    expected = f1_score(pair.labels, pair.candidate, labels=range(5), average="macro")
    assert wide.candidate == approx(expected)
    assert [getattr(wide, name) for name in BOUNDS] == [getattr(narrow, name) for name in BOUNDS]
    assert (narrow.classes_left_out, len(wide.classes_left_out)) == ([5], 45)


def test_classes_without_samples_take_no_room():
    pair = replace(random_pair(2, 300, 6), classes=10_000)
    tally = counts.cluster_counts(pair, MACRO_F1, Grouping.of(np.arange(300) % 9))
    assert tally.by_cluster.shape == (9, 4 * 5)


def test_unused_outputs_do_not_dilute_a_loss(cli, tmp_path):
    labels = np.arange(6000) % 4
    wrong = np.where(np.arange(6000) % 25 == 0, (labels + 1) % 4, labels)
    files = {"old": 9 * np.eye(40)[labels], "new": 5 * np.eye(40)[wrong], "labels": labels}
    for name, array in files.items():
        np.save(tmp_path / name, array)
    old, new, truth = (tmp_path / f"{name}.npy" for name in files)
    pair = "--drop", "old"
    result = cli("compare", old, new, *pair, "--labels", truth, "--name", "a", "--json").json
    macro_f1 = result["endpoints"][1]
    assert (macro_f1["delta"], macro_f1["verdict"]) == (approx(-0.04), "not_met")
    assert macro_f1["classes_left_out"] == [row["name"] for row in result["by_class"][4:]]
    cli("report", "a", "--out", tmp_path / "a.html")
    assert "without a test sample, 36 of 40" in (tmp_path / "a.html").read_text()

    guardrail = "{ name = 'rare', metric = 'accuracy', classes = [3, 4], margin_pp = -9 }"
    study = tmp_path / "workspace/studies/a/study.toml"
    guarded = cli("run", study, "--set", f"protocol.endpoints = [{guardrail}]", "--json").json
    assert [notice for notice in guarded["notices"] if "leaves out" in notice] == [
        "The endpoint rare leaves out the classes without a test sample, 1 of 2 "
        f"({result['by_class'][4]['name']!r})."
    ]


def test_mmaction2(cli, shared):
    folder = shared / "data/mmaction2-scores"
    files = f"joint={folder}/fuse_joint.pkl", f"bone={folder}/fuse_bone.pkl"
    macro_f1 = cli("compare", *files, "--drop", "bone", "--json").json["endpoints"][1]
    assert macro_f1["reference"] == approx(0.9194, abs=5e-5)
    assert len(macro_f1["classes_left_out"]) == 60
