"""A careless user's slips: each is refused or pointed out, and none costs them a file."""

import os
import stat

import pytest

from streamcut.data import VERSION
from tests.conftest import edited, query


@pytest.fixture
def pair(scores):
    return "compare", scores.with_name("joint.npz"), scores.with_name("bone.npz"), "--drop", "bone"


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_version(cli):
    assert cli("--version").out == f"streamcut {VERSION}\n"


@pytest.mark.parametrize("command", ["report", "bundle", "latency", "export"])
def test_only_a_plain_file_is_replaced(refused, trained, tmp_path, command):
    (folder := tmp_path / "out").mkdir()
    os.mkfifo(pipe := folder / "pipe")
    for target in (pipe, folder, ""):
        assert "Name a file to write" in refused(command, "clips", "--out", target)
    assert list(folder.iterdir()) == [pipe] and pipe.is_fifo()


def test_a_replaced_file_keeps_its_links_and_permissions(cli, pair, tmp_path, workspace):
    cli(*pair, "--name", "a")
    cli(*pair, "--name", "b")
    (real := tmp_path / "real.zip").touch(0o600)
    (link := tmp_path / "link.zip").symlink_to(real)
    (database := workspace / "streamcut.duckdb").chmod(0o600)
    assert cli("bundle", "a", "--out", link).code == cli("remove", "b").code == 0
    assert link.is_symlink() and real.read_bytes().startswith(b"PK")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (real, database)] == [0o600, 0o600]


def test_files_and_folders_in_each_others_place(cli, refused, pair, scores, tmp_path):
    cli(*pair, "--name", "a")
    assert "a workspace is a folder" in refused("list", "--workspace", scores)
    assert "is a folder" in refused("run", scores.parent)
    out = tmp_path / "report.html"
    assert "a folder is needed" in refused("report", "a", "--out", out, "--tables", scores)
    assert not out.exists()


def test_an_edited_study_file_outlives_compare_and_remove(cli, pair, workspace):
    cli(*pair, "--name", "a")
    assert "earlier" not in cli(*pair, "--name", "a").err
    mine = edited(workspace / "studies/a/study.toml", "-1.5", "-2.5  # agreed").read_text()
    assert "study.1.toml" in cli(*pair, "--name", "a").err
    assert "study.2.toml" in cli(*pair, "--name", "a", "--margin", 3).err
    assert cli("remove", "a").code == 0
    assert (workspace / "studies/a/study.1.toml").read_text() == mine


def test_one_file_under_two_names_is_pointed_out(cli, scores):
    assert cli("run", scores, "--json").json["notices"] == []
    edited(scores, '"bone_motion.npz"', '"bone.npz"')
    (notice,) = cli("run", scores, "--json").json["notices"]
    assert "bone and bone_motion hold identical scores" in notice


def test_what_to_drop(cli, refused, pair, scores):
    assert "nothing to drop" in refused(*pair, "--weights", "1,0")
    third = scores.with_name("joint_motion.npz")
    result = cli(*pair[:3], third, "--drop", "bone,joint_motion", "--json").json
    assert result["systems"][result["candidate"]]["streams"] == ["joint"]
    assert "at least 1 item" not in refused(*pair, "--margin", "nan")


def test_mistyped_levels_are_pointed_out(cli, trained):
    split = 'dataset.split = { by = "subject", train = [0, 2, 4], test = [1, 3, 55] }'
    result = cli("run", trained[0], "--set", split, "--engine", "eager", "--json").json
    assert result["notices"] == [
        "The study names subject '55', which no clip has.",
        "Clips on neither side of the split: 16 (subject '5').",
    ]
    assert trained[1]["notices"] == []


