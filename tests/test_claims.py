"""Claimed figures beside the recomputed ones."""

from decimal import ROUND_HALF_DOWN, ROUND_HALF_UP, Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score, top_k_accuracy_score

import streamcut
from streamcut.data.claims import PrintedFigure
from streamcut.queries.rounding import Reading
from tests.conftest import query

LABELS = np.arange(2000) % 4


def right_on(count):
    """The wrong ones are scattered, and the last sample is right."""
    return 2 * np.eye(4)[np.where(np.arange(1, 2001) * 37 % 2000 < count, LABELS, (LABELS + 1) % 4)]


# Together they decide as `main` does: 89.15%, against 89.05% for `spare` alone.
SCORES = {"main": 3 * right_on(1783), "spare": right_on(1781)}


def checked(claims, scores=SCORES, **options):
    result = streamcut.compare(scores, LABELS, keep="spare", claims=claims, **options)
    return result.claims.set_index("name")


@given(st.sampled_from([8, 16, 40, 464, 2000, 59_477]), st.floats(-1, 1), st.integers(0, 5))
def test_a_figure_agrees_only_if_exact_arithmetic_rounds_to_it(samples, share, decimals):
    count, step = round(share * samples), Decimal(1).scaleb(-decimals)
    exact = Decimal(100 * count) / samples
    rounded = {exact.quantize(step, rule) for rule in (ROUND_HALF_UP, ROUND_HALF_DOWN)}
    for printed in (min(rounded) + offset * step for offset in range(-2, 3)):
        reading = Reading(PrintedFigure.read(f"{printed:f}"), is_fraction=False)
        assert reading.is_rounded(count / samples) == (printed in rounded)


@pytest.mark.parametrize(
    "printed",
    [
        "-0.10",
        "−0.10",
        "–0,10",
        "- 0.10 pp",
        "$-0.10\\%$",
        "(−.10 p.p.)",
        "-0·10\u202f%",
        "\uff0d\uff10.10",
        "-0.10(2)",
        "-0.10 (0.03)",
        "-0.10% (↓0.3%)",
        "-0.10 (±0.03)",
        "(-0.10 ± 0.03)%",
        "-0.10²",
        "-0.10†",
        "**-0.10**",
        "\\textbf{-0.10}",
        "$-0{,}10\\,\\%$",
        "$-0.10_{\\pm 0.03}$",
    ],
)
def test_figures_are_read_as_papers_print_them(printed):
    assert str(PrintedFigure.read(printed).number) == "-0.10"


@pytest.mark.parametrize(
    "printed",
    ["", "nan", "89 10", "1,234.5", "89.1/90.2", "<0.1", "25 ms", "89.1{2}", "89.1₂", "8²9", "1)2"],
)
def test_what_is_no_single_figure_is_refused(printed):
    with pytest.raises(streamcut.InputError, match=r"claims.main: .* is not a figure"):
        checked({"main": printed})


@pytest.mark.parametrize(
    ("name", "printed", "outcome", "reason"),
    [
        ("main", "89.1", "agrees", None),  # a tie
        ("main", "89.2", "agrees", None),
        ("main", "89.10", "differs", None),
        ("reference", "0.8915", "agrees", None),
        ("candidate.top1", "89,05 %", "agrees", None),
        ("top1.spare", "89.05 ± 0.3", "agrees", "Only the first figure"),
        ("spare", "0.8905%", "differs", None),
        ("spare", 89, "agrees", None),
        ("spare", "1", "differs", None),  # which as a fraction would fit, as would the next two
        ("saving", "0", "differs", "time_saving"),
        ("saving", "1", "differs", "time_saving"),
        ("difference", "−0.10", "agrees", None),
        ("difference", "0.10", "differs", "other way round"),
        ("difference", "-0.0010", "differs", "as a fraction. If that is meant, write -0.10%"),
        ("difference", "0.00", "differs", None),  # which as a fraction would fit
        ("top1.bound", "-5.0", "differs", "seed"),
        ("saving", "50%", "agrees", None),
        ("saving", "48.7", "differs", "time_saving"),
        ("time_saving", "50", "not_checkable", "not been timed"),
        ("mian", "89.15", "not_checkable", "Did you mean 'main'?"),
        ("top1.hands", "80.0", "not_checkable", "Unknown system or stream 'hands'"),
        ("macro-f1.main", "89.1", "not_checkable", "Did you mean 'macro_f1'?"),
        ("top1", "89.1", "not_checkable", "top1.candidate"),
    ],
)
def test_outcomes(name, printed, outcome, reason):
    claim = checked({name: printed}).loc[name]
    assert claim["outcome"] == outcome
    assert reason in claim["reason"] if reason else claim["reason"] is None


def test_a_difference_follows_its_row_and_may_come_from_rounded_values():
    assert set(checked({"spare": "0.8905", "difference": "-0.0010"})["outcome"]) == {"agrees"}
    scores = {"main": 3 * right_on(1784)[:1999], "spare": right_on(1770)[:1999]}  # main: 89.19

    def claim(name, printed):
        result = streamcut.compare(scores, LABELS[:1999], keep="spare", claims={name: printed})
        return result.to_dict()["claims"][0]

    assert claim("main", "89.1")["outcome"] == "differs"
    assert "cut off" in claim("main", "89.1")["reason"]
    reading = Reading(PrintedFigure.read("0.0"), is_fraction=False)
    assert reading.is_difference_of_rounded(0.8914, 0.8906)
    assert not reading.is_difference_of_rounded(0.8916, 0.8908)
    scores |= {"main": 3 * right_on(1788)[:1999], "spare": right_on(1771)[:1999]}
    found = claim("difference", "0")  # 89.39 and 88.54 both print as 89
    assert (found["outcome"], found["recomputed"]) == ("agrees", pytest.approx(-17 / 1999))
    assert "rounded values" in found["reason"]
    assert claim("difference", "-2")["outcome"] == "differs"


