"""Cascades and calibration against direct computation."""

import numpy as np
import pytest
from pytest import approx
from scipy.special import softmax
from sklearn.calibration import calibration_curve
from sklearn.metrics import log_loss

from streamcut import load
from streamcut.queries import drill, explore
from streamcut.queries.evidence import Comparison
from streamcut.views.study_export import new_study_text
from tests.support.files import STREAMS


@pytest.fixture
def comparison(cli, scores, workspace):
    cli("run", scores)
    return Comparison.frozen(load("scores", workspace).evidence)


@pytest.fixture
def saved(scores):
    files = {stream: np.load(scores.with_name(f"{stream}.npz")) for stream in STREAMS}
    return {stream: file["logits"].astype(float) for stream, file in files.items()}, files["joint"][
        "labels"
    ]


def test_cascade_is_judged_and_saved_like_any_system(comparison, saved, cli, scores, workspace):
    z, labels = saved
    early, whole = (
        (z["joint"] + z["bone"]) / 2,
        sum(w * z[n] for n, w in comparison.reference.weights.items()),
    )
    sure = softmax(early, axis=1).max(axis=1) >= 0.6
    accuracy = (np.where(sure, early.argmax(1), whole.argmax(1)) == labels).mean()
    cascade = comparison.reference.replace(first=("joint", "bone"), threshold=0.6)
    scores.write_text(new_study_text(load("scores", workspace).what_if(candidate=cascade), None))
    result = cli("run", scores, "--json").json
    assert (result["study"], result["status"]) == ("scores-explored", "post_hoc")
    assert result["endpoints"][0]["candidate"] == approx(accuracy)
    assert result["systems"]["explored"]["forwards"] == approx(4 - 2 * sure.mean())


@pytest.mark.parametrize("space", ["logits", "probabilities"])
def test_calibration(comparison, saved, space):
    z, labels = saved
    weights = comparison.candidate.weights
    if space == "logits":
        p = softmax(sum(w * z[name] for name, w in weights.items()), axis=1)
    else:
        p = sum(w * softmax(z[name], axis=1) for name, w in weights.items())
    calibration = explore.calibration(
        comparison.evidence, comparison.candidate.replace(space=space)
    )
    accuracy, confidence = calibration_curve(p.argmax(1) == labels, p.max(1), n_bins=15)
    assert calibration.nll == approx(log_loss(labels, p), rel=1e-5)
    assert calibration.bins["accuracy"].tolist() == approx(accuracy)
    assert calibration.ece == approx(
        np.average(abs(accuracy - confidence), weights=calibration.bins["samples"]), rel=1e-4
    )


def test_the_removed_stream_explains_each_lost_sample(comparison):
    rows = drill.Filter(outcome="lost").rows(comparison)
    assert len(rows) > 10
    for row in rows:
        rival, leads = drill.true_class_lead(comparison, row)
        totals = leads.groupby("role")["lead"].sum()
        assert rival == comparison.pair.candidate[row]
        assert totals["candidate"] < 0 < totals["reference"]
        assert leads.loc[leads["stream"] == "bone_motion", "lead"].item() > 0
