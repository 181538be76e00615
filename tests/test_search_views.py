"""What the pages and the report say of a search."""

from dataclasses import replace
from types import SimpleNamespace as Stub

import numpy as np
import pytest
from pytest import approx

import streamcut
from streamcut.data.protocol import Protocol
from streamcut.data.systems import System
from streamcut.pages.shared import state
from streamcut.pages.shared.searches import TriedSearch
from streamcut.queries import drill, slices
from streamcut.queries.search import margins
from streamcut.queries.search.walk import Walk
from streamcut.queries.systems import mean_reads
from streamcut.views.report import build_report
from streamcut.views.tables import decisions
from tests.support.files import STREAMS


@pytest.fixture
def search(scores):
    files = {stream: scores.with_name(f"{stream}.npz") for stream in STREAMS}
    return lambda **options: streamcut.search(files, **options)


@pytest.mark.parametrize(
    ("own", "moved"), [((-1, -1.5), (-2, -3)), ((0, -0.7), (0, -2)), ((0, 0), (-2, -2))]
)
def test_one_loss_moves_all_margins_in_proportion(own, moved):
    endpoints = [{"name": f"e{i}", "metric": "accuracy", "margin_pp": m} for i, m in enumerate(own)]
    protocol = Protocol.parse({"reference": "a", "candidate": "b", "endpoints": endpoints})
    assert margins.own_loss(protocol) in margins.losses_to_try(protocol)
    assert tuple(margins.margins_pp(protocol, margins.own_loss(protocol)).values()) == own
    assert tuple(margins.margins_pp(protocol, 2).values()) == moved


def test_each_point_of_the_curve_has_passed_its_bootstrap(search, monkeypatch):
    # With the cautious bounds out of the way, only the bootstrap holds the curve down.
    monkeypatch.setattr(Walk, "certified", lambda walk, *_: walk.steps[::12])
    found = search(margin=1)
    curve = margins.savings_by_loss(found.search)
    assert curve["saving"].is_monotonic_increasing and curve["saving"].nunique() > 3
    for loss, saving in curve.loc[curve["found"], ["loss", "saving"]].to_numpy():
        other = found.what_if(search="cascade", margin=loss)
        assert other.cost.saving == approx(saving)
        assert (other.endpoints["bootstrap_bound"] > -loss / 100).all()


def test_clips_and_classes_follow_where_samples_stop(search, scores):
    found = search(scouts=["bone_motion"], costs=dict(zip(STREAMS, (9, 9, 9, 1), strict=True)))
    comparison, system = found.comparison, found.comparison.candidate
    scout = np.sort(np.load(scores.with_name("bone_motion.npz"))["logits"], axis=1)
    sure = scout[:, -1] - scout[:, -2] >= system.exits[0].lead
    rows = drill.Filter(stop=0).rows(comparison)
    assert rows.tolist() == np.flatnonzero(sure).tolist()
    assert set(decisions.samples(comparison, rows).frame["Stopped after"]) == {"bone_motion"}
    assert decisions.votes(comparison, rows[0]).frame["Stream"].tolist() == [
        "bone_motion (scout)",
        *(f"{name} (did not run)" for name in found.search.order[1:]),
    ]
    needed, labels = found.evidence.streams_needed(system), found.evidence.samples.labels
    by_class = slices.by_level(comparison, None)["streams"]
    assert by_class.tolist() == approx([needed[labels == c].mean() for c in range(8)])

    report = build_report(found)
    tables = {table.name: table.frame for table in report.tables}
    assert tables["stages"]["Stop here (%)"][0] == approx(100 * sure.mean())
    assert tables["streams-by-class"]["Mean streams"][0] == by_class.max()
    assert len(tables) == len(report.tables) and "needs no fresh data" in report.html()


def test_the_report_of_a_search_that_found_nothing_passes_nothing(search):
    report = build_report(search(margin=0.01))
    assert (report.overview.verdict, "Search" in report.sections) == ("not_met", True)
    assert not any((table.frame == "Met").any(axis=None) for table in report.tables)


def test_a_cascade_reads_a_stream_s_frames_only_where_it_runs():
    def stream(run, frames):
        return Stub(runs=[run], signature=Stub(preprocessing=frames))

    streams = {"scout": stream("short", 8), "a": stream("long", 64), "b": stream("long", 64)}
    provenance = {"short": {"mean_reads": 8}, "long": {"mean_reads": 60}}
    evidence = Stub(
        study=Stub(streams=streams, parts=[Stub(size=4)]),
        stops=lambda _: np.array([0, 0, 0, 2]),
        source=Stub(provenance=lambda: provenance),
        remember=lambda _, compute: compute(),
    )
    exits = [{"after": "scout", "lead": 1}, {"after": "a", "lead": 1}]
    cascade = System.parse({"weights": {"a": 1, "b": 1}, "exits": exits})
    assert mean_reads(evidence, cascade) == 8 + 60 / 4


def test_a_what_ifs_answer_takes_its_search_bound_to_the_other_pages(cli, scores):
    cli("run", scores)
    study = streamcut.load("scores")
    start = state.Selection([study.stored], study.stored, "full4", "full4")
    tried = TriedSearch("cascade", "1", None)
    answer = tried.on(study).search
    chosen = replace(start, candidate=tried.name, searched=(answer.system, answer.bounds))
    assert tuple(chosen.result.endpoints["search_bound"]) == answer.bounds != ()
