"""The stream paper's figures and the real score files' right answers, through the commands."""

import pickle

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from streamcut.queries.latency import saving_ceiling
from tests.support.driving import command
from tests.support.files import STREAMS


def table_4(shared):
    """Its cells as they are printed, as options that claim them."""
    lines = (shared / "papers/stream-reduction.txt").read_text().split("\nTable 4.")[1].splitlines()
    for endpoint, row in zip(("top1", "top1_a61_a120", "macro_f1"), lines[3:], strict=False):
        cells = zip(("full4", "stream3", "difference", "bound"), row.split("\t")[1:], strict=False)
        yield from (f"--set=claims.{endpoint}.{name}={cell}" for name, cell in cells)


@pytest.fixture(scope="module")
def paper(twin, shared, tmp_path_factory):
    workspace = tmp_path_factory.mktemp("paper")
    result = command(workspace, "run", twin, *table_4(shared), "--json").json
    gate = command(workspace, "gate", "paper-twin", "--json")
    assert (gate.code, gate.json) == (0, result)
    return result


def test_endpoints(paper, shared):
    published = pd.read_csv(shared / "data/stream-paper/endpoints.csv")
    top1, later, f1 = endpoints = paper["endpoints"]
    for key in ("reference", "candidate", "delta"):
        assert [e[key] for e in endpoints] == approx(published[key].tolist(), abs=1e-12)
    assert [e["p_adjusted"] for e in endpoints] == approx([3 / 10_001] * 3)
    assert [e["bootstrap_bound"] for e in (top1, later)] == approx(
        published["one_sided_lcb"][:2].tolist(), abs=1e-12
    )
    assert f1["bootstrap_bound"] == approx(-0.0025, abs=2e-4)
    assert [top1["jackknife_bound"], later["jackknife_bound"]] == approx(
        [-0.002208514811, -0.004259503579], abs=1e-12
    )
    assert [top1["score_bound"], later["score_bound"]] == approx(
        [-0.001997775, -0.003888859], abs=1e-9
    )
    assert [e["clusters"] for e in endpoints] == [16, 7, 16]
    assert top1["leave_one_out"] == approx([-0.001007, -0.000388], abs=5e-7)
    assert later["leave_one_out"] == approx([-0.002420, -0.001417], abs=5e-7)
    assert (paper["verdict"], paper["status"]) == ("met", "imported")


def test_table_4_as_claims(paper):
    outcomes = {claim["name"]: claim["outcome"] for claim in paper["claims"]}
    # That bound rests on single predictions, which were not published.
    assert outcomes.pop("macro_f1.bound") == "differs"
    assert list(outcomes.values()) == ["agrees"] * 11


def test_decisions(paper):
    assert paper["paired"] == {
        "both_correct": 52_392,
        "lost": 605,
        "gained": 559,
        "both_wrong": 5921,
        "changed": 1778,
    }
    assert (paper["wrong_to_other_wrong"], paper["normalisation_disagreements"]) == (614, 0)
    assert {name: (rate["count"], rate["of"]) for name, rate in paper["rates"].items()} == {
        "negative_flip_rate": (605, 59_477),
        "positive_flip_rate": (559, 59_477),
        "churn": (1778, 59_477),
        "backward_trust": (52_392, 52_997),
        "backward_error": (5921, 6526),
    }


def test_classes_and_setups(paper):
    classes, setups = (
        pd.DataFrame(paper[key]).set_index("name")["delta"] for key in ("by_class", "by_cluster")
    )
    assert np.sign(classes).value_counts().to_dict() == {-1: 61, 0: 22, 1: 37}
    assert (classes.idxmin()[:4], classes.idxmax()[:4]) == ("A073", "A030")
    assert [classes.min(), classes.max()] == approx([-0.024590, 0.031873], abs=5e-7)
    assert (setups.idxmin(), setups.idxmax()) == ("21", "17")
    assert [setups.min(), setups.max()] == approx([-0.006063, 0.003834], abs=5e-7)
    assert [
        cluster["name"] for cluster in paper["by_cluster"] if cluster["group"] == "top1_a61_a120"
    ] == [str(s) for s in range(19, 32, 2)]


