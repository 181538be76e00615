"""The documented views give the numbers of the pages and of the JSON."""

import gzip
import itertools
import re
import shutil
from pathlib import Path

import duckdb
import numpy as np
import pytest

from streamcut.data.files import digest
from streamcut.data.fusion import decide
from streamcut.data.protocol import Protocol
from streamcut.data.samples import Grouping, Samples
from streamcut.data.store import decisions, writes
from streamcut.data.store.publishing import freeze, publish
from streamcut.data.store.records import ScoredSet, Stream, Study
from streamcut.data.store.workspace import Workspace
from streamcut.data.systems import softmax
from streamcut.queries import slices
from streamcut.queries.pairs import OUTCOMES, OutcomeCounts, PairedDecisions
from tests.conftest import edited, query
from tests.support.driving import ROOT

CLASS_NAMES = ("sit", 'say "ü"', "never true", "null", "also never true")
SYSTEMS = {
    "full": {"a": 0.3, "b": 0.3, "c": 0.4},
    "renamed": {"a": 0.3, "b": 0.3, "c": 0.4},
    "tied": {"a": 1, "b": 1},
    "soft": {"weights": {"a": 1, "b": 1, "p": 2}, "space": "probabilities"},
    "cascade": {"weights": {"a": 1, "b": 1, "c": 1}, "first": ["a"], "threshold": 0.6},
}
TALLIES = {
    "samples": "samples",
    "reference_correct": "reference",
    "candidate_correct": "candidate",
    **{name: name for name in ("lost", "gained", "reference_share", "candidate_share", "delta")},
}


def store_simulated_study(folder):
    """Two seeds of two unequal folds. Whole-number logits tie often."""
    rng = np.random.default_rng(0)
    labels = rng.choice([0, 1, 3], 70)
    groups = {"site": Grouping.of(rng.integers(0, 3, 70)), "hand": Grouping.of(["l", "r"] * 35)}
    clips = Samples([f"clip{number}" for number in range(70)], labels, groups)
    samples = clips.take(np.tile(np.arange(70), 2))
    scores = {name: rng.integers(0, 3, (140, 5)).astype(np.float32) for name in "abcp"}
    scores["p"] = softmax(scores["p"])
    rows = np.split(np.arange(140), [30, 70, 100])
    parts = [
        ScoredSet(sample_set=samples.take(part).digest, size=len(part), seed=seed, fold=fold)
        for part, (seed, fold) in zip(rows, itertools.product((2**32 - 1, 5), (1, 2)), strict=True)
    ]
    streams = {
        name: Stream(
            runs=tuple(digest(values[part]) for part in rows),
            space="probabilities" if name == "p" else "logits",
        )
        for name, values in scores.items()
    }
    study = Study(
        name="folds",
        simulated=True,
        class_names=CLASS_NAMES,
        test_set=clips.digest,
        parts=parts,
        groups={name: grouping.digest for name, grouping in samples.groups.items()},
        streams=streams,
        systems=SYSTEMS,
        protocol=Protocol(reference="full", candidate="cascade", cluster="site", replicates=100),
    )
    workspace = Workspace(folder)
    freeze(workspace, study, samples)
    with workspace.write() as connection:
        for index, part in enumerate(rows):
            writes.add_samples(connection, samples.take(part))
            for name, stream in streams.items():
                origin = {"sample_set": parts[index].sample_set, "test_set": clips.digest}
                run, values = stream.runs[index], scores[name][part]
                writes.add_run(connection, run, values, checkpoint=None, provenance={}, **origin)
    publish(workspace, study, samples, "")
    return study, samples, scores


def frame(workspace, sql):
    """Under a cap that a plan which pairs each sample with every other would break."""
    cap = {"memory_limit": "100MB", "temp_directory": "", "threads": 1}
    with duckdb.connect(workspace / "streamcut.duckdb", True, cap) as connection:
        return connection.sql(sql).df()


def assert_same_tallies(in_sql, on_page):
    np.testing.assert_array_equal(
        in_sql[list(TALLIES)].to_numpy(float),
        np.array([[row[name] for name in TALLIES.values()] for row in on_page], float),
    )


def assert_views_match_json(workspace, result):
    of_study = f"where study = '{result['study']}'"
    (counts,) = frame(workspace, f"from paired_counts {of_study}").to_dict("records")
    assert {name: counts[name] for name in result["paired"]} == result["paired"]
    assert counts["delta"] == result["endpoints"][0]["delta"]
    assert (counts["reference"], counts["candidate"]) == (result["reference"], result["candidate"])
    accuracies = query(workspace, f"select system, accuracy from system_accuracy {of_study}")
    assert dict(accuracies) == {name: row["accuracy"] for name, row in result["systems"].items()}
    shifts = frame(workspace, f"from class_shifts {of_study} order by label")
    assert_same_tallies(shifts, result["by_class"])
    by_cluster = (
        f"from group_differences {of_study} and name = '{result['cluster']}' order by value"
    )
    assert_same_tallies(frame(workspace, by_cluster), result["by_cluster"])


