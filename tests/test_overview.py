"""The answer in brief: who pays, the cheapest certified system, and the decimals of a bound."""

from dataclasses import replace
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

import streamcut
from streamcut.pages.shared.searches import TriedSearch, losses_of
from streamcut.queries.payers import payers
from streamcut.queries.search import effort
from streamcut.queries.search.luck import FairBounds
from streamcut.queries.search.walk import Walk
from streamcut.views import overview
from streamcut.views.figures import PINK
from streamcut.views.figures.quality import bounds
from streamcut.views.tables import quality
from tests.support.files import write_scores

CLASSES, SAMPLES = 10, 3000
LABELS = np.arange(SAMPLES) % CLASSES
GROUPS = {"subject": np.arange(SAMPLES) // 500, "camera": np.arange(SAMPLES) // CLASSES % 3}


def flipping(lost, gained):
    """An old and a new model that differ on these samples alone."""
    noise = np.random.default_rng(0).random((2, SAMPLES, CLASSES)) / 2
    old, new = (np.eye(CLASSES)[(LABELS + wrong) % CLASSES] for wrong in (gained, lost))
    return streamcut.compare(
        {"old": old + noise[0], "new": new + noise[1]},
        LABELS,
        reference="old",
        candidate="new",
        groups=GROUPS,
        cluster="subject",
    )


def findings(result):
    return {finding.topic: finding for finding in overview.all_findings(result)}


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    folder = tmp_path_factory.mktemp("overview")
    return streamcut.run(write_scores(folder), workspace=folder / "workspace")


@pytest.mark.parametrize("seed", range(3))
def test_beyond_chance_is_an_exact_sign_test_over_all_that_were_looked_at(seed):
    luck = np.random.default_rng(seed).random(SAMPLES)
    lost = luck < 0.02 + 0.006 * LABELS * (GROUPS["subject"] % 2 + 1) / 2
    gained = luck > 0.99
    found = payers(flipping(lost, gained).comparison)
    assert [(each.group, each.looked_at) for each in found] == [
        (None, 10),
        ("subject", 6),
        ("camera", 3),
    ]
    decided = []
    for each, codes, tests in zip(found, [LABELS, *GROUPS.values()], (10, 12, 6), strict=True):
        downs, ups = np.bincount(codes, lost).astype(int), np.bincount(codes, gained).astype(int)
        beyond = [
            binomtest(down, down + up, alternative="greater").pvalue <= 0.025 / tests
            for down, up in zip(downs, ups, strict=True)
        ]
        assert each.beyond_chance == sum(beyond)
        ranked = sorted(range(len(beyond)), key=lambda i: (not beyond[i], ups[i] - downs[i]))
        assert [(p.index, p.beyond_chance) for p in each.worst] == [
            (index, beyond[index]) for index in ranked[:3]
        ]
        decided += beyond
    assert set(decided) == {True, False}


def test_the_worst_of_many_classes_is_not_enough():
    """Eight losses and no gain have p = 0.004, which ten classes make unremarkable. Nine do not."""
    nothing = np.zeros(SAMPLES, bool)
    spread_out = (LABELS == 4) & (np.arange(SAMPLES) // CLASSES % 34 == 0)
    assert spread_out.sum() == 9
    nine = findings(flipping(spread_out, nothing))["payers"]
    assert nine.figure == "1 class"
    assert nine.text.startswith("Beyond chance: class 4 (−3.0 pp). Within chance: subject 0 ")
    spread_out[4] = False
    eight = findings(flipping(spread_out, nothing))["payers"]
    assert eight.figure == "None beyond chance"
    assert eight.text.startswith("The largest losses: class 4 (−2.7 pp), subject ")
    assert findings(flipping(nothing, spread_out))["payers"].figure == "None"


def test_the_command_and_the_notebook_show_the_same_findings(result):
    found, counts = findings(result), result.paired
    assert [finding.figure for finding in found.values()] == [
        f"{counts.changed} decisions",
        "25.0% of passes",
        "None beyond chance",
        f"Saves {result.what_if(search='cascade').cost.saving:.1%} of passes",
    ]
    assert f"{counts.lost} turned wrong and {counts.gained} right" in found["change"].text
    for finding in found.values():
        assert finding.line in str(result).splitlines()
        assert f"<strong>{finding.figure}.</strong>" in result._repr_html_()
    assert "top1" not in str(result) and "macro_f1" not in str(result)


def test_the_cheapest_follows_the_margins_and_its_link_finds_it_again(result):
    savings = []
    for margin in ({"top1": 0.6}, {}, {"top1": 2, "macro_f1": 3}):
        tried = result.what_if(margin=margin)
        again = TriedSearch("cascade", losses_of(tried), None).on(result)
        assert again.margins == tried.margins
        cheapest = overview.cheapest(tried)
        assert cheapest.mark == "Explored" and f"{again.cost.saving:.1%}" in cheapest.figure
        savings.append(again.cost.saving)
    assert savings == sorted(set(savings))
    assert losses_of(tried) == "2"
    assert overview.cheapest(result.what_if(margin=0)).figure == "The reference"


def test_no_search_has_its_reason(result, monkeypatch):
    found = streamcut.search(
        result.evidence.scores(["joint", "bone"]), result.evidence.samples.labels
    )
    assert (overview.cheapest(found).figure, overview.cheapest(found).mark) == (
        "This candidate",
        "",
    )
    names = found.comparison
    reverse = found.what_if(reference=names.candidate_name, candidate=names.reference_name)
    assert "the reference is a cascade" in overview.cheapest(reverse).text
    monkeypatch.setattr(effort, "MOST_SCORES", 4000 * 100 * 4 - 1)
    too_large = overview.cheapest(result)
    assert (too_large.figure, "takes a while" in too_large.text) == ("Not searched", True)


def test_a_walk_goes_no_further_than_it_must_and_survives_an_interruption(result, monkeypatch):
    whole = result.what_if(search="cascade").search.walk
    steps, walk = whole.steps, Walk(whole.evidence, whole.reference, whole.plan)
    certified = walk.certified(result.margins)
    assert 0 < len(certified) < len(steps) - 10 and certified == steps[: len(certified)]

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(FairBounds, "of", interrupt)
        walk.certified([-1, -1])
    assert walk.steps == steps


def test_a_searched_answer_shows_its_search_bound(result):
    searched = result.what_if(search="cascade")
    estimates = searched.comparison.estimates
    drawn = {trace.name: trace.x for trace in bounds(estimates, searched.margins).data}
    assert list(drawn["Search bound"]) == [100 * e.search_bound for e in estimates]
    assert searched._repr_html_().count(PINK) == 1 + len(estimates)
    assert PINK not in result._repr_html_()
    assert "Search bound" not in [t.name for t in bounds(result.comparison.estimates, [0, 0]).data]


@given(
    margin=st.integers(1, 5000).map(lambda n: -n / 100_000),
    gap=st.tuples(st.sampled_from([-1, 1]), st.floats(-11, -2)).map(lambda g: g[0] * 10 ** g[1]),
)
def test_a_printed_bound_is_on_the_true_side_of_its_printed_margin(result, margin, gap):
    estimate = replace(result.comparison.estimates[0], bootstrap_bound=margin + gap)
    row = quality.at_margins(result.comparison, [estimate], [margin]).as_text().iloc[0]
    bound, shown = Decimal(row["Bootstrap bound (pp)"]), Decimal(row["Margin (pp)"])
    assert float(shown) == pytest.approx(100 * margin, abs=1e-12)
    assert (bound > shown, bound < shown) == (gap > 0, gap < 0)


def test_decimals_show_one_sample_and_no_more(result):
    assert quality.endpoints(result.comparison).as_text()["Difference (pp)"][0] == "-0.70"
    assert "by −0.70 percentage points (pp)" in repr(result)
