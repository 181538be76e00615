"""Which timing counts, and what a required saving is judged by. The traces are made up."""

from datetime import datetime

import pytest

import streamcut
from streamcut.data.store.records import TimingFile, Trace
from streamcut.views.overview import overview
from streamcut.views.tables.latency import history
from streamcut.views.words import about_time
from tests.conftest import edited
from tests.test_latency import TIMES, made_up
from tests.test_migration import back_to_format_1

SLOWER = TIMES[::-1]
LENIENT = "endpoints = [{ name = 'top1', metric = 'accuracy', margin_pp = -9 }]\n"
REQUIRED = "latency = { protocol = 'resident', required_saving_percent = 15 }\n"


def with_networks(study):
    text = study.read_text()
    for stream in ("joint", "bone", "joint_motion", "bone_motion"):
        declared = f'{{ path = "{stream}.npz", timing = {{ network = "ctrgcn" }} }}'
        text = text.replace(f'"{stream}.npz"', declared)
    study.write_text(text)
    return study


def timing_file(workspace, name, times, protocol, day=2, **fields):
    study = streamcut.load(name, workspace).stored.study
    names = {"reference": study.protocol.reference, "candidate": study.protocol.candidate}
    timing, trace = made_up(
        "warm_reuse" if protocol == "store" else "resident",
        times,
        pair=study.timed_pair(*names.values()),
        settings={"protocol": protocol},
        created=datetime(2027, 1, day),
        **names,
        **fields,
    )
    file = TimingFile(timing=timing, trace=Trace.parse(trace.to_dict("list")))
    (path := workspace.parent / "timing.json").write_text(file.model_dump_json())
    return path


@pytest.fixture
def load(cli, workspace):
    def run(times, protocol, name="scores", **fields):
        path = timing_file(workspace, name, times, protocol, **fields)
        return cli("latency", name, "--load", path, "--json").json

    return run


def require_saving(study):
    study.write_text(study.read_text() + REQUIRED)
    return study


@pytest.fixture
def lenient(scores):
    scores.write_text(scores.read_text() + LENIENT)
    return scores


def test_a_later_quick_timing_hides_nothing(cli, lenient, load, tmp_path):
    cli("run", lenient)
    store, quick = load(TIMES, "store"), load(SLOWER, "quick", day=3)
    assert (store["counts"], quick["counts"]) == (True, False)
    assert (store["required_saving"], store["verdict"], store["regime"]) == (
        None,
        None,
        "warm_reuse",
    )
    assert cli("gate", "scores", "--json").json["latency"] == store
    cli("report", "scores", "--out", tmp_path / "r.html")
    report = (tmp_path / "r.html").read_text().partition("<body>")[2]
    assert f"saving: {store['saving']:.1%}" in report and "warm reuse; made up" in report
    assert not any(text in report for text in ("Above 20%", "Required", "Quick"))


def test_the_views_say_what_was_timed_and_against_what(cli, lenient, load, workspace):
    cli("run", lenient)
    evidence = streamcut.load("scores", workspace).evidence
    assert about_time.none_against(evidence, "full4").startswith("No system has been timed")
    load(TIMES, "resident")
    result = streamcut.load("scores", workspace)
    told = about_time.none_against(result.evidence, "stream3")
    assert told.startswith("The timings are against full4, not stream3.")
    (timed,) = history([result.timing], result.timing).frame["What was timed"]
    assert timed.startswith("stream3 against full4: made up; ")


def test_nothing_buys_a_second_try(cli, lenient, load, workspace, tmp_path):
    cli("run", with_networks(lenient))
    load(TIMES, "quick")
    first = load(SLOWER, "resident")

    def assert_first_counts(name, *arguments):
        result = cli("gate", name, "--json", *arguments).json
        assert (result["verdict"], result["latency"]["saving"]) == ("not_met", first["saving"])

    cli("run", require_saving(lenient))
    assert load(TIMES, "resident", day=1)["verdict"] is None
    assert_first_counts("scores")
    back_to_format_1(workspace)
    assert_first_counts("scores")
    cli("remove", "scores")
    edited(edited(lenient, "stream3", "lighter"), "joint = 0.375", "joint = 0.376")
    cli("run", lenient, "--set", "name=again")
    load(TIMES, "resident", "again")
    assert_first_counts("again")
    cli("bundle", "again", "--out", tmp_path / "a.zip")
    cli("open", tmp_path / "a.zip", "--name", "opened", "--workspace", tmp_path / "other")
    assert_first_counts("opened", "--workspace", tmp_path / "other")


@pytest.mark.parametrize(
    ("declared", "protocol", "code", "reason"),
    [
        (True, "resident", 0, "saving of 15% is met."),
        (True, "quick", 3, "a Quick timing decides nothing"),
        (False, "resident", 3, "a stand-in network decides nothing"),
    ],
)
def test_what_can_meet_a_required_saving(cli, lenient, load, declared, protocol, code, reason):
    cli("run", with_networks(lenient) if declared else lenient)
    load(TIMES, protocol)
    cli("run", edited(require_saving(lenient), "resident", protocol))
    gate = cli("gate", "scores")
    assert gate.code == code and reason in " ".join(gate.out.split())


def test_a_timing_on_a_busy_machine_is_not_the_headline(cli, load, scores, workspace):
    def saving():
        return overview(streamcut.load("scores", workspace)).findings[1]

    cli("run", with_networks(scores), "--json")
    load(SLOWER, "quick", other_load=0.9)
    assert (saving().figure, "The machine was busy" in saving().text) == ("25.0% of passes", True)
    load(TIMES, "resident")
    assert saving().figure.endswith("of time")