def test_small_figures_are_in_percent_unless_printed_as_the_fractions_beside_them():
    def outcome(name, printed, **beside):
        claims = {name: printed} | beside
        return checked(claims, endpoints=["newly_wrong,cap=2"]).loc[name, "outcome"]

    cap = "newly_wrong.candidate"  # 2 of 2,000 samples, as is the difference
    assert outcome(cap, "0.1") == outcome(cap, "0.10") == "agrees"
    assert outcome(cap, "0.0") == outcome(cap, "0.00") == "differs"
    assert outcome(cap, "0.001", spare="0.8905") == "agrees"
    assert outcome("difference", "0.0", spare="0.8905") == "differs"
    assert outcome("difference", "-0.1", spare="0.8905") == "agrees"


def test_any_endpoint_of_any_stream_and_no_what_if_moves_it():
    scores = SCORES | {"k8.third": right_on(1200)}
    result = streamcut.compare(scores, LABELS, keep="spare", claims={"macro_f1.k8.third": "60"})
    expected = f1_score(LABELS, scores["k8.third"].argmax(1), average="macro")
    assert result.claims["recomputed"].tolist() == pytest.approx([expected])
    result = streamcut.compare(SCORES, LABELS, keep="spare", claims={"candidate": "89.05"})
    tried = result.what_if(candidate={"main": 1}, margin=3)
    assert tried.to_dict()["claims"] == result.to_dict()["claims"]
    with pytest.raises(streamcut.InputError, match="lost any final zeros"):
        checked({"main": 89.10})


def test_the_other_endpoints(scores, workspace):
    data = {name: np.load(scores.parent / f"{name}.npz") for name in ("joint", "bone")}
    joint, labels, setups = (data["joint"][key] for key in ("logits", "labels", "setups"))
    right, both = joint.argmax(1) == labels, (joint + data["bone"]["logits"]).argmax(1) == labels
    expected = {
        "top2.joint": top_k_accuracy_score(labels, joint, k=2),
        "first.joint": right[setups == 1].mean(),
        "worst.joint": None,
        "flips.candidate": (both & ~right).mean(),
    }
    endpoints = [
        {"name": "top2", "metric": "accuracy", "k": 2, "margin_pp": -1},
        {"name": "first", "metric": "accuracy", "where": {"setup": 1}, "margin_pp": -1},
        {"name": "worst", "metric": "accuracy", "each": "setup", "margin_pp": -1},
        {"name": "flips", "metric": "newly_wrong", "cap_percent": 5},
    ]
    settings = {
        "systems": {"two": {"joint": 1, "bone": 1}, "one": {"joint": 1}},
        "protocol": {
            "reference": "two",
            "candidate": "one",
            "endpoints": endpoints,
            "replicates": 100,
        },
        "claims": {name: f"{value or 0:.3%}" for name, value in expected.items()},
    }
    result = streamcut.run(scores, workspace, settings=settings, verbose=False)
    outcomes = result.claims["outcome"].tolist()
    assert outcomes == ["agrees", "agrees", "not_checkable", "agrees"]


def test_claims_change_no_verdict_and_add_no_look(cli, scores, workspace, tmp_path):
    before = cli("run", scores, "--json").json
    assert (
        "claims" not in before and "claim" not in cli("run", scores).out.split("\n", 1)[1].lower()
    )
    scores.write_text(scores.read_text() + "\n[claims]\nsaving = 25.00\ntop1.full4 = 12.50\n")
    after = cli("run", scores, "--set", "claims.joint=10.0", "--json").json
    claims = {c["name"]: (c["printed"], c["outcome"]) for c in after.pop("claims")}
    assert claims == {
        "saving": ("25.00", "agrees"),
        "top1.full4": ("12.50", "differs"),
        "joint": ("10.0", "differs"),
    }
    assert after == before | {"version": 2}
    assert query(workspace, "select count(*) from protocols") == [(1,)]
    gate = cli("gate", "scores")
    assert gate.code == {"met": 0, "not_met": 1, "inconclusive": 3}[before["verdict"]]
    cli("bundle", "scores", "--out", tmp_path / "b.zip")
    opened = cli("open", tmp_path / "b.zip", "--workspace", tmp_path / "other").out
    assert "Of 3 claimed figures, 1 agrees to the printed digits and 2 differ." in opened
    with pytest.raises(streamcut.InputError, match="lost any final zeros"):
        streamcut.run(scores, workspace, settings={"claims.joint": 10.0})


def test_the_option_of_compare_and_search(cli, refused, scores, workspace):
    files = [scores.parent / "joint.npz", scores.parent / "bone.npz", "--name", "mine"]
    claim = ["--claim", "saving=50,00 %"]
    assert cli("compare", *files, "--drop", "bone", *claim, "--json").json["claims"] == [
        {
            "name": "saving",
            "printed": "50,00 %",
            "claimed": 0.5,
            "recomputed": 0.5,
            "outcome": "agrees",
            "reason": None,
        }
    ]
    assert 'saving = "50,00 %"' in (workspace / "studies/mine/study.toml").read_text()
    found = cli("search", "--study", "mine", *claim, "--json").json
    assert found["claims"][0]["recomputed"] == found["cost"]["saving"]
    assert "twice" in refused("compare", *files, "--drop", "bone", *claim, *claim)
    assert "one NAME=FIGURE" in refused("search", *files, "--claim", "joint=1,bone=2")
