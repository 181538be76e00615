"""Blank levels, several seeds and a lone reference read the same wherever they are shown."""

import numpy as np
import pytest

import streamcut
from streamcut.queries import slices
from streamcut.queries.payers import payers
from streamcut.queries.verdict import samples_needed
from streamcut.views.tables import levels, quality
from streamcut.views.words import about_levels, about_payers, about_search, about_verdict

SAMPLES = 600
PLACE = np.arange(SAMPLES)
LABELS = PLACE % 3
GROUPS = {"subject": PLACE // 100, "camera": np.where(PLACE // 3 % 2, "left", "")}
NONE = PLACE < 0


def model(wrong, seed=0):
    noise = np.random.default_rng(seed).random((SAMPLES, 3)) / 2
    return np.eye(3)[(LABELS + wrong) % 3] + noise


def replaced(old, new, **options):
    scores = {"old": old, "new": new}
    pair = {"reference": "old", "candidate": "new"}
    return streamcut.compare(scores, LABELS, groups=GROUPS, cluster="subject", **pair, **options)


RUNS = [model(seed == PLACE % 50, seed) for seed in (1, 2, 3)]
OLD = model(PLACE % 50 == 7)


def test_a_blank_level_has_a_name_wherever_it_shows():
    result = replaced(model(NONE), model(PLACE % 6 == 0, 1), endpoints=["top1,each=camera"])
    (table,) = levels.in_turn(result.comparison.estimates, result.margins)
    assert table.frame["Level"].tolist() == ["(blank)", "left"]
    assert "camera (blank) (−33.3 pp)" in str(result)
    assert about_payers.in_group(payers(result.comparison), "camera") == (
        "Fell beyond chance: camera (blank) (100 lost, 0 gained)."
    )
    by_camera = result.by_group("camera")
    assert "from −33.33 pp (camera (blank))" in about_levels.spread(by_camera, "camera")
    assert "most in camera (blank)" in about_search.who_pays(by_camera, "camera")
    assert "For (blank): " in about_verdict.reason(result.comparison.estimates[-1], -0.01, 0.01)
    assert about_levels.spread(by_camera.assign(delta=0.0), "camera") == (
        "The top-1 difference is 0.00 pp in each camera."
    )


def test_a_plan_tells_a_blank_level_from_the_whole_endpoint(tmp_path):
    result = replaced(OLD, RUNS[0], margin=3, endpoints=["top1,each=camera"])
    result.report(tmp_path / "report.html")
    assert "Top-1 accuracy, each camera: (blank)" in (tmp_path / "report.html").read_text()


def test_a_class_that_gains_is_not_among_those_that_fell():
    result = replaced(model(PLACE % 12 == 1), model(PLACE % 12 == 0, 1))
    shifts = slices.by_level(result.comparison, None)
    assert about_levels.beyond_chance(shifts[shifts["beyond_chance"]]) == (
        "Fell beyond chance: class 0 (50 lost, 0 gained). "
        "Rose beyond chance: class 1 (0 lost, 50 gained)."
    )
    assert about_search.who_pays(shifts, None) == (
        "Recall falls in 1 of 3 classes. Beyond chance: class 0 (50 lost, 0 gained)."
    )


@pytest.mark.parametrize(
    ("spec", "seeds"), [("each=seed", [2]), ("seed=3", [2]), ("seed=1,seed=3", [0, 2])]
)
def test_an_endpoint_on_some_seeds_has_the_bounds_of_a_study_of_them_alone(spec, seeds):
    of_all = replaced(OLD, streamcut.Seeds(RUNS), endpoints=[f"top1,{spec}"])
    alone = replaced(OLD, streamcut.Seeds([RUNS[seed] for seed in seeds]), endpoints=["top2"])
    part, whole = of_all.comparison.estimates[-1], alone.comparison.estimates[0]
    part = part.levels.get("3", part)
    assert part.distinct_samples == SAMPLES
    assert (part.delta, part.score_bound, part.skew_bound) == pytest.approx(
        (whole.delta, whole.score_bound, whole.skew_bound)
    )


def test_samples_are_too_few_however_many_seeds_scored_them():
    result = replaced(OLD, streamcut.Seeds(RUNS))
    top1 = result.comparison.estimates[0]
    assert SAMPLES < samples_needed(-0.005, 0.025) == 765 < 3 * SAMPLES
    assert about_verdict.reason(top1, -0.005, 0.025) == (
        "The bootstrap passes, but 600 samples are too few to trust it. Even with no changed "
        "decision this margin needs 765 samples."
    )
    assert quality.bounds([top1]).frame["Samples"].tolist() == [SAMPLES]


@pytest.mark.parametrize("kind", ["cascade", "subset"])
def test_a_search_from_one_stream_says_that_it_tested_nothing(kind):
    found = streamcut.search({"old": OLD, "new": RUNS[0]}, LABELS, reference="old", kind=kind)
    assert "there was nothing to test" in str(found) and not found.search.found
