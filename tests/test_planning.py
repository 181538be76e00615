"""Plans, against studies that are drawn sample by sample and judged by the verdict itself."""

import json

import numpy as np
import pytest
from statsmodels.stats.oneway import anova_oneway

import streamcut
from benchmarks import plan_power
from benchmarks.plan_power import Case
from streamcut.data.protocol import Protocol, draw_clusters
from streamcut.data.samples import Grouping
from streamcut.queries import bounds
from streamcut.queries.estimating import cautious_bound, estimate
from streamcut.queries.pairs import PairedDecisions
from streamcut.queries.power.spread import spread_between
from streamcut.views.report import build_report


def judged(clusters, samples, *, spread=0.0, lost=2.0, gained=1.8, copies=1, **options):
    case = Case(
        name="", clusters=clusters, samples=samples, lost=lost, gained=gained, spread=spread
    )
    drawn = plan_power.draw(case, clusters, np.random.default_rng(5))
    streams = {name: drawn[name] for name in ("old", "new")}
    return streamcut.compare(
        streams if copies == 1 else {n: streamcut.Seeds([s] * copies) for n, s in streams.items()},
        drawn["labels"],
        reference="old",
        candidate="new",
        groups={name: drawn[name] for name in ("subject", "camera")},
        **{"cluster": "subject" if samples > 1 else "none"} | options,
    )


@pytest.mark.parametrize(
    "case",
    [
        Case(name="clusters", clusters=8, samples=250, lost=2, gained=2, spread=1, classes=3),
        Case(name="independent", clusters=200, samples=1, lost=1, gained=1, classes=3),
    ],
    ids=lambda case: case.name,
)
def test_power_is_the_share_of_studies_that_the_verdict_meets(case):
    rng, protocol = np.random.default_rng(0), Protocol(reference="", candidate="")
    draws, margin, lowest = draw_clusters(case.clusters, 200, 0), 2.5, []
    for _ in range(400):
        drawn = plan_power.draw(case, case.clusters, rng)
        old, new = (drawn[name].argmax(axis=1) for name in ("old", "new"))
        pair = PairedDecisions(labels=drawn["labels"], reference=old, candidate=new, classes=3)
        clusters = Grouping([""] * case.clusters, drawn["subject"])
        lowest.append(min(e.lower_bound for e in estimate(pair, clusters, protocol, draws)))
    met = np.mean(np.array(lowest) > -margin / 100)
    assumed = {name: getattr(case, name) for name in ("lost", "gained", "spread")}
    design = {"clusters": case.clusters, "samples": case.samples}
    (row,) = streamcut.plan(**assumed, **design, margin=margin).to_list()
    assert 0.2 < met < 0.85
    assert row["power"] == pytest.approx(met, abs=0.07)
    assert row["smallest_margin"] == pytest.approx(np.quantile(lowest, 0.2), rel=0.1)


def test_the_formulas_give_arrays_what_they_give_single_studies():
    lost, gained, samples = np.array([[0, 5, 60, 605], [0, 9, 0, 559], [60, 300, 60, 59477.0]])
    singly = [bounds.score_bound(*row, 0.02) for row in zip(lost, gained, samples, strict=True)]
    assert bounds.score_bound(lost, gained, samples, 0.02) == pytest.approx(singly, abs=1e-12)


def test_with_no_change_the_score_bound_alone_sets_the_need():
    # z^2 * 0.99 / 0.01 = 380.3 samples
    plan = streamcut.plan(lost=0, independent=True, samples=[380, 381])
    assert plan.designs["power"].tolist() == [0, 1]
    assert plan.needed == (400, 1)