def test_every_pair_has_the_numbers_of_the_pages(workspace, monkeypatch):
    monkeypatch.setattr(decisions, "_VALUES_AT_ONCE", 25 * 5 * 4)  # two batches in each fold
    study, samples, scores = store_simulated_study(workspace)
    decided = {name: decide(s, scores, study.spaces) for name, s in study.systems.items()}
    assert len({tuple(predictions) for predictions in decided.values()}) == 4
    assert query(workspace, "select count(*) from predictions") == [(4 * 140,)]
    for name, rows in frame(workspace, "from decisions order by row").groupby("system"):
        assert rows.prediction.tolist() == decided[name].tolist()
        assert (rows.sample_id.tolist(), list(rows.label)) == (samples.ids, list(samples.labels))
        assert rows.seed.tolist() == [2**32 - 1] * 70 + [5] * 70
        assert rows.fold.tolist() == ([1] * 30 + [2] * 40) * 2
    views = {
        "paired_outcomes": "row",
        "paired_counts": "samples",
        "class_shifts": "label",
        "group_differences": "name, value",
    }
    by_pair = [
        frame(workspace, f"from all_{view} order by {order}").groupby(["reference", "candidate"])
        for view, order in views.items()
    ]
    class_groups = slices.class_groups(study.protocol, 5)
    for names in itertools.product(SYSTEMS, repeat=2):
        outcomes, counts, shifts, differences = (pairs.get_group(names) for pairs in by_pair)
        pair = PairedDecisions(
            labels=samples.labels,
            reference=decided[names[0]],
            candidate=decided[names[1]],
            classes=5,
            repeats=2,
        )
        assert outcomes.outcome.tolist() == [OUTCOMES[code] for code in pair.outcomes]
        for column in ("samples", "both_correct", "lost", "gained", "both_wrong", "changed"):
            assert counts[column].tolist() == [getattr(OutcomeCounts.of(pair), column)]
        assert tuple(shifts.class_name) == CLASS_NAMES
        on_page = slices.class_shifts(pair, CLASS_NAMES, class_groups)
        assert_same_tallies(shifts, on_page.to_dict("records"))
        for name, grouping in samples.groups.items():
            on_page = slices.group_differences(pair, grouping, class_groups)
            assert differences.value[differences.name == name].tolist() == grouping.levels
            assert_same_tallies(differences[differences.name == name], on_page.to_dict("records"))
    of_protocol = "where reference = 'full' and candidate = 'cascade'"
    for view in views:
        expected = f"select * exclude (judged) from all_{view} {of_protocol} order by all"
        assert query(workspace, f"from {view} order by all") == query(workspace, expected)


def test_versions_bundles_and_removal(cli, scores, workspace, tmp_path):
    def stored_systems():
        return query(workspace, "select count(*) / 4000 from predictions")[0][0]

    first = cli("run", scores, "--json").json
    cli("bundle", "scores", "--out", tmp_path / "first.zip")
    second = cli("run", edited(scores, "joint_motion = 0.25", "bone_motion = 0.25"), "--json").json
    assert first["paired"] != second["paired"]
    assert_views_match_json(workspace, second)
    for view in ("paired_outcomes", "decisions", "sample_scores"):
        joined = f"from {view} join sample_groups using (study, row)"
        assert frame(workspace, joined).shape[0] == frame(workspace, f"from {view}").shape[0]
    cli("open", tmp_path / "first.zip", "--workspace", reviewer := tmp_path / "reviewer")
    assert_views_match_json(reviewer, first)
    text = scores.read_text()
    cli("run", edited(scores, text[text.index("[protocol]") :], ""), "--set", "name=unjudged")
    assert stored_systems() == 3
    cli("remove", "scores")
    assert stored_systems() == 2
    assert query(workspace, "select distinct study, judged from all_paired_counts") == [
        ("unjudged", False)
    ]
    assert query(workspace, "from paired_counts") == []
    assert_opens_in_older_clients(workspace)


def test_a_trained_study(trained, workspace):
    assert_views_match_json(workspace, trained[1])
    assert_opens_in_older_clients(workspace)


def assert_opens_in_older_clients(workspace):
    header = (workspace / "streamcut.duckdb").read_bytes()[8:20]
    assert header == b"DUCK" + (64).to_bytes(8, "little")  # the number of storage version 1.0


@pytest.fixture
def released(workspace):
    shutil.copytree(Path(__file__).with_name("workspace_v1"), workspace)
    packed = (workspace / "streamcut.duckdb.gz").read_bytes()
    (workspace / "streamcut.duckdb").write_bytes(gzip.decompress(packed))


def test_a_released_workspace_gains_the_documented_views_and_keeps_its_four(
    released, cli, workspace
):
    earlier = ("sample_scores", "sample_groups", "stream_accuracy", "latency_traces")
    before = [query(workspace, f"from {view} order by all") for view in earlier]
    assert_views_match_json(workspace, cli("gate", "clips", "--json").json)
    assert [query(workspace, f"from {view} order by all") for view in earlier] == before
    assert_opens_in_older_clients(workspace)
    documented = re.findall(
        r"^\| `(\w+)` \|[^|]*\|(.*)", (ROOT / "docs/schema.md").read_text(), re.M
    )
    assert len(documented) == 11
    for view, columns in documented:
        assert re.findall(r"`(\w+)`", columns) == list(frame(workspace, f"from {view} limit 0"))


def test_a_workspace_is_migrated_even_without_room_for_a_copy(
    released, cli, workspace, monkeypatch
):
    def no_room(descriptor):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as full_disk:
        full_disk.setattr("os.fsync", no_room)
        assert cli("list").code == 0
    assert query(workspace, "select count(*) from paired_counts") == [(1,)]
    assert not list(workspace.glob(".partial*"))
    assert cli("remove", "--unused").code == 0
    assert_opens_in_older_clients(workspace)
