"""The workspace: its format, moving and removing, limits, and quick versions of the fault runs."""

import gzip
import json
import resource
import shutil
import zipfile
from pathlib import Path

import duckdb
import numpy as np
import pytest

from streamcut import load
from streamcut.data import limits
from streamcut.data.store import migrations
from streamcut.data.store.marks import Marks
from streamcut.queries.drill import clip_of
from tests.conftest import query
from tests.stress import faults
from tests.support.driving import command
from tests.support.files import write_scores

STORED = Path(__file__).with_name("workspace_v1")


@pytest.fixture
def version_1(workspace):
    shutil.copytree(STORED, workspace)
    (workspace / "streamcut.duckdb").write_bytes(
        gzip.decompress((STORED / "streamcut.duckdb.gz").read_bytes())
    )
    return json.loads((STORED / "result.json").read_text())


def assert_opens_whole(cli, expected, workspace, tmp_path):
    result = cli("gate", "clips", "--json").json
    for key in ("verdict", "status", "paired", "protocol_digest", "systems"):
        assert result[key] == expected[key]
    assert result["endpoints"][0]["bootstrap_bound"] == pytest.approx(
        expected["endpoints"][0]["bootstrap_bound"]
    )
    assert cli("report", "clips", "--out", tmp_path / "r.html").code == 0
    assert all(
        text in (tmp_path / "r.html").read_text() for text in ("a stored note", "Quick protocol")
    )
    evidence = load("clips", workspace).evidence
    np.save(tmp_path / "clip.npy", clip_of(evidence, 0)[0].swapaxes(0, 1))
    (again,) = cli(
        "predict", tmp_path / "clip.npy", "--study", "clips", "--engine", "eager", "--json"
    ).json
    assert again["logits"] == pytest.approx(evidence.scores(["joint"])["joint"][0], abs=1e-4)


def test_a_version_1_workspace_opens_whole(cli, version_1, workspace, tmp_path):
    assert_opens_whole(cli, version_1, workspace, tmp_path)


def test_migrations_run_once_and_a_failed_one_changes_nothing(
    cli, version_1, workspace, monkeypatch, tmp_path
):
    steps, version = list(migrations.STEPS), migrations.current_version()
    monkeypatch.setattr(
        migrations, "STEPS", [*steps, "create table added (a integer)", "select broken"]
    )
    assert cli("list").code != 0
    assert query(workspace, "from meta") == [(1,)]
    monkeypatch.setattr(migrations, "STEPS", [*steps, "create table added (a integer)"])
    assert_opens_whole(cli, version_1, workspace, tmp_path)
    assert query(workspace, "select *, (select count(*) from added) from meta") == [
        (version + 1, 0)
    ]


def test_a_newer_or_foreign_database_is_refused(refused, version_1, workspace, scores):
    with duckdb.connect(workspace / "streamcut.duckdb") as connection:
        connection.execute("update meta set format_version = 99")
    assert "Upgrade Streamcut" in refused("gate", "clips")
    assert "Upgrade Streamcut" in refused("run", scores)
    (workspace / "streamcut.duckdb").write_bytes(b"not a database" * 999)
    assert "streamcut.duckdb" in refused("list")


def test_removal_reclaims_space_and_spares_shared_runs(cli, trained, workspace, tmp_path):
    study, result = trained
    cli("run", study, "--set", "name=sibling")
    cli("run", write_scores(tmp_path / "large", samples=20_000, classes=100))
    before = (workspace / "streamcut.duckdb").stat().st_size
    assert cli("remove", "scores").code == cli("remove", "clips").code == 0
    assert (workspace / "streamcut.duckdb").stat().st_size < before - 20_000_000
    assert cli("gate", "sibling", "--json").json == result | {"study": "sibling"}
    assert len(list(workspace.glob("weights/*"))) == 2
    cli("remove", "sibling")
    assert not [
        *workspace.glob("weights/*"),
        *workspace.glob("clips/*/*"),
        *query(workspace, "from scores"),
    ]


@pytest.mark.parametrize("part", ["frames.f32", "index.parquet", "summary.json"])
def test_a_damaged_clip_store_is_made_again(cli, trained, workspace, part):
    (path,) = workspace.glob(f"clips/*/{part}")
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 2])
    assert cli("run", trained[0], "--json").json == trained[1]
    assert path.read_bytes() == whole


def header_only(path, shape):
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f4", "fortran_order": False, "shape": shape}
        )
        file.truncate(file.tell() + 4 * int(np.prod(shape)))  # sparse


@pytest.mark.parametrize(
    "shape", [(limits.SAMPLES + 1, 2), (4, limits.CLASSES + 1), (200_000, 5001)]
)
def test_oversized_scores_are_refused_under_a_cap(workspace, tmp_path, shape):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**31,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    header_only(path := tmp_path / "a.npy", shape)
    faults.refusal(
        command(workspace, "compare", path, f"b={path}", "--drop", "b", preexec_fn=cap),
        "past the limit",
    )


def test_other_limits(cli, refused, tmp_path, scores, monkeypatch):
    assert "past the limit of 64" in refused(
        "compare", *(f"s{i}={scores}" for i in range(65)), "--drop", "s0"
    )
    (path := tmp_path / "S001C001P001R001A001.skeleton").write_text("999999999\n0\n")
    assert "frames is past the limit" in refused("data", "check", path, "--format", "ntu")
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(path.name, bytes(10**6))
    monkeypatch.setattr(limits, "ARCHIVE_BYTES", 10**5)
    assert "bytes unpacked is past" in refused(
        "data", "check", tmp_path / "a.zip", "--format", "ntu"
    )


@pytest.fixture
def bench(tmp_path):
    return faults.Bench.create(tmp_path / "bench")


def test_kills_during_import(bench):
    assert faults.kills(bench, "import", 3) > 0


@pytest.mark.parametrize("kilobytes", [8, 1500])
def test_full_disk(bench, kilobytes):
    assert faults.full_disk(bench, bench.scores, kilobytes, real=False)


def test_read_only_workspace(bench):
    faults.read_only(bench)


def test_truncated_checkpoint_in_a_moved_workspace(trained, workspace, tmp_path):
    faults.truncated_checkpoint(faults.Bench(tmp_path, trained[0], Path()), workspace)


def test_two_studies_at_once(bench):
    faults.two_at_once(bench)


def test_database_held_open(bench, trained, workspace):
    faults.held_open(bench, workspace)


def test_many_draws_are_stored_beside_the_marks_of_millions_of_samples(cli, scores, monkeypatch):
    many = Marks("names", np.arange(5_000_000, dtype=np.uint64) * np.uint64(3**25), 5_000_000)
    monkeypatch.setattr("streamcut.data.store.looks.sample_marks", lambda _: [many])
    monkeypatch.setattr("streamcut.data.store.publishing._DRAWS_IN_MEMORY", 0)
    assert cli("run", scores, "--json").json["status"] == "imported"
