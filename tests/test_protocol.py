"""Freezing, versions, status and the gate."""

import numpy as np
import pytest

from tests.conftest import edited, query


def with_margin(study, margin):
    endpoint = f'endpoints = [{{ name = "top1", metric = "accuracy", margin_pp = {margin} }}]\n'
    study.write_text(study.read_text().partition("endpoints")[0] + endpoint)
    return study


def test_an_edit_is_a_new_post_hoc_version_and_the_first_stays(cli, scores, workspace):
    def run():
        result = cli("run", scores, "--json").json
        return result["version"], result["status"], result["earlier_looks"]

    original = scores.read_text()
    assert run() == run() == (1, "imported", 0)
    with_margin(scores, -2)
    assert run() == (2, "post_hoc", 1)
    assert query(workspace, "select count(*) from studies union all select count(*) from runs") == [
        (2,),
        (4,),
    ]
    edited(scores, 'name = "scores"', 'name = "fresh"')
    assert run() == (1, "post_hoc", 1)
    assert cli("remove", "scores").code == cli("remove", "fresh").code == 0
    with_margin(scores, -3)
    assert run() == (1, "post_hoc", 2)
    scores.write_text(original)
    assert run() == (1, "imported", 0)


def test_trained_scores_are_prespecified_until_they_have_been_seen(cli, trained):
    study, result = trained
    assert (result["status"], result["earlier_looks"]) == ("prespecified", 0)
    looked = cli("run", study, "--set", "protocol.alpha=0.1", "--set", "name=other", "--json")
    assert "Nothing to train" in looked.err
    assert looked.json["status"] == "post_hoc"
    fresh = cli("run", study, "--set", "training.seed=8", "--workers", 1, "--json").json
    assert (fresh["status"], fresh["earlier_looks"]) == ("prespecified", 2)


def test_the_gate_uses_the_stored_draws(cli, scores, monkeypatch):
    result = cli("run", scores, "--json").json
    monkeypatch.setattr(
        np.random, "default_rng", lambda seed: np.random.Generator(np.random.MT19937(1))
    )
    assert cli("gate", "scores", "--json").json == result


def test_a_changed_file_is_never_served_stale(cli, scores):
    before = cli("run", scores, "--json").json
    scores.with_name("bone_motion.npz").write_bytes(scores.with_name("joint.npz").read_bytes())
    after = cli("run", scores, "--json").json
    assert (
        after["streams"]["bone_motion"]
        == before["streams"]["joint"]
        != before["streams"]["bone_motion"]
    )


def test_gate_exit_codes(cli, scores):
    endpoint = cli("run", with_margin(scores, -1), "--json").json["endpoints"][0]
    low, high = 100 * endpoint["cautious_bound"], 100 * endpoint["bootstrap_bound"]
    assert low < high < 0
    for margin, code in ((low - 0.01, 0), ((low + high) / 2, 3), (high + 0.01, 1)):
        assert cli("run", with_margin(scores, margin)).code == 0
        assert cli("gate", "scores").code == code


def test_a_study_without_a_protocol_only_describes(cli, refused, scores):
    scores.write_text(scores.read_text().partition("[protocol]")[0])
    result = cli("run", scores, "--json").json
    assert (result["verdict"], list(result["systems"])) == (None, ["full4", "stream3"])
    assert "no [protocol]" in refused("gate", "scores")
    assert "Did you mean 'scores'" in refused("gate", "score")


@pytest.mark.parametrize("classes", ["3", "[3]", '"3"'])
def test_a_guardrail_is_one_class_recall(cli, scores, classes):
    edited(with_margin(scores, -1), "margin_pp", f"classes = {classes}, margin_pp")
    result = cli("run", scores, "--json").json
    assert result["endpoints"][0]["delta"] == result["by_class"][3]["delta"]
    assert result["endpoints"][0]["samples"] == 500
