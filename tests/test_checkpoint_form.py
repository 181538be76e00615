"""A checkpoint's form comes from its names only where they leave no doubt."""

from pathlib import Path

import numpy as np
import pytest
import torch

from streamcut.data.errors import InputError
from streamcut.data.form_names import checkpoint_form
from tests.support.files import ntu_clip
from tests.support.networks import make_card, network_pair


@pytest.mark.parametrize(
    ("path", "stream", "form"),
    [
        ("ntu_bone/runs-50.pt", "", "bone"),
        ("ntu60bone/checkpoints/last.pt", "", "bone"),
        ("ctrgcn_bone_vel/runs-50.pt", "", "bone_motion"),
        ("a/ntu_ShiftGCN_joint_motion_xsub.pt", "", "joint_motion"),
        ("a/BoneMotion.pt", "", "bone_motion"),
        ("a/bonemotion.pt", "", "bone_motion"),
        ("jm/best.pt", "", "joint_motion"),
        ("a/ctrgcn_motion.pt", "", "joint_motion"),
        ("motion/bone_motion.pt", "", "bone_motion"),
        ("backbone/joint_velvet_emotion.pt", "", "joint"),
        ("bone_study/ntu/joint.pt", "", "joint"),
        ("a/bone.pt", "theirs", "bone"),
        ("a/runs-50.pt", "old bone", "bone"),
    ],
)
def test_names_that_settle_it(path, stream, form):
    assert checkpoint_form(Path("/work_dir", path), stream) == form


@pytest.mark.parametrize(
    ("path", "stream"),
    [
        ("ntu/runs-50.pt", ""),
        ("a/backbone.pt", ""),
        ("disjoint/runs-50.pt", ""),
        ("bone_study/ntu/runs-50.pt", ""),
        ("motion_capture/runs-50.pt", ""),
        ("bone/joint.pt", ""),
        ("bone/motion.pt", ""),
        ("a/joint_bone.pt", ""),
        ("bone=False/runs-50.pt", ""),
        ("ntu_bone/runs-50.pt", "joint"),
    ],
)
def test_names_that_do_not(path, stream):
    with pytest.raises(InputError, match="--form"):
        checkpoint_form(Path("/work_dir", path), stream)


def test_predict_reads_the_folder_or_asks(cli, refused, tmp_path, monkeypatch):
    (clip := tmp_path / "a.skeleton").write_bytes(ntu_clip(np.random.default_rng(0), 20, 1))
    (folder := tmp_path / "ntu").mkdir()
    torch.save(network_pair(make_card("shiftgcn"))[1].state_dict(), folder / "runs-50.pt")
    monkeypatch.chdir(folder)
    predict = ("predict", clip, "--checkpoint", "runs-50.pt", "--engine", "eager", "--json")
    predict += ("--preprocessing", "stream-paper")
    assert "--form" in refused(*predict)
    bone, joint = (cli(*predict, "--form", form).json for form in ("bone", "joint"))
    folder.rename(tmp_path / "ntu_bone")
    assert cli(*predict).json == bone != joint
