"""A bundle whose result was written under other rules opens with both results."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from pytest import approx

from streamcut.data.store.bundle import read_bundle, write_bundle
from tests.conftest import edited
from tests.test_counting_timing import LENIENT, REQUIRED, SLOWER, TIMES, timing_file

STORED = Path(__file__).with_name("bundle_v1")
SEAL = "2860f4b9e1a6f855c947a9e116f9d5100abc189878b8d8759fc6d4247ec92315"


def test_a_bundle_of_0_2_0_gives_that_releases_result_beside_todays(cli):
    then = json.loads((STORED / "result.json").read_text())
    opened = cli("open", STORED / "earlier.zip", "--seal", SEAL, "--json").json
    written = opened.pop("as_written")
    assert (written["rules"], written["verdict"]) == ("0.2.0", then["verdict"])
    for recomputed, original in zip(written["endpoints"], then["endpoints"], strict=True):
        assert recomputed == approx({key: original[key] for key in recomputed}, abs=1e-12)
    assert [e["verdict"] for e in then["endpoints"]] == ["met", "inconclusive"]
    assert [e["verdict"] for e in opened["endpoints"]] == ["inconclusive", "not_met"]
    assert opened["endpoints"][1]["delta"] == approx(2 * then["endpoints"][1]["delta"])
    for key in ("status", "paired", "protocol_digest", "systems"):
        assert opened[key] == then[key]
    assert cli("gate", "earlier", "--json").json == opened


def test_both_results_are_printed_and_the_bundle_is_intact(cli):
    finished = cli("open", STORED / "earlier.zip")
    today, _, then = finished.out.partition("Today's rules give the result above: not met.")
    assert "84.7" in today
    assert "Streamcut 0.2.0, which give the result below: inconclusive." in then
    assert "42.3587" in then
    assert "intact" in finished.err
    assert "altered" not in finished.out + finished.err


@pytest.mark.parametrize(
    ("rules", "expected"), [("9.0.0", "those of Streamcut 9.0.0"), (None, "Go by the one above")]
)
def test_a_recorded_result_never_replaces_the_recomputed_one(
    cli, scores, tmp_path, rules, expected
):
    result, path = cli("run", scores, "--json").json, tmp_path / "a.zip"
    cli("bundle", "scores", "--out", path)
    bundle, _ = read_bundle(path)
    recorded = bundle.contents.judgement
    assert (recorded.rules, recorded.verdict) == (result["rules"], "not_met")
    assert recorded.endpoints[1].cautious_bound == result["endpoints"][1]["cautious_bound"]
    assert cli("open", path, "--json").json == result

    claimed = recorded.replace(rules=rules or recorded.rules, verdict="met")
    write_bundle(replace(bundle, contents=bundle.contents.replace(judgement=claimed)), path)
    opened = cli("open", path, "--json").json
    assert (opened["verdict"], opened["as_written"]["verdict"]) == ("not_met", "met")
    assert expected in cli("open", path).out


def test_a_bundle_without_a_protocol_records_no_result(cli, scores, tmp_path):
    cli("run", edited(scores, "[protocol]" + scores.read_text().partition("[protocol]")[2], ""))
    cli("bundle", "scores", "--out", tmp_path / "a.zip")
    opened = cli("open", tmp_path / "a.zip", "--json").json
    assert (opened["verdict"], "as_written" in opened) == (None, False)


@pytest.mark.parametrize(
    ("times", "verdict"), [(TIMES, "met"), (SLOWER, "not_met"), (None, "inconclusive")]
)
def test_a_required_saving_counted_in_0_2_0(cli, scores, workspace, tmp_path, times, verdict):
    scores.write_text(scores.read_text() + LENIENT + REQUIRED)
    cli("run", scores)
    if times is not None:
        cli("latency", "scores", "--load", timing_file(workspace, "scores", times, "resident"))
    cli("bundle", "scores", "--out", path := tmp_path / "a.zip")
    bundle, _ = read_bundle(path)
    write_bundle(replace(bundle, contents=bundle.contents.replace(format=1, judgement=None)), path)
    written = cli("open", path, "--workspace", tmp_path / "other", "--json").json["as_written"]
    assert (written["verdict"], written["endpoints"][0]["verdict"]) == (verdict, "met")