def test_the_spread_is_that_of_an_analysis_of_variance():
    rng = np.random.default_rng(1)
    groups = [rng.normal(rng.normal(0, 0.5), 1, 40) for _ in range(9)]
    centred = np.array(groups) - np.mean(groups)
    found = spread_between(np.full(9, 40.0), centred.sum(axis=1), np.square(centred).sum())
    within = np.var(groups, axis=1, ddof=1).mean()
    ratio = anova_oneway(groups, use_var="equal").statistic
    assert found.real**2 == pytest.approx(within * (ratio - 1) / 40)
    assert found.real < found.real_high < 2 * found.real


@pytest.mark.parametrize("spread", [0, 2])
def test_a_pilot_tells_real_spread_from_sampling_noise(spread):
    pilot = judged(200, 200, spread=spread)
    assert pilot.by_cluster["delta"].std() > (spread + 0.2) / 100
    top1 = streamcut.plan(pilot).outlook.pilot.measures[0]
    assert top1.spread.real == pytest.approx(spread / 100, abs=0.004)


@pytest.mark.parametrize(("spread", "more_samples_help"), [(0, True), (2, False)])
def test_what_would_settle_it_is_the_plans_own_row(spread, more_samples_help):
    result = judged(6, 500, spread=spread, lost=3, gained=3.2, margin=1)
    settle, plan = result.to_dict()["would_settle"], streamcut.plan(result)
    assert result.verdict != "met"
    assert plan.needed == (settle["clusters"], 500) and settle["clusters"] > 6
    assert f"about {settle['clusters']} subjects of this size" in settle["text"]
    assert settle["text"] in str(result) and settle["text"] in str(plan)
    power = plan.designs.set_index(["samples", "clusters"])
    assert (power["power_if_lucky"] <= power["power"]).all()
    at_size = power.loc[500]
    assert at_size["power"].ge(0.8).idxmax() == settle["clusters"]
    assert at_size["power_if_lucky"][settle["clusters"]] < 0.7
    assert ("cannot" in settle["text"]) != more_samples_help
    if more_samples_help:
        assert power["power"][settle["samples_with_same_clusters"], 6] >= 0.8


def test_only_a_lack_of_data_gets_the_sentence():
    result = judged(6, 500, lost=3, gained=1, margin=10)
    for margin, is_open in ((10, False), (2.5, True), (0.5, False)):
        tried = result.what_if(margin=margin)
        assert (tried.to_dict()["would_settle"] is not None) == is_open
        assert ("a new study with" in str(tried)) == is_open
    assert "No amount of data" in str(streamcut.plan(result, margin=0.5))


def test_repeating_a_run_adds_no_power():
    once, thrice = (streamcut.plan(judged(6, 200, spread=1, copies=n)).designs for n in (1, 3))
    columns = ["clusters", "samples", "power"]
    np.testing.assert_allclose(thrice[columns], once[columns], atol=0.05)


def test_every_new_cluster_must_pass_an_endpoint_on_each():
    pilot = judged(8, 400, spread=1, endpoints=["top1,each=subject,margin=4"])
    pair, protocol = pilot.comparison.pair, pilot.evidence.protocol
    rng, each, lowest = np.random.default_rng(2), protocol.endpoints[-1], []
    measure = (plan := streamcut.plan(pilot, clusters=[4, 40], samples=400)).outlook.pilot.measures[
        -1
    ]
    lost, spread = 100 * pilot.paired.lost / len(pair.labels), 100 * measure.spread.real
    case = Case(
        name="",
        clusters=4,
        samples=400,
        lost=lost,
        gained=lost + 100 * measure.difference,
        spread=spread,
    )
    for _ in range(150):
        drawn = plan_power.draw(case, 4, rng)
        clusters = Grouping.of(drawn["subject"])
        old, new = (drawn[name].argmax(axis=1) for name in ("old", "new"))
        pair = PairedDecisions(
            labels=drawn["labels"],
            reference=old,
            candidate=new,
            classes=10,
            groups={"subject": clusters},
        )
        lowest.append(cautious_bound(pair, each, clusters, protocol.endpoint_alpha))
    few, many = (row["endpoints"][-1]["power"] for row in plan.to_list())
    assert few == pytest.approx(np.mean(np.array(lowest) > -0.04), abs=0.1)
    assert many == pytest.approx(few**10, abs=0.03)