def test_saving_ceiling():
    assert saving_ceiling(55.2887745, 56.177438) == approx(0.015819, abs=5e-7)


def test_autsl(cli, shared):
    result = cli("run", shared / "studies/autsl.toml", "--json").json
    assert list(result["paired"].values()) == [3594, 15, 15, 118, 38]
    assert [e["bootstrap_bound"] for e in result["endpoints"]] == approx(
        [-0.002712477396, -0.002427756885], abs=1e-12
    )
    assert [round(s["accuracy"] * 3742) for s in result["streams"].values()] == [
        3568,
        3581,
        3488,
        3491,
    ]
    assert result["verdict"] == "met"


def test_autsl_in_one_command(cli, shared):
    folder = shared / "data/autsl-scores"
    finished = cli(
        "compare",
        *(folder / f"{stream}.pkl" for stream in reversed(STREAMS)),
        "--drop",
        "bone_motion",
        "--labels",
        folder / "test_labels.csv",
        "--class-names",
        folder / "SignList_ClassId_TR_EN.csv",
        "--group",
        r"signer=^(signer\d+)_",
        "--cluster",
        "signer",
        "--json",
    )
    assert finished.json["endpoints"][0]["bootstrap_bound"] == approx(-0.002712477396, abs=1e-12)
    assert finished.json["by_class"][1]["name"] == "hurry"
    assert "0.375 joint + 0.375 bone + 0.25 joint_motion" in finished.err


def test_placeholder_labels_are_refused(refused, shared, workspace):
    folder = shared / "data/autsl-scores"
    message = refused(
        "compare",
        folder / "joint.pkl",
        folder / "bone.pkl",
        "--drop",
        "bone",
        "--labels",
        folder / "test_labels_pseudo.pkl",
    )
    assert "chance level" in message
    assert "test_labels_pseudo.pkl" in message
    assert not workspace.exists()


def test_nucla_scores_with_labels_from_one(cli, shared):
    scores, labels = (
        shared / "data/nucla/epoch1_test_score.pkl",
        shared / "data/nucla/val_label.pkl",
    )
    result = cli(
        "compare", f"a={scores}", f"b={scores}", "--drop", "b", "--labels", labels, "--json"
    ).json
    assert (result["paired"]["both_correct"], result["samples"], result["cluster"]) == (
        435,
        464,
        "subject",
    )


def test_mmaction2_dumps(cli, shared):
    folder = shared / "data/mmaction2-scores"
    finished = cli(
        "compare",
        folder / "fuse_joint.pkl",
        folder / "fuse_bone.pkl",
        "--drop",
        "fuse_bone",
        "--json",
    )
    assert finished.json["endpoints"][0]["reference"] == approx(56 / 60)
    assert "Scores: probabilities" in finished.err


def test_uav_human_ids_give_groups(cli, shared, tmp_path):
    labels = shared / "data/uav-human-ids/v1_test_label.pkl"
    _, classes = pickle.loads(labels.read_bytes())
    np.save(path := tmp_path / "a.npy", np.eye(155)[classes] * 3 - 1)
    result = cli(
        "compare",
        path,
        f"b={path}",
        "--drop",
        "b",
        "--labels",
        labels,
        "--cluster",
        "subject",
        "--json",
    ).json
    from streamcut.data.clips.formats.uav_human import SPLITS

    assert result["samples"] == 6307
    assert tuple(int(cluster["name"]) for cluster in result["by_cluster"]) == SPLITS["csv1"].test


def test_ntu_ids_are_rebuilt_for_scores_without_any(cli, twin, tmp_path):
    for stream in STREAMS:
        np.save(tmp_path / f"{stream}.npy", np.load(twin.with_name(f"{stream}.npz"))["logits"])
    result = cli(
        "compare", *(tmp_path / f"{s}.npy" for s in STREAMS), "--drop", "bone_motion", "--json"
    ).json
    assert (result["cluster"], result["paired"]["lost"], len(result["by_cluster"])) == (
        "setup",
        605,
        16,
    )
    assert "NTU 120 xset" in result["notices"][0]
