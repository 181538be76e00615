"""Crops, sampling, normalisation and forms, against dense and literal versions."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from streamcut.data.recipes import Augmentation, named_preprocessing
from streamcut.pipeline.inputs import geometry, sampling
from streamcut.pipeline.inputs.forms import TakeForm
from streamcut.pipeline.inputs.preparation import AugmentationDraw, prepare
from tests.support.networks import make_card


def card_with(**preprocessing):
    return make_card("ctrgcn", preprocessing=preprocessing)


def random_clip(length, people=2):
    return np.random.default_rng(length).normal(1, 1, (length, people, 25, 3)).astype(np.float32)


def as_clip(prepared):
    return prepared.transpose(1, 3, 2, 0)


@given(
    st.integers(1, 300),
    st.sampled_from([8, 16, 32, 64]),
    st.sampled_from(["resize", "exact"]),
    st.booleans(),
)
def test_sparse_reads_give_the_dense_tensor(length, frames, rule, training):
    clip, card = random_clip(length), card_with(frames=frames, sampling=rule)
    draw = AugmentationDraw(Augmentation(rotation=0), 1, "id", 0) if training else None
    start, count = length // 40, length - 2 * (length // 40)
    if draw:
        start, count = sampling.random_crop(length, draw.augmentation, draw.generator())
        assert count >= min(64, length) and count >= length // 2 and start + count <= length
    crop = clip[start : start + count]
    prepared, reads = prepare(clip, card, draw)
    if rule == "resize":
        dense = torch.tensor(crop).double().flatten(1).T[None]
        expected = torch.nn.functional.interpolate(dense, frames, mode="linear")[0].T.numpy()
    elif training and count >= frames:
        taken = [
            int(np.flatnonzero(crop[:, 0, 0, 0] == value)[0]) for value in prepared[0, :, 0, 0]
        ]
        assert all(
            i * count // frames <= t < (i + 1) * count // frames for i, t in enumerate(taken)
        )
        expected = crop[taken]
    else:
        expected = crop[np.round(np.linspace(0, count - 1, frames)).astype(int)]
    np.testing.assert_allclose(
        as_clip(prepared).reshape(frames, -1), expected.reshape(frames, -1), atol=1e-5
    )

    # A frame is read if and only if spoiling it spoils the result.
    marked = np.where(np.eye(length, 150, dtype=bool), np.nan, 1) if length <= 150 else None
    if marked is not None:
        spoilt = prepare(marked.reshape(length, 2, 25, 3).astype(np.float32), card, draw)[0]
        assert np.isnan(spoilt).any(axis=1).sum() == reads


def test_augmentation_depends_on_seed_id_and_epoch_alone():
    clip, card = random_clip(100), card_with(frames=16)
    keys = [(1, "a", 0), (1, "a", 0), (2, "a", 0), (1, "b", 0), (1, "a", 1)]
    augmented = [prepare(clip, card, AugmentationDraw(Augmentation(), *key))[0] for key in keys]
    assert [np.array_equal(augmented[0], other) for other in augmented[1:]] == [
        True,
        False,
        False,
        False,
    ]


def test_rotation_follows_the_specified_matrices():
    clip, angles = random_clip(3), np.array([0.1, -0.2, 0.3])
    expected = Rotation.from_euler("xyz", -angles).apply(clip.reshape(-1, 3))
    np.testing.assert_allclose(geometry.tilted(clip, angles).reshape(-1, 3), expected, atol=1e-5)


def test_centring_leaves_absent_bodies_at_zero_or_copies_the_first():
    clip = random_clip(64)
    clip[0], clip[10:, 1] = 0, 0
    prepared = as_clip(prepare(clip, card_with(frames=64, normalise="centre", test_crop=1))[0])
    np.testing.assert_allclose(prepared[1:10], clip[1:10] - clip[1, 0, 1])
    assert not prepared[0].any()
    assert not prepared[10:, 1].any()
    copied = prepare(clip[:, :1], card_with(**dict(named_preprocessing("ctrgcn-ntu120"))))[0]
    assert copied.any()
    assert np.array_equal(copied[..., 0], copied[..., 1])


@pytest.mark.parametrize("length", [1, 77])
def test_nucla_preprocessing(length):
    clip, card = random_clip(length, 1), card_with(**dict(named_preprocessing("ctrgcn-nucla")))
    low, high = clip.min(axis=(0, 1, 2)), clip.max(axis=(0, 1, 2))
    expected = ((clip - low) / (high - low) * 2 - 1)[np.linspace(0, length - 1, 52).astype(int)]
    np.testing.assert_allclose(as_clip(prepare(clip, card)[0])[:, :1], expected, atol=1e-6)
    trained = prepare(
        clip, card, AugmentationDraw(Augmentation(crop=(1, 1), view_degrees=60), 1, "a", 0)
    )[0]
    assert 0.5 < abs(trained).max() <= 1 + 1e-6


def test_aligned_preprocessing_loops_centres_and_turns():
    clip = random_clip(40)
    clip[:5, 1] = 0
    prepared = as_clip(prepare(clip, card_with(**dict(named_preprocessing("aligned-300"))))[0])
    expected = np.stack([clip[np.arange(300) % 40, 0], clip[5 + np.arange(300) % 35, 1]], axis=1)
    expected = (expected - expected[:, :1, 1:2]).astype(float)
    for (tail, head), axis in (((0, 1), (0, 0, 1)), ((4, 8), (1, 0, 0))):
        turn, _ = Rotation.align_vectors([axis], [expected[0, 0, head] - expected[0, 0, tail]])
        expected = turn.apply(expected.reshape(-1, 3)).reshape(expected.shape)
    np.testing.assert_allclose(prepared, expected, atol=1e-4)


def test_forms():
    x = torch.randn(2, 3, 5, 25, 2)
    parents = [
        2,
        21,
        21,
        3,
        21,
        5,
        6,
        7,
        21,
        9,
        10,
        11,
        1,
        13,
        14,
        15,
        1,
        17,
        18,
        19,
        21,
        23,
        8,
        25,
        12,
    ]
    bone = torch.stack([x[:, :, :, v] - x[:, :, :, p - 1] for v, p in enumerate(parents)], dim=3)
    expected = {"joint": x, "bone": bone, "hybrid": torch.cat([x, bone], dim=1)}
    for name, positions in (("joint_motion", x), ("bone_motion", bone)):
        expected[name] = torch.cat([positions.diff(dim=2), torch.zeros(2, 3, 1, 25, 2)], dim=2)
    for form, tensor in expected.items():
        assert torch.equal(TakeForm(make_card("ctrgcn", form=form))(x), tensor)