def test_only_its_own_samples_help_an_endpoint_on_a_named_cluster():
    pilot = judged(6, 500, lost=1.5, endpoints=["top1,subject=2,margin=2"])
    rows = streamcut.plan(pilot, clusters=[6, 60], samples=[100, 5000]).to_list()
    small, more_clusters, more_samples, _ = (row["endpoints"][-1]["power"] for row in rows)
    assert small == more_clusters < 0.5 < more_samples
    with pytest.raises(streamcut.InputError, match="single clusters"):
        streamcut.plan(pilot, independent=True).to_list()


def test_a_search_that_found_nothing_is_planned_for_its_first_step():
    drawn = plan_power.draw(
        Case(name="", clusters=4, samples=50, lost=2, gained=2), 4, np.random.default_rng(3)
    )
    scores = {name: drawn[name] for name in ("old", "new")}
    result = streamcut.search(scores, drawn["labels"], groups={"subject": drawn["subject"]})
    assert not result.search.found
    plan = streamcut.plan(result)
    # Its first step changes no decision, so 381 samples pass the score bound.
    assert plan.needed == (8, 50) and "first step" in str(plan)
    assert "about 8 subjects" in str(result)


def test_the_report_plans_only_where_data_is_lacking():
    for margin, is_open in ((10, False), (1, True)):
        result = judged(6, 100, lost=1, gained=2, margin=margin)
        tables = [table.name for table in build_report(result).tables]
        assert ("plan" in tables) == is_open


def test_many_levels_are_planned_only_on_request():
    result = judged(
        3,
        100,
        lost=1,
        gained=1,
        endpoints=[f"top1,margin=9,name=e{n}" for n in range(39)],
        margin=2,
    )
    assert "streamcut plan" in result.to_dict()["would_settle"]["text"]


def test_one_cluster_cannot_show_a_spread():
    pilot = judged(1, 2000, margin=5)
    assert pilot.to_dict()["would_settle"]["clusters"] is None
    with pytest.raises(streamcut.InputError, match="one cluster"):
        streamcut.plan(pilot)
    narrow, wide = (streamcut.plan(pilot, spread=s).needed.clusters for s in (0.5, 8))
    assert narrow < wide


def test_the_command_plans_named_designs_from_a_stored_pilot(cli, scores, tmp_path):
    assert cli("run", scores).code == 0
    rows = cli("plan", "scores", "--clusters", "30, 8", "--samples", 100, "--json").json
    assert [(row["clusters"], row["samples"]) for row in rows] == [(8, 100), (30, 100)]
    assert rows[0]["power"] < rows[1]["power"]
    assert rows == json.loads(
        json.dumps(streamcut.plan("scores", clusters=[8, 30], samples=100).to_list())
    )
    loss = 1e-6 - 100 * rows[1]["smallest_margin"]
    at_margin = streamcut.plan("scores", clusters=30, samples=100, margin=loss)
    assert at_margin.designs["power"][0] == pytest.approx(0.8, abs=0.005)
    assert "Assumed: the candidate loses 1% of the samples" in cli("plan", "--samples", 50).out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--samples 2,000", "whole numbers"),
        ("--samples 1,500", "without a comma"),
        ("--clusters 1", "from 2"),
        ("--clusters 9999999999", "past the limit"),
        ("--lost nan", "from 0 to 100"),
        ("--lost 70 --gained 40", "add up to 110%"),
        ("--lost 0.01 --spread 5", "cannot differ"),
        ("--independent --spread 1", "no spread"),
        ("--independent --clusters 4 --samples 9", "no clusters"),
        ("any --lost 1", "a pilot shows"),
    ],
)
def test_options_that_make_no_sense_are_refused(refused, options, cause):
    assert cause in refused("plan", *options.split())
