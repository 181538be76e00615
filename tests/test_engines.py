"""Engines, other people's checkpoints, predict and export."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch

from streamcut.data.clips.formats import read_clip
from streamcut.data.errors import InputError
from streamcut.data.network_names import NETWORK_NAMES
from streamcut.data.recipes import named_preprocessing
from streamcut.pipeline import engines
from streamcut.pipeline.engines import build_engine
from streamcut.pipeline.engines.gpu import GpuEngine
from streamcut.pipeline.inputs.preparation import prepare
from streamcut.pipeline.networks.checkpoints import load_network
from tests.conftest import logits, query
from tests.support.files import ntu_clip
from tests.support.networks import make_card, make_clips, network_pair
from tests.test_import import Calls

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]
CPU = torch.device("cpu")


def assert_equals_literal(make_engine, card, device=CPU):
    """With two people, either one, and nobody; in a batch and one clip at a time."""
    ours, literal = network_pair(card)
    x = make_clips(card, 4, two_person_share=1)
    x[1, ..., 1:], x[2, ..., 0], x[3] = 0, 0, 0
    with torch.no_grad():
        expected = literal(x)
    engine, x = make_engine(ours), x.to(device)
    for actual in (engine(x), torch.cat([engine(clip[None]) for clip in x])):
        assert (actual.cpu() - expected).abs().max() <= 1e-5 * expected.abs().max()


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", NETWORK_NAMES)
def test_fast_engine_equals_the_literal_network(name, device):
    device, card = torch.device(device), make_card(name, frames=16)
    assert_equals_literal(lambda ours: build_engine(ours, ours.card, "fast", device), card, device)


@pytest.mark.parametrize(
    ("name", "frames", "people", "threads"),
    [("ctrgcn", 13, 2, 1), ("ctrgcn", 1, 1, 2), ("msg3d", 7, 2, 2)],
)
def test_odd_lengths_on_one_thread_or_several(name, frames, people, threads, monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: threads)
    card = make_card(name, "small", frames, people=people)
    assert_equals_literal(lambda ours: build_engine(ours, ours.card, "fast", CPU), card)


def test_relations_that_vanish_or_saturate():
    ours, literal = network_pair(make_card("ctrgcn", "small", 8))
    for block, factor in ((ours.l1, 1e4), (ours.l2, 1e-4)):
        for conv in (*block.gcn1.queries, *block.gcn1.keys):
            conv.weight.data *= factor
    literal.load_state_dict(ours.state_dict())
    x = make_clips(ours.card, 2)
    with torch.no_grad():
        expected = literal(x)
    actual = build_engine(ours, ours.card, "fast", CPU)(x)
    assert (actual - expected).abs().max() <= 1e-5 * expected.abs().max()


def test_the_gpu_engines_own_logic_without_a_gpu():
    card = make_card("ctrgcn", "small", 8)
    assert_equals_literal(lambda ours: GpuEngine(ours, CPU, "float32"), card)


def test_an_engine_is_checked_then_cached(tmp_path, monkeypatch):
    network, other = (network_pair(make_card("ctrgcn", "small", 8))[0] for _ in range(2))
    other.l2.gcn1.PA.data += 1
    x, cache, trace = make_clips(network.card, 2), tmp_path / "engines", engines.person_graph
    expected = build_engine(network, network.card, "fast", CPU, cache=cache)(x)
    monkeypatch.setattr(engines, "person_graph", lambda _: trace(other))
    assert torch.equal(build_engine(network, network.card, "fast", CPU, cache=cache)(x), expected)
    (path,) = cache.iterdir()
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(InputError, match="differs from eager"):
        build_engine(network, network.card, "fast", CPU, cache=cache)


def test_the_runtime_loads_no_telemetry():
    code = (
        "import sys; from streamcut.pipeline.engines.onnx_graph import openvino; "
        "openvino().Core(); "
        "print([m for m in sys.modules if 'telemetry' in m and 'openvino' in m])"
    )
    assert (
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
        == "[]\n"
    )


def test_predict_and_export_agree_with_the_stored_scores(
    cli, trained, workspace, tmp_path, monkeypatch
):
    clips = [trained[0].parent / f"clips/{name}.npy" for name in ("c4", "c5", "c6", "c7")]
    bone, joint = logits(workspace).reshape(2, 48, 4)[:, :4]
    actual = cli("predict", *clips, "--study", "clips", "--system", "both", "--json").json
    assert [row["id"] for row in actual] == ["c4", "c5", "c6", "c7"]
    np.testing.assert_allclose([row["logits"] for row in actual], (bone + joint) / 2, atol=1e-4)
    ((key,),) = query(
        workspace, "select weights from study_runs join runs using (run) where stream = 'bone'"
    )
    checkpoint = workspace / f"weights/{key}.safetensors"
    alone = cli(
        "predict",
        *clips,
        "--checkpoint",
        checkpoint,
        "--network",
        "ctrgcn",
        "--engine",
        "eager",
        "--json",
    ).json
    assert [row["prediction"] for row in alone] == bone.argmax(1).tolist()

    assert cli("export", "clips", "--system", "both", "--out", tmp_path / "both.onnx").code == 0
    x = np.stack(
        [prepare(read_clip(path, "longest"), load_network(checkpoint)[0].card)[0] for path in clips]
    )
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    from onnxruntime import InferenceSession

    (exported,) = InferenceSession(tmp_path / "both.onnx").run(None, {"clips": x})
    np.testing.assert_allclose(exported, (bone + joint) / 2, atol=1e-4)


def test_reduced_precision_is_a_candidate_that_trains_nothing(cli, trained, workspace):
    half = (
        "--set",
        "variants.half.precision=bfloat16",
        "--set",
        "systems.one = { joint = 0, half.joint = 0.5, half.bone = 0.5 }",
    )
    result = cli("run", trained[0], *half, "--workers", 1, "--json").json
    assert len(list((workspace / "weights").iterdir())) == 2
    bone, half_bone, *_ = logits(workspace).reshape(4, 48, 4)
    assert abs(bone - half_bone).max() < 0.1 * abs(bone).max()
    assert (result["systems"]["one"]["streams"], result["status"]) == (
        ["half.joint", "half.bone"],
        "post_hoc",
    )


@pytest.fixture
def skeleton(tmp_path):
    (path := tmp_path / "walk.skeleton").write_bytes(ntu_clip(np.random.default_rng(0), 20, 1))
    return path


@pytest.mark.parametrize(
    ("name", "preprocessing", "option"),
    [
        ("shiftgcn", "aligned-300", ()),
        ("msg3d", "aligned-300", ()),
        ("ctrgcn", "ctrgcn-ntu120", ("--preprocessing", "ctrgcn-ntu120")),
    ],
)
def test_old_style_checkpoints_run_with_their_own_preprocessing(
    cli, skeleton, tmp_path, workspace, name, preprocessing, option
):
    card = make_card(name, preprocessing=named_preprocessing(preprocessing))
    literal = network_pair(card)[1]
    torch.save(
        literal.state_dict(), path := tmp_path / "joint-65.pt", _use_new_zipfile_serialization=False
    )
    (actual,) = cli(
        "predict",
        skeleton,
        "--checkpoint",
        path,
        "--network",
        name,
        *option,
        "--engine",
        "eager",
        "--json",
    ).json
    with torch.no_grad():
        expected = literal(
            torch.tensor(prepare(read_clip(skeleton, card.preprocessing.tracks), card)[0])[None]
        )[0]
    assert (torch.tensor(actual["logits"]) - expected).abs().max() < 1e-4 * expected.abs().max()
    assert (actual["id"], actual["prediction"], workspace.exists()) == (
        "walk",
        expected.argmax(),
        False,
    )


def test_bad_checkpoints_are_refused(refused, skeleton, tmp_path):
    predict = ("predict", skeleton, "--checkpoint", path := tmp_path / "joint.pt", "--network")
    torch.save(network_pair(make_card("ctrgcn"))[1].state_dict(), path)
    assert "--preprocessing" in refused(*predict, "ctrgcn")
    assert "holds ctrgcn, not msg3d" in refused(*predict, "msg3d")
    path.write_bytes(path.read_bytes()[:100_000])
    assert "joint.pt" in refused(*predict, "ctrgcn")
    torch.save({"fc.weight": Calls(os.mkdir, str(tmp_path / "ran"))}, path)
    assert "more than weights" in refused(*predict, "ctrgcn")
    assert not (tmp_path / "ran").exists()


def test_a_checkpoint_is_scored_and_serves_as_a_source(cli, clips, tmp_path, workspace):
    card = make_card("shiftgcn", layout="coco-17", classes=4, form="bone")
    torch.save(network_pair(card)[1].state_dict(), tmp_path / "theirs.pt")
    settings = [
        "checkpoints.theirs = "
        f'{{ path = "{tmp_path / "theirs.pt"}", form = "bone", preprocessing = "stream-paper" }}',
        "checkpoints.theirs.allow_chance=true",  # its weights are random
        'training = { epochs = 1, acfl = { sources = ["theirs"] }, allow_chance = true }',
    ]
    result = cli(
        "run",
        clips,
        *(word for setting in settings for word in ("--set", setting)),
        "--workers",
        1,
        "--json",
    ).json
    assert list(result["streams"]) == ["theirs", "joint", "bone"]
    assert query(workspace, "select count(*) from curves where metric = 'weight of theirs'") == [
        (2,)
    ]


def test_ctrl_c_is_still_an_interrupt_after_engines_have_been_dropped():
    program = """
import signal, torch
from streamcut.pipeline.engines.onnx_graph import compile_onnx, to_onnx
graph = to_onnx(torch.nn.ReLU(), {"x": torch.zeros(1)})
first, second = compile_onnx(graph, 1), compile_onnx(graph, 1)
del first, second
signal.signal(signal.SIGINT, lambda *_: print("interrupted"))
signal.raise_signal(signal.SIGINT)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "interrupted\n"), done.stderr
