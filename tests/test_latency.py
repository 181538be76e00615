"""The timing protocols' arithmetic on made-up traces, and real timings' bookkeeping."""

import json
from datetime import datetime

import numpy as np
import pandas as pd
from pytest import approx, raises
from scipy import stats

from streamcut.data.errors import InputError
from streamcut.data.protocol import TimingSettings
from streamcut.data.samples import Grouping, Samples
from streamcut.data.store.records import Timing, Trace
from streamcut.data.store.workspace import Workspace
from streamcut.pipeline.latency.designs import TIMING_DESIGNS, choose_clips
from streamcut.pipeline.latency.stream_costs import measure_streams
from streamcut.queries import catalogue
from streamcut.queries.latency import summarise
from streamcut.views.words import about_time
from tests.conftest import query
from tests.support.driving import command, finish, start

TIMES = np.random.default_rng(0).uniform(0.9, 1.1, (2, 3, 40)) * np.array([60, 45])[:, None, None]


def made_up(regime, times=TIMES, **fields):
    rows = [
        (
            regime,
            process,
            clip,
            f"s{clip % 10 + 1}",
            role,
            stage,
            share * times[index, process, clip],
        )
        for index, role in enumerate(("reference", "candidate"))
        for process, clip in np.ndindex(3, 40)
        for stage, share in (("total", 1), ("forward a", 0.9), ("access", 0.1))
    ]
    names = {"study": "scores", "reference": "full4", "candidate": "stream3", "pair": "0" * 32}
    facts = dict.fromkeys(("host", "device", "runtime", "networks"), "made up") | {
        "threads": 1,
        "other_load": 0,
    }
    flags = {"random_weights": True, "random_clips": True, "created": datetime(2027, 1, 1)}
    timing = Timing.parse({**names, **facts, **flags, "settings": {"protocol": "store"}, **fields})
    return timing, pd.DataFrame(rows, columns=list(Trace.model_fields))


def test_processes_that_disagree_cannot_meet_a_required_saving():
    uneven = TIMES.copy()
    uneven[0, 0] *= 1.5  # something slowed the reference in one process
    steady, shaken = (
        summarise(*made_up("resident", times, bounds_means=True)).regime
        for times in (TIMES, uneven)
    )
    savings = 1 - uneven[1].mean(axis=1) / uneven[0].mean(axis=1)
    interval = stats.ttest_1samp(savings, 0).confidence_interval(0.95)
    assert shaken.process_bound == approx(interval.low) and shaken.saving_bound > 0.3
    assert (steady.verdict(0.2), steady.verdict(0.3)) == ("met", "not_met")
    assert shaken.verdict(0.3) == "inconclusive"


def test_a_saving_that_the_two_times_do_not_give_is_explained():
    uneven = TIMES.copy()
    uneven[0, 0] *= 2
    steady, shaken = (summarise(*made_up("resident", times)) for times in (TIMES, uneven))
    assert about_time.why_not_the_ratio(steady) == ""
    assert f"give {1 - uneven[1].mean() / uneven[0].mean():.1%}." in (
        about_time.why_not_the_ratio(shaken)
    )


def test_store_estimator_and_bound():
    (regime,) = summarise(*made_up("warm_reuse")).regimes
    reference, candidate = np.median(TIMES, axis=1)
    saving = 1 - candidate.sum() / reference.sum()
    draws = np.random.default_rng(314_159).integers(0, 10, (10_000, 10))
    sums = [times.reshape(4, 10).sum(axis=0)[draws].sum(axis=1) for times in (reference, candidate)]
    bound = 2 * saving - np.quantile(1 - sums[1] / sums[0], 0.975, method="higher")
    assert (regime.saving, regime.saving_bound) == approx((saving, bound))
    assert regime.saving_ceiling == approx(1 - 0.9 * TIMES[1].mean() / TIMES[0].mean())
    assert (regime.verdict(0.2), regime.verdict(saving)) == ("met", "not_met")


