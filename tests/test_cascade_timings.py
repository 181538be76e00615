"""Timings of cascades: which clips are timed, how much each counts, and the worst case."""

import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from streamcut.data.samples import Grouping, Samples
from streamcut.data.stop_mix import EVERY_STAGE
from streamcut.data.store.records import Trace
from streamcut.library.stored import load
from streamcut.pipeline.latency.designs import TIMING_DESIGNS, choose_by_stage
from streamcut.queries.latency import summarise
from tests.conftest import query
from tests.support.files import STREAMS, write_scores
from tests.support.onnx_files import linear, saved
from tests.test_latency import made_up

STAGE_MS, REFERENCE_MS = np.array([1.0, 2.0, 40.0]), 40.0


def summary_of(stops, clusters=None, protocol="resident", timed=None):
    """A made-up timing, in which a clip's time depends on its last stage alone."""
    groups = {} if clusters is None else {"s": Grouping.of(clusters)}
    samples = Samples([f"c{row}" for row in range(len(stops))], np.zeros_like(stops), groups)
    design, column = TIMING_DESIGNS[protocol], next(iter(groups), None)
    clips, mix = choose_by_stage(samples, column, design, [0 * stops, stops], [1, 3], 1)
    assert [clip.stops[1] for clip in clips] == [stops[int(clip.id[1:])] for clip in clips]
    regime = design.regimes[0]
    rows = [
        (kind, 1, number, clip.cluster, role, stage, ms)
        for number, clip in enumerate(clips[:timed])
        for kind, stop in ((regime, clip.stops[1]), (regime + EVERY_STAGE, 2))
        for role, ms in (("reference", REFERENCE_MS), ("candidate", STAGE_MS[stop]))
        for stage in ("total", "forward a")
    ]
    trace = pd.DataFrame(rows, columns=list(Trace.model_fields))
    return summarise(made_up(regime, stop_mix=mix)[0], trace), clips


@pytest.mark.parametrize(("protocol", "timed"), [("resident", None), ("store", None), ("quick", 3)])
def test_a_rare_late_stage_counts_by_its_true_share(protocol, timed):
    stops = np.repeat([0, 1, 2], [1880, 112, 8])  # 0.4% would round to none of 64 clips
    summary, clips = summary_of(stops, np.arange(2000) % 8, protocol, timed)
    (regime,), truth = summary.regimes, STAGE_MS[stops]
    time = regime.candidate
    assert (time.mean_ms, time.stages_ms["forward a"]) == approx((truth.mean(), truth.mean()))
    assert regime.saving == approx(1 - truth.mean() / REFERENCE_MS)
    assert [time.p50_ms, time.p95_ms, time.p99_ms, time.worst_ms] == [1, 2, 2, 40]
    first_stage = Counter(clip.cluster for clip in clips if clip.stops == (0, 0))
    assert len(first_stage) == 8 and np.ptp(list(first_stage.values())) <= 1


def test_the_worst_case_and_the_bound_know_of_a_stage_that_no_clip_needs():
    regime = summary_of(np.zeros(100, int))[0].regime
    assert (regime.candidate.p99_ms, regime.candidate.worst_ms) == (1, 40)
    # By Wilson's bound, 0 late clips of 100 leave room for 3.7%.
    assert regime.saving_bound == approx(1 - (1 + 0.036994 * 39) / 40, abs=1e-5)


def test_the_bound_covers_clusters_that_stop_at_other_stages():
    rng, clusters = np.random.default_rng(0), np.repeat(np.arange(8), 60)
    true_saving, bounds = 1 - (0.8 * 1 + 0.2 * 40) / 40, []
    for _ in range(20):
        late = rng.random(len(clusters)) < rng.beta(2, 8, 8)[clusters]
        regime = summary_of(2 * late, clusters)[0].regime
        bounds.append(regime.saving_bound)
    assert np.median(bounds) > 0.5 and max(bounds) < true_saving


def test_stand_ins_replay_the_stored_stages(
    cli, refused, workspace, tmp_path, monkeypatch, timed_here
):
    # It gives every class the same score, so by itself it would never stop early.
    network = saved(linear((1, 4), np.zeros((4, 8))), tmp_path / "network.onnx")
    exits = '{ after = "joint", lead = 0.2 }, { after = "bone", lead = 0 }'
    weights = "{ joint = 1, bone = 1, joint_motion = 1 }"
    settings = [
        f"systems.early = {{ weights = {weights}, exits = [{exits}] }}",
        "protocol.candidate=early",
        *(f'scores.{s} = {{ path = "{s}.npz", checkpoint = "{network}" }}' for s in STREAMS),
    ]

    def run(seed):
        study = write_scores(tmp_path / f"scores{seed}", samples=400, seed=seed)
        return cli("run", study, *(word for s in settings for word in ("--set", s)), "--json").json

    run(0)
    out = tmp_path / "timing.json"
    assert "Worst case (ms)" in cli("latency", "scores", "--protocol", "resident", "--out", out).out
    result = load("scores")
    late = float(result.evidence.stops(result.comparison.candidate).mean())
    described = result.to_dict()
    timing = described["latency"]
    assert [entry["share"] for entry in timing["stops"]] == approx([1 - late, late])
    assert described["cost"]["worst"] == timing["regimes"][0]["candidate"]["worst_ms"]
    ran = query(
        workspace,
        """select clip, list(stage order by stage) from latency_traces
        where role = 'candidate' and process = 1 and stage like 'forward%' group by clip""",
    )
    strata = result.timing.timing.stop_mix.of_clip
    expected = [["forward joint"], ["forward bone", "forward joint"]]
    assert dict(ran) == {c: expected[strata[c]] for c, _ in ran}
    assert {strata[clip] for clip, _ in ran} == {0, 1}

    assert cli("bundle", "scores", "--out", tmp_path / "a.zip").code == 0
    opened = cli("open", tmp_path / "a.zip", "--json", "--workspace", tmp_path / "other").json
    assert opened["latency"] == timing

    whole, file = out.read_text(), json.loads(out.read_text())
    kept = [strata[clip] == 0 for clip in file["trace"]["clip"]]
    file["trace"] = {key: np.array(column)[kept].tolist() for key, column in file["trace"].items()}
    out.write_text(json.dumps(file))
    assert "cannot be read as a timing" in refused("latency", "scores", "--load", out)

    # Other scores stop elsewhere, so the same stand-ins and leads are not the same work.
    assert run(1)["latency"] is None
    out.write_text(whole)
    assert "other networks" in refused("latency", "scores", "--load", out)
