"""[dataset] beside saved scores."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import streamcut
from streamcut.data.clips.matching import match_clips
from streamcut.data.samples import Samples
from streamcut.queries.drill import clip_of
from tests.conftest import edited


def rows(ids, clip_ids, labels=None, clip_labels=None, names="ab", clip_names="ab"):
    ours = Samples(ids, np.array(labels or [0] * len(ids)))
    theirs = Samples(clip_ids, np.array(clip_labels or [0] * len(clip_ids)))
    return match_clips(ours, names, theirs, clip_names).rows.tolist()


@pytest.mark.parametrize(
    ("ids", "clip_ids", "expected"),
    [
        (["b", "x", "a", "b"], ["a", "b", "c"], [1, -1, 0, 1]),
        (["/d/walk/b_rgb.avi", r"C:\d\run\a.MP4"], ["a", "b"], [1, 0]),
        (["a1_s1_t1_color", "a2_s1_t1_color"], ["a2_s1_t1_skeleton", "a1_s1_t1_skeleton"], [1, 0]),
        (["videos/run/1.avi", "videos/walk/1.avi"], ["poses/walk/1", "poses/run/1"], [1, 0]),
        (["a_scores", "b_scores"], ["b", "a", "c"], [1, 0]),
        (["7", "12"], ["012", "007"], [1, 0]),
        (["cafe\u0301", "x"], ["x", "caf\u00e9"], [1, 0]),
        (["test/a", "test/b"], ["train/a", "train/b"], [-1, -1]),
        (["run/a", "walk/a", "b"], ["a", "b"], [-1, -1, 1]),
        (["a", "b"], ["run/a", "walk/a", "b"], [-1, 2]),
        (["a", "old/a"], ["a"], [0, -1]),
        (["a_rgb", "a_depth", "b_rgb"], ["a", "b"], [-1, -1, 1]),
        (["a_left", "b_left"], ["a_right", "b_right"], [-1, -1]),
        (["a_take2", "b_take2"], ["a", "b"], [-1, -1]),
    ],
)
def test_ids_match_only_where_one_clip_can_be_meant(ids, clip_ids, expected):
    assert rows(ids, clip_ids) == expected


def test_labels_must_agree_by_number_or_by_name():
    ids = ["p", "q", "r"]
    assert rows(ids, ids, [0, 1, 1], [0, 1, 0]) == [0, 1, -1]
    assert rows(ids, ids, [0, 1, 1], [1, 0, 0], clip_names="BA") == [0, 1, 2]
    assert rows(ids, ids, [0, 1, 1], [1, 0, 0], clip_names="xy") == [-1, -1, -1]


@pytest.fixture
def study(clips):
    """Scores for the first 60 of the clips, whose ids are videos in a label file."""
    folder, rng, labels = clips.parent, np.random.default_rng(0), np.arange(60) % 4
    for stream in ("joint", "bone"):
        np.save(folder / f"{stream}.npy", 3 * np.eye(4)[labels] + rng.normal(size=(60, 4)))
    ids = [f"/data/day{n % 2}/c{n}_rgb.avi" for n in range(60)]
    pd.DataFrame({"id": ids, "label": labels}).to_csv(folder / "labels.csv", index=False)
    clips.write_text("""\
name = "mine"
simulated = true
samples.labels = "labels.csv"
scores = { joint = "joint.npy", bone = "bone.npy" }
systems = { both = { joint = 1, bone = 1 }, one = { joint = 1 } }
protocol = { reference = "both", candidate = "one", replicates = 100 }
""")
    return clips


def attach(study, more=""):
    section = f'[dataset]\nformat = "arrays"\npath = "clips"\nlayout = "coco-17"\n{more}'
    study.write_text(study.read_text() + section)
    return study


def test_each_sample_plays_its_own_clip_and_the_verdict_stays(cli, study, workspace):
    before = cli("run", study, "--json").json
    (study.parent / "clips/c5.npy").unlink()
    finished = cli("run", attach(study), "--json")
    assert finished.json == before | {"version": 2}
    assert "attached to 59 of 60" in finished.err and "c5_rgb.avi" in finished.err
    cli("search", "--study", "mine", "--name", "found")
    cli("remove", "mine", "--yes")
    assert cli("remove", "--unused").code == 0
    evidence = streamcut.load("found", workspace).evidence
    for row, name in enumerate(evidence.samples.ids):
        file = study.parent / "clips" / name.rpartition("/")[2].replace("_rgb.avi", ".npy")
        clip = clip_of(evidence, row)
        assert (clip is not None) == file.exists()
        assert clip is None or np.allclose(clip[0], np.load(file).swapaxes(0, 1), atol=1e-6)


def test_a_namesake_in_another_folder_is_not_the_clip(refused, study, workspace):
    clips, labels = study.parent / "clips", study.parent / "labels.csv"
    (clips / "train").mkdir()
    for file in clips.glob("*.npy"):
        file.rename(clips / "train" / file.name)
    edited(labels, "/data/", "/data/test/")
    assert "another split" in refused("run", attach(study))
    (clips / "train").rename(clips / "day0")
    (clips / "day1").mkdir()
    np.save(clips / "day1/c1.npy", own := np.load(clips / "day0/c70.npy"))
    evidence = streamcut.run(study, workspace, verbose=False).evidence
    played = {name: clip_of(evidence, row) for row, name in enumerate(evidence.samples.ids)}
    assert np.allclose(played["/data/test/day1/c1_rgb.avi"][0], own.swapaxes(0, 1), atol=1e-6)
    assert played["/data/test/day1/c3_rgb.avi"] is None and played["/data/test/day0/c2_rgb.avi"]


def test_it_needs_no_torch(study, workspace):
    code = (
        "import sys; sys.modules['torch'] = None; from streamcut.__main__ import main; "
        "sys.argv[0] = 'streamcut'; main()"
    )
    arguments = ["run", attach(study, 'table = "clips.csv"'), "--workspace", workspace]
    done = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)
    assert (done.returncode, "attached to 60 of 60" in done.stderr) == (0, True), done.stderr


def test_clips_that_may_be_others_are_refused(refused, cli, study):
    labels, table = study.parent / "labels.csv", study.parent / "clips.csv"
    attach(study, 'table = "clips.csv"\n')
    pd.read_csv(table).eval("label = (label + 1) % 4").to_csv(table, index=False)
    assert "60 samples have another label" in refused("run", study)
    assert "no sample has the name" in refused("run", edited(labels, "/c", "/k") and study)
    pd.read_csv(labels)[["label"]].to_csv(labels, index=False)
    assert "only row numbers" in refused("run", study)
    pd.read_csv(labels).assign(split=["train", "test", "test"] * 20).to_csv(labels, index=False)
    assert "only row numbers" in refused("run", study, "--set", "samples.split=test")
    assert "dataset.split is for training" in refused("run", study, "--set", "dataset.split=given")
    assert cli("gate", "mine").code == 2