def test_resident_estimator_and_noise():
    summary = summarise(*made_up("resident"))
    means, (regime,) = TIMES.mean(axis=2), summary.regimes
    assert (regime.reference.mean_ms, regime.reference.sd_ms) == approx(
        (means[0].mean(), means[0].std(ddof=1))
    )
    assert regime.saving == approx((1 - means[1] / means[0]).mean())
    assert regime.candidate.p95_ms == approx(np.percentile(TIMES[1], 95))
    uneven = TIMES * np.array([1, 1, 1.5])[:, None]
    noisy = [
        summarise(*made_up("resident", other_load=0.4)).noisy,
        summarise(*made_up("resident", uneven)).noisy,
    ]
    assert (summary.noisy, noisy) == (False, [True, True])
    busy, spread = (
        about_time.timing_caveats(summarise(*timing))[-1]
        for timing in (made_up("resident", other_load=0.4), made_up("resident", uneven))
    )
    assert "used up to 40%" in busy and "means differ" in spread and "quiet" not in spread


def test_a_resident_bound_lies_below_the_saving_that_is_quoted():
    times = np.ones((2, 3, 40)) * np.array([4, 1])[:, None, None]
    # Each clip's short run is interrupted in one process, and its long run in all three.
    times[0] += 1
    times[1, np.arange(40) % 3, np.arange(40)] += 1
    now, released = (
        summarise(*made_up("resident", times, **fields)).regime
        for fields in ({"bounds_means": True}, {})
    )
    assert (now.saving, now.saving_bound) == approx((1 - 4 / 3 / 5, 1 - 4 / 3 / 5))
    assert (released.saving, released.saving_bound) == approx((now.saving, 1 - 1 / 5))


def test_clips_are_chosen_by_id_and_equally_from_each_cluster():
    samples = Samples(
        [f"c{i}" for i in range(900)], np.zeros(900, int), {"s": Grouping.of(np.arange(900) % 4)}
    )
    for design, each in (("store", 100), ("resident", 16)):
        chosen = choose_clips(samples, "s", TIMING_DESIGNS[design])
        assert pd.Series([clip.cluster for clip in chosen]).value_counts().tolist() == [each] * 4
        assert (
            choose_clips(samples.take(np.arange(900)[::-1]), "s", TIMING_DESIGNS[design]) == chosen
        )


def test_a_timing_waits_its_turn_and_travels_to_another_workspace(
    trained, workspace, tmp_path, cli, refused
):
    assert cli("bundle", "clips", "--out", tmp_path / "a.zip").code == 0
    with Workspace(workspace).computing(print):
        process = start(
            workspace, "latency", "clips", "--side-by-side", "--out", tmp_path / "t.json", "--json"
        )
        assert "waiting" in process.stderr.readline()
    timing = finish(process).json
    assert (timing["indicative"], timing["side_by_side"], timing["random_weights"]) == (
        True,
        True,
        False,
    )
    assert "OpenVINO" in timing["runtime"] or "NVIDIA" in timing["device"]

    other = tmp_path / "other"
    assert command(other, "open", tmp_path / "a.zip").code == 0
    assert (
        cli("latency", "clips", "--load", tmp_path / "t.json", "--json", "--workspace", other).json
        == timing
    )
    assert query(other, "select distinct engine from latency_traces") == [("fast",)]
    file = json.loads((tmp_path / "t.json").read_text())
    file["timing"]["pair"] = "0" * 32
    (tmp_path / "t.json").write_text(json.dumps(file))
    assert "other networks" in refused("latency", "clips", "--load", tmp_path / "t.json")


def test_each_stream_is_measured_and_nothing_is_stored(trained, workspace, monkeypatch, timed_here):
    store = Workspace(workspace)
    study = catalogue.find_study(store, "clips").study
    samples = catalogue.load_samples(store, study)

    def measure(study):
        settings = TimingSettings(engine="eager", side_by_side=True)
        return measure_streams(
            store, study, samples, ["bone", "joint"], settings, "cpu", lambda *_: None
        )

    costs = measure(study.replace(systems={"both": study.systems["both"]}))
    assert (costs.basis, costs.unit, list(costs.by_stream)) == ("measured", "ms", ["bone", "joint"])
    assert costs.overhead > 0
    assert query(workspace, "select count(*) from latency_traces") == [(0,)]
    bare = study.streams | {"bone": study.streams["bone"].replace(card=None)}
    with raises(InputError, match="bone has scores but no network"):
        measure(study.replace(streams=bare))
