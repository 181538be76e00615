"""Clips of (x, y, confidence), and clips of more than two people."""

import json
import pickle
import re

import duckdb
import numpy as np
import pytest
import torch

from streamcut import load
from streamcut.data.clips.channels import looks_like_confidence
from streamcut.data.clips.formats.base import DatasetRequest
from streamcut.data.clips.people import two_most_present
from streamcut.data.clips.store import stored_clips
from streamcut.data.errors import InputError
from streamcut.data.layouts import Layout
from streamcut.data.recipes import Augmentation, Preprocessing
from streamcut.pipeline.inputs.forms import TakeForm
from streamcut.pipeline.inputs.preparation import AugmentationDraw, prepare
from streamcut.pipeline.networks.checkpoints import load_network
from streamcut.queries import drill
from streamcut.views.figures.skeleton import has_depth
from tests.conftest import logits
from tests.support.files import write_clips
from tests.support.networks import make_card, network_pair

CONFIDENCE = ("--third-channel", "confidence")


def in_pixels(shape=(10, 1, 17), seed=0):
    rng = np.random.default_rng(seed)
    return rng.uniform((100, 100, 0.1), (500, 400, 1), (*shape, 3)).astype(np.float32)


def card_for(form="joint", **preprocessing):
    settings = Preprocessing(**{"frames": 10, "test_crop": 1.0} | preprocessing)
    card = make_card("ctrgcn", "small", layout="coco-17", people=1, form=form)
    return card.replace(coordinates=2, confidence=True, preprocessing=settings)


def prepared(clip, card, draw=None):
    return prepare(clip, card, draw)[0].transpose(1, 3, 2, 0)


@pytest.mark.parametrize(
    ("low", "high", "suspect"),
    [
        ((0, 0, 0), (1920, 1080, 1), True),
        ((0, 0, 0), (640, 480, 3), True),
        ((0, 0, 0), (640, 480, 100), True),
        ((0, 0, -1), (640, 480, 1), True),
        ((-0.5, -0.5, 0), (0.5, 0.5, 1), True),
        ((0, 0, 0), (640, 480, 0), False),
        ((-1, -1, 2), (1, 1, 4), False),
        ((-1, -1, -0.3), (1, 1, 0.3), False),
        ((-900, -900, 2000), (900, 900, 4000), False),
    ],
)
def test_what_passes_for_a_confidence(low, high, suspect):
    frames = np.random.default_rng(0).uniform(low, high, (10, 1, 17, 3))
    assert looks_like_confidence(frames) is suspect


@pytest.mark.parametrize("normalise", ["none", "centre", "range", "align"])
def test_only_x_and_y_move_and_they_move_as_a_flat_clip_does(normalise):
    clip, card = in_pixels(), card_for(normalise=normalise)
    for view_degrees in (0, 60):
        draw = AugmentationDraw(Augmentation(rotation=1.0, view_degrees=view_degrees), 1, "a", 0)
        result = prepared(clip, card, draw)
        np.testing.assert_array_equal(result[..., 2], clip[..., 2])
        flat = prepared(clip[..., :2], card.replace(confidence=False), draw)
        np.testing.assert_allclose(result[..., :2], flat, atol=1e-4)


@pytest.mark.parametrize("normalise", ["centre", "range", "align"])
def test_missing_joints_stay_missing_and_the_place_in_the_picture_is_lost(normalise):
    clip, card = in_pixels(), card_for(normalise=normalise)
    clip[:3, 0, card.layout.centre] = clip[:, 0, 9] = 0
    shifted = clip + np.float32([700, 300, 0]) * (clip[..., 2:] > 0)
    result = prepared(clip, card)
    assert not result[clip[..., 2] == 0].any()
    np.testing.assert_allclose(prepared(shifted, card), result, atol=1e-3)


def test_resizing_does_not_pull_a_joint_towards_the_corner():
    clip = np.tile(np.float32([300, 200, 0.8]), (2, 1, 17, 1))
    clip[1, 0, 4] = 0
    joint = prepared(clip, card_for(frames=4))[:, 0, 4]
    np.testing.assert_allclose(
        joint, [[300, 200, 0.8], [300, 200, 0.6], [300, 200, 0.2], [0, 0, 0]]
    )


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ("bone", [[3, 4, 0.5], [5, 1, 0.6], [0, 0, 0]]),
        ("joint_motion", [[3, -2, 0.5], [0, 0, 0], [0, 0, 0]]),
        ("bone_motion", [[2, -3, 0.5], [0, 0, 0], [0, 0, 0]]),
    ],
)
def test_a_difference_is_as_sure_as_its_less_sure_end(form, expected):
    root = [[10, 10, 0.9], [11, 11, 0.6], [12, 12, 0.9]]
    child = [[13, 14, 0.5], [16, 12, 0.7], [0, 0, 0]]
    x = torch.tensor([root, child]).permute(2, 1, 0)[None, ..., None]
    card = card_for(form).replace(layout=Layout(parents=(0, 0)))
    np.testing.assert_allclose(TakeForm(card)(x)[0, :, :, 1, 0].T, expected, rtol=1e-6)