def test_options_that_would_do_nothing_are_refused(refused, trained, scores, workspace):
    study, before = trained[0], query(workspace, "from protocols")
    predict = "predict", study.with_name("clips") / "c0.npy"
    ours = "--checkpoint", next(workspace.glob("weights/*"))
    lines = {
        "only applies with --submitit": ("run", study, "--slurm", "slurm_partition=gpu"),
        "only applies with --download": ("run", study, "--url", "unused"),
        "has a [dataset]": ("run", scores, "--data", study.parent),
        "Pass --download": ("run", "utd-mhad"),
        "no device": ("run", study, "--device", "gpu", "--set", "protocol.alpha=0.1"),
        "only applies with --checkpoint": (*predict, "--study", "clips", "--form", "bone"),
        "only applies with --study": (*predict, *ours, "--system", "both"),
        "another form": (*predict, *ours, "--form", "bone_motion"),
        "another preprocessing": (*predict, *ours, "--preprocessing", "aligned-300"),
        "networks of their own": ("latency", "clips", "--network", "msg3d"),
    }
    for cause, line in lines.items():
        assert cause in refused(*line)
    assert query(workspace, "from protocols") == before


def test_predict_takes_a_folder(cli, refused, trained, workspace, monkeypatch):
    monkeypatch.setattr("streamcut.pipeline.inference.predict.batch_size", lambda *_: 7)
    predictions = cli("predict", trained[0].with_name("clips"), "--study", "clips", "--json").json
    assert [row["id"] for row in predictions] == [f"c{number}" for number in range(96)]
    stored = query(workspace, "select sample_id, logits from sample_scores where stream = 'joint'")
    by_id = {row["id"]: row["logits"] for row in predictions}
    assert len(stored) == 48
    assert all(by_id[name] == pytest.approx(logits, abs=1e-4) for name, logits in stored)
    assert "holds no" in refused("predict", workspace / "weights", "--study", "clips")


def test_a_bundle_can_be_kept_apart_from_a_namesake(cli, refused, pair, tmp_path):
    theirs = cli(*pair, "--name", "a", "--workspace", tmp_path / "theirs", "--json").json
    cli("bundle", "a", "--workspace", tmp_path / "theirs", "--out", zipped := tmp_path / "a.zip")
    assert cli("open", zipped, "--name", "b", "--json").json == theirs | {"study": "b"}
    cli(*pair, "--name", "a", "--margin", 4)
    assert "a new version" in cli("open", zipped).err
    assert "cannot be a name" in refused("open", zipped, "--name", "../b")


def test_a_dry_run_deletes_nothing(cli, trained, workspace):
    next(workspace.glob("weights/*")).write_bytes(b"damaged")
    before = files_in(workspace / "weights")
    assert len(cli("run", trained[0], "--dry-run", "--json").json["jobs"]) == 1
    assert files_in(workspace / "weights") == before


def test_what_failed_runs_left_can_be_reclaimed(cli, refused, trained, workspace):
    study, result = trained
    for folder in ("weights", "clips", "engines"):
        (workspace / folder / "mine.txt").write_text("not Streamcut's")
    before = files_in(workspace / "weights") | files_in(workspace / "clips")
    other_clips = "--set", "dataset.layout=coco-17-acfl", "--workers", 1
    assert "finite" in refused("run", study, *other_clips, "--set", "training.learning_rate=1e9")
    assert len(list(workspace.glob("clips/*/"))) == 2
    assert "--unused" in refused("remove")
    assert cli("remove", "--unused").code == 0
    assert files_in(workspace / "weights") | files_in(workspace / "clips") == before
    assert [path.name for path in (workspace / "engines").iterdir()] == ["mine.txt"]
    assert not any((workspace / "work").iterdir())
    assert cli("gate", "clips", "--json").json == result


def test_a_removal_that_cannot_shrink_the_database_says_how_to_finish(
    cli, refused, pair, workspace, monkeypatch
):
    def no_room(_):
        (workspace / ".partial-0.duckdb.wal").touch()
        raise OSError(28, "No space left on device")

    cli(*pair, "--name", "a")
    with monkeypatch.context() as patch:
        patch.setattr("streamcut.data.store.database.staged", no_room)
        assert "remove --unused" in refused("remove", "a")
    assert cli("list", "--json").json == [] == list(workspace.glob(".partial-*"))
    assert cli("remove", "--unused").code == 0
