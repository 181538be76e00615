"""What pose estimators save is refused with what was expected and what to do."""

import json
import pickle
import re

import numpy as np
import pytest

from streamcut.data.clips.formats import READERS

JOINTS = [320.5, 240.5, 0.9] * 17
FILES = {
    "walk_000000000000_keypoints.json": json.dumps({"people": [{"pose_keypoints_2d": JOINTS}]}),
    "alphapose-results.json": json.dumps([{"image_id": "0.jpg", "keypoints": JOINTS}]),
    "a01_s01_e00_v01.json": json.dumps({"people": []}),
    "landmarks.csv": "frame,x0,y0,z0,visibility0\n0,0.5,0.5,-0.1,0.99\n",
    "landmarks.txt": "0.5 0.5 -0.1\n0.5 0.5 -0.1\n",
    "renamed.npy": "[1, 2]",
    "renamed.mat": "[1, 2]",
}


def assert_helps(message):
    assert "save each clip as a .npy array of (frames, joints, 2 or 3)" in message
    assert "cannot be read as" not in message


@pytest.mark.parametrize("name", FILES)
def test_through_every_command_and_format(refused, clips, trained, tmp_path, name):
    (folder := tmp_path / "poses").mkdir()
    (folder / name).write_text(FILES[name])
    labelled = ("--table", clips.parent / "clips.csv", "--layout", "coco-17")
    for path in (folder / name, folder):
        assert_helps(refused("predict", path, "--study", "clips"))
        for kind in {*READERS, "openpose"} - {"simulated"}:
            if (kind, name) != ("arrays", "renamed.npy"):  # its id is not in the table
                assert_helps(refused("data", "check", path, "--format", kind, *labelled))
                assert_helps(
                    refused("run", clips, "--data", path, "--set", f"dataset.format={kind}")
                )


def test_pyskl_entries_that_lack_something(cli, refused, tmp_path):
    def check(*records):
        (path := tmp_path / "a.pkl").write_bytes(pickle.dumps({"annotations": list(records)}))
        return "data", "check", path, "--format", "pyskl", "--json"

    bare = {"frame_dir": "a", "label": 0}
    whole = {"frame_dir": "b", "label": 1, "keypoint": np.ones((1, 5, 17, 2))}
    assert re.search("no entry has keypoint, an array of .* Use the", refused(*check(bare)))
    assert "each with frame_dir, label and keypoint" in refused(*check({"label": 0}))
    (skipped,) = cli(*check(bare, whole)).json["skipped"]
    assert (skipped["file"], skipped["reason"][:14]) == ("a", "lacks keypoint")
    assert "lacks keypoint_score" in refused(*check(whole), "--third-channel", "confidence")