def test_pixel_clips_are_refused_until_declared_and_then_work_throughout(
    cli, refused, tmp_path, workspace, timed_here
):
    study, rng = write_clips(tmp_path, epochs=6), np.random.default_rng(0)
    for path in sorted((folder := tmp_path / "clips").iterdir()):
        clip = np.load(path) * 100 + 400
        clip[..., 2] = rng.uniform(0.5, 1, clip.shape[:-1]) * (rng.random(clip.shape[:-1]) > 0.02)
        np.save(path, clip)
    check = ("data", "check", folder, "--format", "arrays", "--table", tmp_path / "clips.csv")
    check += ("--layout", "coco-17")
    assert "--third-channel confidence" in refused(*check)
    assert 'third_channel = "confidence"' in refused("run", study)
    assert cli(*check, "--third-channel", "depth", "--json").json["channels"] == ["x", "y", "z"]
    assert "Layout: coco-17, 17 joints. Channels: x, y, confidence." in cli(*check, *CONFIDENCE).out

    eager = ("--engine", "eager", "--json")
    ran = cli("run", study, "--set", "dataset.third_channel=confidence", "--workers", 1, *eager)
    for line in (
        "Read 96 clips of 4 classes. Layout: coco-17, 17 joints. Channels: x, y, confidence.",
        "Split: 48 training and 48 test clips.",
        "Groups: subject (6 levels), split (2 levels).",
        "Device: ",
    ):
        assert line in ran.err
    bone, joint = logits(workspace).reshape(2, 48, 4)[:, 0]
    predict = ("predict", folder / "c4.npy", "--study", "clips", "--system", "both", *eager)
    np.testing.assert_allclose(cli(*predict).json[0]["logits"], (bone + joint) / 2, atol=1e-4)
    assert "takes 17 joints of (x, y, confidence)" in refused(*predict, "--third-channel", "depth")

    evidence = load("clips", workspace).evidence
    drawn, saved = drill.clip_of(evidence, 0)[0], np.load(folder / "c4.npy").swapaxes(0, 1)
    assert not has_depth(drawn)
    np.testing.assert_allclose(drawn, saved[..., :2] * (saved[..., 2:] > 0), rtol=1e-6)

    from onnxruntime import InferenceSession

    assert cli("export", "clips", "--system", "both", "--out", tmp_path / "both.onnx").code == 0
    session = InferenceSession(tmp_path / "both.onnx")
    channels = session.get_modelmeta().custom_metadata_map["channels"]
    assert json.loads(channels) == ["x", "y", "confidence"]
    card = load_network(next((workspace / "weights").iterdir()))[0].card
    x = prepare(np.float32(saved * (saved[..., 2:] > 0)), card)[0][None]
    np.testing.assert_allclose(session.run(None, {"clips": x})[0][0], (bone + joint) / 2, atol=1e-4)
    assert cli("latency", "clips", *eager).json["regimes"][0]["clips"] >= 4


def test_a_checkpoint_for_depth_is_not_given_a_confidence(cli, refused, tmp_path):
    np.save(clip := tmp_path / "body25.npy", in_pixels((20, 25)))
    torch.save(network_pair(make_card("shiftgcn"))[1].state_dict(), path := tmp_path / "joint.pt")
    predict = ("predict", clip, "--checkpoint", path)
    assert re.findall(r"--third-channel\s+(\w+)", refused(*predict)) == ["depth"]
    assert cli(*predict, "--third-channel", "depth", "--engine", "eager").code == 0
    assert "takes 25 joints of (x, y, z)" in refused(*predict, *CONFIDENCE)


