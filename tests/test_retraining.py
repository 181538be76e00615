"""The spread between seeds, and the bound that covers retraining. All scores are simulated."""

from itertools import combinations

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import balanced_accuracy_score, f1_score, top_k_accuracy_score

import streamcut
from benchmarks import retraining
from streamcut import Seeds

COUNT, CLASSES = 600, 5
_rng = np.random.default_rng(3)
LABELS, SUBJECTS = _rng.integers(0, CLASSES, COUNT), np.arange(COUNT) % 12
_leads = np.array([2.0, 2.1, 2.6, 3.6])[:, None, None]  # the old model's, then each new seed's
OLD, *NEW = _leads * np.eye(CLASSES)[LABELS] + _rng.normal(size=(4, COUNT, CLASSES))


def judged(runs, **options):
    scores = {"old": OLD, "new": Seeds(runs)}
    groups = {"subject": SUBJECTS, "half": SUBJECTS // 6}
    options = {"reference": "old", "candidate": "new", "cluster": "subject", **options}
    return streamcut.compare(scores, LABELS, groups=groups, **options)


def newly_wrong(scores):
    return ((OLD.argmax(1) == LABELS) & (scores.argmax(1) != LABELS)).mean()


ORACLES = {
    "top1": lambda scores: (scores.argmax(1) == LABELS).mean(),
    "macro_f1": lambda scores: f1_score(LABELS, scores.argmax(1), average="macro"),
    "top2": lambda scores: top_k_accuracy_score(LABELS, scores, k=2),
    "mean_class_accuracy": lambda scores: balanced_accuracy_score(LABELS, scores.argmax(1)),
    "newly_wrong": lambda scores: 1 - newly_wrong(scores),
    "top1_half_1": lambda scores: (scores.argmax(1) == LABELS)[SUBJECTS >= 6].mean(),
}


def test_every_endpoint_has_its_seeds_and_its_bound():
    added = ["top2", "mean_class_accuracy", "newly_wrong,cap=9", "top1,half=1"]
    described = judged(NEW, endpoints=added).to_dict()
    assert [endpoint["name"] for endpoint in described["endpoints"]] == list(ORACLES)
    for endpoint, oracle in zip(described["endpoints"], ORACLES.values(), strict=True):
        gains = np.array([oracle(run) - oracle(OLD) for run in NEW])
        spread = described["seeds"]["endpoints"][endpoint["name"]]["delta"]
        assert spread["by_seed"] == pytest.approx(gains)
        assert (spread["mean"], spread["sd"]) == pytest.approx((gains.mean(), stats.tstd(gains)))
        student = stats.ttest_1samp(gains, 0, alternative="greater")
        of_seeds = gains.mean() - student.confidence_interval(1 - 0.05 / 6).low
        own = min(endpoint["bootstrap_bound"], endpoint["cautious_bound"])
        distance = np.hypot(endpoint["delta"] - own, of_seeds)
        expected = min(endpoint["delta"], gains.mean()) - distance
        assert endpoint["retraining_bound"] == pytest.approx(expected)


def test_levels_in_turn_take_the_lowest_and_chosen_seeds_have_none():
    added = ["top1,half=0", "top1,half=1", "top1,each=half", "top1,each=seed"]
    *_, first, second, each, by_seed = judged(NEW, endpoints=added).to_dict()["endpoints"]
    lowest = min(first["retraining_bound"], second["retraining_bound"])
    assert (each["retraining_bound"], by_seed["retraining_bound"]) == (pytest.approx(lowest), None)


def test_it_says_what_is_not_covered(tmp_path):
    result = judged(NEW)
    churn = np.mean([(a.argmax(1) != b.argmax(1)).mean() for a, b in combinations(NEW, 2)])
    spread = result.to_dict()["seeds"]
    assert (spread["retrained"], spread["held_fixed"]) == (["new"], ["old"])
    assert spread["churn"] == {"reference": None, "candidate": pytest.approx(churn)}
    assert spread["endpoints"]["top1"]["reference"]["sd"] is None
    assert result.verdict == "met"
    result.report(tmp_path / "report.html")
    for text in (str(result), (tmp_path / "report.html").read_text(encoding="utf-8")):
        assert "does not cover retraining old, which has one run" in text
        assert "With retraining, the margin is not shown to hold for any endpoint." in text
    assert "margins hold, but no gain is shown for any" in str(result.what_if(margin=40))
    steady = 5 * np.eye(CLASSES)[LABELS] + np.random.default_rng(0).normal(size=(3, *OLD.shape))
    assert "With retraining, every bound is above its margin." in str(judged(steady))


def test_a_copy_does_not_make_a_third_seed():
    result = judged([*NEW[:2], NEW[0].round(2)])
    assert result.endpoints["retraining_bound"].isna().all()
    assert "needs 3 seeds or more" in str(result)


def test_one_run_shows_nothing_about_seeds():
    result = judged(NEW[:1])
    assert "seed" not in str(result).lower()
    assert "seeds" not in result.to_dict()


def test_it_holds_where_the_bound_for_given_runs_does_not():
    row = retraining.run_case(retraining.Case(3, 16, 500, seed_sd=0.015), studies=60)
    assert row["errors_with_retraining"]["accuracy"] < 4 < row["errors_of_own_bound"]["accuracy"]
