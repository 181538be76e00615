"""An ONNX file through a study's whole life. Its clips and scores are simulated."""

import shutil

import numpy as np
import onnx
import pytest

from streamcut.data.clips.formats import read_clip
from streamcut.data.recipes import Signature
from streamcut.pipeline.inputs.preparation import prepare
from tests.conftest import query
from tests.support.onnx_files import linear, node, saved, with_external_data

PREPROCESSING = {"frames": 8, "normalise": "centre"}
SIGNATURE = Signature.parse(
    {"preprocessing": PREPROCESSING, "form": "joint", "layout": "coco-17"}
    | {"classes": 4, "people": 2, "coordinates": 3}
)
THEIR_SHAPE = (1, 2, 8, 17, 3)
TEST_ROWS = [number for number in range(96) if number // 4 % 2]


@pytest.fixture(scope="module")
def theirs(trained_once):
    """The clips, their bones as pyskl orders them, and a classifier of these."""
    paths = [trained_once[0].parent / f"clips/c{number}.npy" for number in range(96)]
    joints = np.stack([prepare(read_clip(path, "longest"), SIGNATURE)[0] for path in paths])
    bones = joints - joints[:, :, :, SIGNATURE.layout.parents]
    rows = bones.transpose(0, 4, 2, 3, 1).reshape(96, -1)
    training = np.setdiff1d(range(96), TEST_ROWS)
    matrix = np.linalg.pinv(rows[training]) @ (4 * np.eye(4)[training % 4])
    return [paths[row] for row in TEST_ROWS], joints[TEST_ROWS], rows[TEST_ROWS], matrix


def with_file(trained, path, *more):
    feeding = 'form = "bone", preprocessing = { frames = 8, normalise = "centre" }'
    settings = [
        f'checkpoints.theirs = {{ path = "{path}", {feeding} }}',
        "systems.mixed = { joint = 0.5, theirs = 0.5 }",
        *more,
    ]
    return "run", trained[0], "--workers", 1, *(w for s in settings for w in ("--set", s))


def stored(workspace, stream):
    rows = f"select logits from sample_scores where stream = '{stream}' order by row"
    return np.array([row for (row,) in query(workspace, rows)])


def test_beside_our_networks_it_is_scored_timed_used_and_exported(
    cli, refused, trained, theirs, workspace, tmp_path, timed_here, monkeypatch
):
    clips, joints, rows, matrix = theirs
    path = with_external_data(linear(THEIR_SHAPE, matrix, opset=20), tmp_path / "net.onnx")
    result = cli(*with_file(trained, path), "--json").json
    assert "the bone form of 8 frames of 17 joints and two people, as N M T V C" in "".join(
        result["notices"]
    )
    np.testing.assert_allclose(stored(workspace, "theirs"), rows @ matrix, atol=1e-4)
    fused = (rows @ matrix + stored(workspace, "joint")) / 2

    stated = "--form", "bone", "--preprocessing", "frames=8,normalise=centre"
    alone = cli(
        "predict", *clips[:3], "--checkpoint", path, *stated, "--layout", "coco-17", "--json"
    )
    np.testing.assert_allclose([r["logits"] for r in alone.json], rows[:3] @ matrix, atol=1e-4)

    # From here on only the workspace's copy is left.
    path.unlink()
    path.with_name("weights.data").unlink()
    assert cli("remove", "--unused").code == 0
    labelled = cli("predict", *clips, "--study", "clips", "--system", "mixed", "--json").json
    np.testing.assert_allclose([row["logits"] for row in labelled], fused, atol=1e-4)
    timing = cli("latency", "clips", "--candidate", "mixed")
    assert "an ONNX graph of 2 operators, on 8 frames" in " ".join(timing.out.split())
    assert "runs on the CPU" in refused(
        "latency", "clips", "--candidate", "mixed", "--device", "cuda"
    )

    out = tmp_path / "mixed.onnx"
    assert cli("export", "clips", "--system", "mixed", "--out", out).code == 0
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    from onnxruntime import InferenceSession

    np.testing.assert_allclose(
        InferenceSession(out).run(None, {"clips": joints})[0], fused, atol=1e-4
    )

    # The export is a stream in turn, and needs nothing stated.
    again = cli(
        "run", trained[0], "--workers", 1, "--set", f'checkpoints.again = "{out}"', "--json"
    )
    assert "ONNX" not in "".join(again.json["notices"])
    np.testing.assert_allclose(stored(workspace, "again"), fused, atol=1e-4)
    assert "another form" in refused("predict", clips[0], "--checkpoint", out, "--form", "bone")

    assert cli("remove", "clips").code == 0
    assert list((workspace / "weights").iterdir()) == []


def test_changed_weights_are_scored_again_and_a_useless_file_gives_no_verdict(
    cli, refused, trained, theirs, workspace, tmp_path
):
    *_, rows, matrix = theirs
    path = with_external_data(linear(THEIR_SHAPE, matrix), tmp_path / "net.onnx")
    assert cli(*with_file(trained, path)).code == 0
    assert "Nothing to train or score" in cli(*with_file(trained, path)).err
    path.with_name("weights.data").write_bytes(np.float32(2 * matrix).tobytes())
    assert cli(*with_file(trained, path)).code == 0
    np.testing.assert_allclose(stored(workspace, "theirs"), 2 * rows @ matrix, atol=1e-4)
    path.with_name("weights.data").write_bytes(np.float32(-matrix).tobytes())
    assert "at chance level on the test clips: theirs" in refused(*with_file(trained, path))


def test_beside_scores_its_feeding_is_told_and_its_file_is_never_overwritten(
    cli, refused, trained, theirs, tmp_path
):
    labels = np.arange(200) % 4
    noise = np.random.default_rng(0).normal(size=(200, 4))
    np.savez(tmp_path / "a.npz", logits=2 * np.eye(4)[labels] + noise, labels=labels)
    path = saved(linear(THEIR_SHAPE, theirs[-1]), tmp_path / "a.onnx")
    (tmp_path / "beside.toml").write_text("""
        name = "beside"
        systems.alone = { a = 1 }
        [scores.a]
        path = "a.npz"
        [scores.a.checkpoint]
        path = "a.onnx"
        form = "bone"
        layout = "coco-17"
        preprocessing.frames = 8
    """)
    cli("run", tmp_path / "beside.toml")
    told = cli("predict", trained[0].parent / "clips/c4.npy", "--study", "beside").err
    assert "normalise none" in told and "were not checked against" in told
    assert "streams came from" in refused("export", "beside", "--out", path)


def test_its_probabilities_are_never_mixed_with_logits_unasked(
    cli, refused, trained, theirs, workspace, tmp_path
):
    *_, rows, matrix = theirs
    model = linear(THEIR_SHAPE, matrix, then=[node("Softmax", ["y"], ["p"])], outputs=["p"])
    path = saved(model, tmp_path / "net.onnx")
    assert "theirs holds probabilities" in refused(*with_file(trained, path))
    assert cli(*with_file(trained, path, "space=probabilities")).code == 0
    odds = np.exp(rows @ matrix)
    np.testing.assert_allclose(stored(workspace, "theirs"), odds / odds.sum(1)[:, None], atol=1e-5)


def test_a_misfit_is_refused_before_any_work(refused, clips, theirs, workspace, tmp_path):
    path = saved(linear(THEIR_SHAPE, theirs[-1][:, :3]), tmp_path / "net.onnx")
    assert "net.onnx: scores 3 classes, but the study has 4" in refused(*with_file([clips], path))
    assert not (workspace / "weights").exists()
    saved(linear(THEIR_SHAPE, theirs[-1]), path)
    as_source = 'training.acfl = { sources = ["theirs"] }'
    assert "gives no features" in refused(*with_file([clips], path, as_source))


def test_beside_imported_scores_it_is_timed_on_its_own_input(
    cli, refused, scores, workspace, tmp_path, timed_here
):
    folder, rng = scores.parent, np.random.default_rng(0)
    saved(linear(("n", 3, 16, 16), rng.random((768, 8))), folder / "image.onnx")
    saved(linear(("n", "samples"), rng.random((100, 8))), folder / "sound.onnx")
    settings = [
        'name = "two"',
        'scores.joint = { path = "joint.npz", checkpoint = "image.onnx" }',
        'scores.bone = { path = "bone.npz", checkpoint.path = "sound.onnx" }',
        "systems = { two = { joint = 1, bone = 1 }, one = { joint = 1 } }",
        'protocol = { reference = "two", candidate = "one" }',
    ]
    run = "run", scores, *(word for setting in settings for word in ("--set", setting))
    assert "leaves sizes of its input open" in refused(*run)
    assert not (workspace / "weights").exists()
    assert cli(*run, "--set", "scores.bone.checkpoint.shape = [1, 100]").code == 0

    said = " ".join(cli("latency", "two").out.split())
    assert "on input of 1×3×16×16; an ONNX graph of 2 operators, on input of 1×100" in said
    assert "Random weights" not in said
    forwards = "select distinct role, stage from traces where stage like 'forward%' order by all"
    assert query(workspace, forwards) == [
        ("candidate", "forward joint"),
        ("reference", "forward bone"),
        ("reference", "forward joint"),
    ]
    assert "can only be timed" in refused("export", "two", "--out", tmp_path / "two.onnx")

    shaped = *run, "--set", "scores.bone.checkpoint.shape = [1, 100]", "--json"
    timed, image = cli(*shaped).json["latency"], onnx.load(folder / "image.onnx")
    image.doc_string = "saved again"
    onnx.save(image, folder / "image.onnx")
    assert cli(*shaped).json["latency"]["created"] == timed["created"]
    saved(linear(("n", 3, 8, 8), rng.random((192, 8))), folder / "image.onnx")
    assert cli(*shaped).json["latency"] is None
    cli("latency", "two")
    assert "only applies with --network" in refused("latency", "two", "--frames", "8")

    bundle = tmp_path / "two.zip"
    assert cli("bundle", "two", "--out", bundle).code == 0
    shutil.rmtree(workspace)
    assert cli("open", bundle, "--json").json["latency"] is not None
    assert "is not in this workspace" in refused("latency", "two")


def test_streams_of_different_skeletons_are_not_timed_on_the_same_clips(refused, scores):
    saved(linear(THEIR_SHAPE, np.eye(816, 8)), scores.with_name("net.onnx"))
    feeding = 'form = "joint", layout = "coco-17", preprocessing.frames = 8'
    settings = [
        f'scores.joint = {{ path = "joint.npz", checkpoint = {{ path = "net.onnx", {feeding} }} }}',
        'scores.bone = { path = "bone.npz", timing.network = "ctrgcn" }',
        "systems = { two = { joint = 1, bone = 1 }, one = { joint = 1 } }",
        'protocol = { reference = "two", candidate = "one", latency.protocol = "quick" }',
    ]
    said = refused("run", scores, *(word for setting in settings for word in ("--set", setting)))
    assert "joint takes 17 joints of (x, y, z) and bone takes 25" in said