def test_predict_reads_the_third_channel_as_its_study_did(
    cli, refused, trained, workspace, tmp_path
):
    np.save(clip := tmp_path / "pixels.npy", in_pixels((20, 17)))
    predict = ("predict", clip, "--study", "clips", "--engine", "eager", "--json")
    assert "looks like a pose estimator's confidence" in refused(*predict)
    as_depth = cli(*predict, "--third-channel", "depth").json

    # Release 0.2.0 stored such clips with no word on the channel.
    (frames,) = workspace.glob("clips/*/frames.f32")
    in_metres = frames.read_bytes()
    in_pixels((len(in_metres) // 12,)).tofile(frames)
    assert cli(*predict).json == as_depth
    frames.write_bytes(in_metres)
    with duckdb.connect(workspace / "streamcut.duckdb") as connection:
        stated = trained[0].read_text().replace("[dataset]", '[dataset]\nthird_channel = "depth"')
        connection.execute("update studies set source = ?", [stated])
    assert cli(*predict).json == as_depth


def pyskl_store(folder, clips, **options):
    """`clips` are (people, frames, joints, x y score)."""
    records = [
        {"frame_dir": f"v{n}", "label": n, "keypoint": c[..., :2], "keypoint_score": c[..., 2]}
        for n, c in enumerate(clips)
    ]
    (path := folder / "poses.pkl").write_bytes(pickle.dumps(records))
    return stored_clips(
        DatasetRequest(format="pyskl", paths=(path,), **options), folder / "store", lambda _: None
    )


def test_keypoint_score_is_the_confidence_when_asked_for(tmp_path):
    clips = [in_pixels((1, 9, 17), seed) for seed in (0, 1)]
    np.testing.assert_array_equal(pyskl_store(tmp_path, clips)[1][:, 0], clips[1][0, ..., :2])
    store = pyskl_store(tmp_path, clips, third_channel="confidence")
    np.testing.assert_array_equal(store[1][:, 0], clips[1][0])
    with pytest.raises(InputError, match="x and y alone"):
        pyskl_store(tmp_path, clips, third_channel="depth")


def test_someone_without_confidence_is_not_present(tmp_path):
    crowd = in_pixels((3, 9, 17))
    crowd[0, 2:, :, 2] = 0
    store = pyskl_store(tmp_path, [crowd, crowd[1:]], third_channel="confidence")
    np.testing.assert_array_equal(store[0], store[1])
    assert store.index.summary.crowded == ("v0",)


@pytest.mark.parametrize("empty_slots", [1, 2])
def test_a_lone_person_comes_first(tmp_path, empty_slots):
    alone = in_pixels((1, 9, 17))
    unsure = np.repeat(alone * np.float32([1, 1, 0]), empty_slots, axis=0)
    clips = [alone, np.concatenate([0 * unsure, alone]), np.concatenate([unsure, alone])]
    index = pyskl_store(tmp_path, clips, third_channel="confidence").index
    assert (len(set(index.digests)), index.people.tolist()) == (1, [1, 1, 1])


def test_presence_goes_by_frames_then_joints_then_movement():
    crowd = in_pixels((6, 5, 17))
    crowd[3:, 0] = 0
    crowd[:, 1, 1:] = 0
    crowd[:, 3] = crowd[0, 3]
    np.testing.assert_array_equal(two_most_present(crowd), crowd[:, [2, 4]])
    np.testing.assert_array_equal(two_most_present(crowd[:, :3]), crowd[:, 1:3])


def test_a_passer_by_changes_no_score_and_is_reported(cli, trained, tmp_path):
    study = write_clips(tmp_path / "crowded")
    pair = np.load(path := study.parent / "clips/c7.npy")
    predict = ("predict", path, "--study", "clips", "--engine", "eager", "--json")
    alone = cli(*predict).json
    passer_by = np.zeros_like(pair[:1])
    lone = np.load(lone_path := study.parent / "clips/c4.npy")
    predict_lone = ("predict", lone_path, *predict[2:])
    in_first_slot = cli(*predict_lone).json
    np.save(lone_path, np.concatenate([0 * lone, lone]))
    assert cli(*predict_lone).json == in_first_slot
    passer_by[:, :3] = 5
    np.save(path, np.concatenate([passer_by, pair]))
    notice = "Clips with more than two people: 1 ('c7'). The two most present were kept."
    crowded = cli(*predict)
    assert (crowded.json, notice in crowded.err) == (alone, True)
    result = cli("run", study, "--json")
    assert "Nothing to train" in result.err
    assert notice in result.json["notices"]
    assert result.json["endpoints"] == trained[1]["endpoints"]


@pytest.mark.parametrize("axes", [(1, 0, 2, 3), (3, 1, 2, 0)], ids=["frames first", "people last"])
def test_other_axes_do_not_pass_for_people(refused, clips, axes):
    for path in (clips.parent / "clips").iterdir():
        clip = np.load(path)
        np.save(path, np.concatenate([clip, 0 * clip])[:2].transpose(axes))
    assert "(people, frames, joints, " in refused("run", clips)
