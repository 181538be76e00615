"""What the report works out beforehand for its script."""

import numpy as np
import pytest

import streamcut
from streamcut.queries.drill import Filter
from streamcut.queries.search import margins, options
from streamcut.queries.search.answer import answer_of
from streamcut.views.report import blocks, build_report, changed, what_ifs
from streamcut.views.words import for_paper

_RNG = np.random.default_rng(5)
LABELS, ROOMS = _RNG.integers(0, 6, 1500), _RNG.integers(1, 13, 1500)
_COMMON = 1.5 * np.eye(6)[LABELS] + _RNG.normal(size=(1500, 6))
SCORES = {name: (_COMMON + _RNG.normal(size=_COMMON.shape)).astype("f4") for name in "xyz"}
GRID = [[-step / 1000 for step in range(60, -1, -2)]] * 2


def compare(**settings):
    return streamcut.compare(SCORES, LABELS, drop="z", groups={"room": ROOMS}, **settings)


@pytest.fixture(scope="module")
def result():
    return compare(margin=3)


def first_allowed(listed, places):
    allowed = (o for o in listed if all(np.less_equal(places, o.last)))
    return next((option.answer.system for option in allowed), None)


@pytest.mark.parametrize("settings", ["cascade", {"kind": "cascade", "budget": 2}, "subset"])
def test_the_first_option_that_margins_allow_is_the_search_s_answer(result, settings):
    answer = result.what_if(search=settings).search
    listed, seen = list(options.Options(answer, GRID)), set()
    for places in np.random.default_rng(0).integers(0, len(GRID[0]), (150, 2)):
        wanted = answer_of(answer.walk, answer.settings, [GRID[0][place] for place in places])
        assert first_allowed(listed, places) == (wanted.system if wanted.found else None)
        seen.add(repr(wanted.system))
    assert len(seen) > (1 if settings == "subset" else 4)


def test_a_few_options_are_certified_all_the_same_and_say_that_they_are_few(result, monkeypatch):
    monkeypatch.setattr(options, "WORK", 0)
    answer = result.what_if(search="cascade").search
    listed = list(options.Options(answer, GRID))
    rounded = margins.savings_by_loss(answer).query("found")["saving"]
    assert [option.answer.cost.saving for option in listed] == sorted({*rounded}, reverse=True)
    for option in listed:
        certified = answer.walk.certified([GRID[0][place] for place in option.last])
        systems = [answer.walk.plan.system(step.index) for step in certified]
        assert min(option.last) < 0 or option.answer.system in systems
    assert all("may save more" in found.note for found in build_report(result).what_ifs.certified)


def test_no_margin_makes_up_for_a_required_saving(cli, scores, workspace):
    cli("run", scores, "--set", "protocol.required_saving_percent=90")
    headlines = what_ifs.work_out(streamcut.load("scores", workspace), None).headlines
    assert [headline.label for headline in headlines] == ["What-if: not met"] * 3
    assert "required saving of 90%" in headlines[0].text


def test_a_search_that_found_nothing_passes_nothing_at_wider_margins():
    report = build_report(streamcut.search(SCORES, LABELS, groups={"room": ROOMS}, margin=0.01))
    assert {headline.verdict for headline in report.what_ifs.headlines} == {None}
    assert {v for slider in report.what_ifs.sliders for v in slider.texts["verdict"]} == {""}
    assert report.what_ifs.certified[0].figure.startswith("Saves")


def test_thinned_sliders_tip_at_the_same_margins(result, monkeypatch):
    def tips(slider):
        ranks, places = slider.texts["rank"], slider.margins_pp
        return [places[n - 1 : n + 1] for n in range(1, len(ranks)) if ranks[n] != ranks[n - 1]]

    whole = what_ifs.work_out(result, None).sliders[0]
    monkeypatch.setattr(what_ifs, "MOST_POSITIONS", 20)
    thinned = what_ifs.work_out(result, None).sliders[0]
    assert len(thinned.margins_pp) < 20 < len(whole.margins_pp)
    assert tips(thinned) == tips(whole) != []


def test_past_its_limits_it_says_what_it_leaves_out(result, monkeypatch):
    counts = result.paired
    monkeypatch.setattr(changed, "MOST_SAMPLES", counts.lost + counts.gained - 1)
    monkeypatch.setattr(blocks, "MOST_ROWS", 10)
    report = build_report(result)
    assert len(report.changed.lookup["columns"][0]["codes"]) == counts.lost
    openable = [o for o in ("lost", "gained", "changed") if report.changed.where(Filter(outcome=o))]
    assert openable == ["lost"]
    page = report.html()
    assert "leaves out: gained, wrong to other wrong" in page and "first 10 of 12 rows" in page


def test_predicted_labels_have_a_report_without_subsets_or_a_search():
    decided = {name: SCORES[name].argmax(axis=1) for name in "xy"}
    report = build_report(streamcut.compare(decided, LABELS, reference="x", candidate="y"))
    assert {"Subsets", "Search"}.isdisjoint(report.sections) and "Classes" in report.sections
    assert report.what_ifs.certified == [] and 'type="range"' in report.html()


def test_the_paragraph_gives_the_figures_and_claims_no_more_than_the_verdict(result):
    before = (sum(SCORES.values()).argmax(axis=1) == LABELS).mean()
    strict = for_paper.paragraph(compare(margin=0.1, simulated=True))
    assert f"On top-1 accuracy, the reference reached {before:.2%}" in strict
    assert "1,500 simulated test samples" in strict and "12 clusters by room" in strict
    assert "did not meet" in strict and "therefore met" not in strict
    assert "therefore met" in for_paper.paragraph(compare(margin=20))
