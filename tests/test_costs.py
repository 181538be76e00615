"""Counted, declared and measured costs, and a saving that is required in them."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

import streamcut
from tests.conftest import edited
from tests.support.files import STREAMS, ensemble
from tests.test_counting_timing import timing_file
from tests.test_latency import TIMES

COSTS = "--cost", "joint=10,bone=10", "--cost", "joint_motion=5", "--cost", "bone_motion=25"


def test_a_fixed_saving_is_met_exactly_on_the_basis_that_is_named(cli, scores):
    files = [scores.with_name(f"{stream}.npz") for stream in STREAMS]

    def compare(*options):
        return cli(
            "compare", *files, "--drop", "bone_motion", "--margin", "3", *options, "--json"
        ).json

    counted = [compare("--required-saving", percent) for percent in (25, 25.1)]
    assert [result["verdict"] for result in counted] == ["met", "not_met"]
    declared = compare(*COSTS, "--cost-unit", "mJ", "--required-saving", "50", "--name", "energy")
    assert declared["cost"] == {
        "unit": "mJ",
        "basis": "declared",
        "reference": 50,
        "candidate": 25,
        "worst": 25,
        "saving": 0.5,
    }
    assert (declared["verdict"], declared["required_saving"]["basis"]) == ("met", "declared")
    assert "50% in declared costs is met" in cli("gate", "energy").out
    dearer = compare(*COSTS[:-1], "bone_motion=24", "--required-saving", "50")
    assert (
        dearer["verdict"] == "not_met" and dearer["protocol_digest"] != declared["protocol_digest"]
    )
    assert streamcut.load("energy").what_if(candidate="all_streams").verdict == "not_met"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--cost", "joint=1"], "bone has no cost"),
        (["--cost", "jiont=1"], "Did you mean 'joint'"),
        (["--cost", "joint=1,5"], "NAME=NUMBER"),
        ([*COSTS[:-1], "bone_motion=0"], "greater than 0"),
        (["--cost-unit", "J"], "no stream has a cost"),
        ([*COSTS, "--basis", "counted"], "Leave one out"),
        (["--basis", "declared"], "no stream has a cost"),
        (["--basis", "measured"], "need a network"),
    ],
)
def test_costs_that_do_not_add_up_are_refused(options, message, refused, scores, workspace):
    assert message in refused("search", *sorted(scores.parent.glob("*.npz")), *options)
    assert not workspace.exists()


@pytest.mark.parametrize("harder", [0, 1.5])
def test_a_cascades_saving_needs_its_lower_bound(harder):
    scores, labels = ensemble(2400, noise=(0.5, 0.5))
    site = np.arange(2400) % 8
    scores = {name: s / (1 + harder * (site == 0))[:, None] for name, s in scores.items()}
    found = streamcut.search(scores, labels, groups={"site": site}, margin=2, required_saving=1)
    went_on, z = found.evidence.stops(found.comparison.candidate), stats.norm.ppf(0.975)
    by_site = [0.5 - went_on[site == level].mean() / 2 for level in range(8)]
    quantile = stats.t.ppf(0.975, 7) + (2 * z * z + 1) / (3 * 8**0.5)
    between = np.mean(by_site) - quantile * stats.sem(by_site)
    within = 0.5 - proportion_confint(went_on.sum(), 2400, 0.05, "wilson")[1] / 2
    assert found.required_saving.bound == approx(min(between, within))
    assert found.verdict == "met" and found.required_saving.bound < found.cost.saving
    barely = 100 * found.cost.saving - 0.01
    tight = streamcut.search(
        scores, labels, groups={"site": site}, margin=2, required_saving=barely
    )
    assert tight.verdict == "not_met" and "required saving has not been shown" in str(tight)


def test_a_variant_has_no_cost_unless_it_states_one(refused, clips):
    edited(clips, "[systems]", "cost = 2\n\n[variants.short]\nframes = 4\n\n[systems]")
    assert "short.joint has no cost" in refused("run", clips)


def test_measured_costs_are_taken_once(cli, trained, workspace, tmp_path, timed_here):
    (study := tmp_path / "timed.toml").write_text("""
        name = "timed"
        stored = "clips"
        systems.both = { joint = 1, bone = 1 }
        [protocol]
        reference = "both"
        search = "subset"
        cost_basis = "measured"
        latency = { protocol = "quick", engine = "eager" }
        endpoints = [{ name = "top1", metric = "accuracy", margin_pp = -90 }]
    """)
    first = cli("run", study, "--json").json
    cost = first["cost"]
    assert (first["verdict"], cost["basis"], cost["unit"]) == ("met", "measured", "ms")
    assert 0 < cost["candidate"] < cost["reference"]
    again = streamcut.search(study="timed", kind="subset", margin=80)
    assert again.cost.reference == cost["reference"]

    # The answer's own timing, here made up, takes 45 ms: far more than its streams' times.
    budget = f"protocol.search = {{ kind = 'subset', budget = {cost['reference']} }}"
    assert cli("run", study, "--set", budget, "--json").json["verdict"] == "met"
    cli("latency", "timed", "--load", timing_file(workspace, "timed", TIMES, "resident"))
    gate = cli("gate", "timed")
    assert gate.code == 1 and "its own timing exceeds the budget" in gate.out
