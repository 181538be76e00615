"""Cascades in `predict` and `export`. All clips are simulated."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch

from streamcut.data.cards import OnnxCard
from streamcut.data.clips.formats import read_clip
from streamcut.data.errors import InputError
from streamcut.data.fusion import fuse, top_and_lead
from streamcut.data.systems import System, convert
from streamcut.library.stored import load
from streamcut.pipeline.engines.onnx_graph import compile_onnx
from streamcut.pipeline.inference import export_check, predict
from streamcut.pipeline.inference.system_graph import StreamGraphs
from streamcut.pipeline.inputs.preparation import prepare
from streamcut.pipeline.models.onnx_models import OnnxModel
from tests.support.driving import ROOT
from tests.support.onnx_files import linear, saved
from tests.test_manual import BLOCK

CPU = torch.device("cpu")


class Linear(OnnxModel):
    """A stream whose logits are one product, and which notes the batches that it is given."""

    def __init__(self, seed, frames=4):
        shape = (1, 3, frames, 17, 2)
        self.matrix = np.random.default_rng(seed).normal(0, 0.1, (np.prod(shape), 4))
        card = OnnxCard.parse(
            {"preprocessing": {"frames": frames, "normalise": "centre"}, "form": "joint"}
            | {"layout": "coco-17", "classes": 4, "people": 2, "coordinates": 3}
            | {"content": "0" * 32, "layers": "0" * 32, "operators": 2, "axes": "N C T V M"}
        )
        super().__init__(linear(shape, self.matrix).SerializeToString(), card)
        self.batches = None

    def logits(self, prepared):
        return np.float32(np.reshape(prepared, (len(prepared), -1)) @ self.matrix)

    def engine(self, *_):
        def run(x):
            self.batches.append(len(x))
            return torch.from_numpy(self.logits(x.numpy()))

        self.batches = []
        return run


def four_streams():
    return {"scout": Linear(0, frames=2), "a": Linear(1), "b": Linear(2), "c": Linear(3)}


def cascade(*leads, **more):
    exits = [{"after": s, "lead": x} for s, x in zip(("scout", "a", "b"), leads, strict=True)]
    return System.parse({"weights": {"a": 0.5, "b": 0.3, "c": 0.2}, "exits": exits, **more})


FRAMES = np.random.default_rng(0).standard_normal((200, 6, 2, 17, 3), np.float32)
LOGITS = dict.fromkeys(("scout", "a", "b", "c"), "logits")


def prepared(model):
    return np.stack([prepare(frames, model.card)[0] for frames in FRAMES])


@pytest.mark.parametrize("last_lead", [0.8, 0])
def test_predict_gives_each_stage_full_batches_of_the_clips_that_are_left(
    last_lead, tmp_path, monkeypatch
):
    monkeypatch.setattr(predict, "batch_size", lambda *_: 8)
    monkeypatch.setattr(predict, "_POOLED_BATCHES", 15)
    models, system = four_streams(), cascade(2, 1.5, last_lead)
    paths = [tmp_path / f"{number}.npy" for number in range(len(FRAMES))]
    for path, frames in zip(paths, FRAMES, strict=True):
        np.save(path, frames.swapaxes(0, 1))
    settings = {"engine": "fast", "device_name": "cpu", "cache": tmp_path, "third_channel": None}
    scores, streams = zip(
        *predict.predict(paths, system, models, {}, tell=print, **settings), strict=True
    )
    judged = fuse(system, {name: m.logits(prepared(m)) for name, m in models.items()}, LOGITS)
    np.testing.assert_allclose(scores, judged.scores, atol=1e-5)
    assert list(streams) == [list(models)[: stop + 1] for stop in judged.stops]
    assert set(judged.stops) == ({0, 1, 2, 3} if last_lead else {0, 1, 2})
    for stage, model in enumerate(models.values()):
        left = [int((pool >= stage).sum()) for pool in np.split(judged.stops, [120])]
        full_first = [min(8, count - done) for count in left for done in range(0, count, 8)]
        assert model.batches == (full_first or None)  # None: its engine was never built


def test_long_clips_are_pooled_within_a_bound(monkeypatch):
    monkeypatch.setattr(predict, "_POOL_BYTES", 3 * FRAMES[0].nbytes)
    clips = [{"longest": frames} for frames in FRAMES[:7]]
    assert [len(pool) for pool in predict._pools(clips, 100)] == [3, 3, 1]


@pytest.fixture(scope="module")
def graphs():
    return StreamGraphs(four_streams(), LOGITS)


def in_onnx_runtime(graph, profile=None):
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.enable_profiling, options.profile_file_prefix = bool(profile), str(profile)
    return onnxruntime.InferenceSession(graph, options)


@pytest.mark.parametrize(
    ("system", "probabilities"),
    [
        (cascade(2, 1.5, 0.8, exit_weights={"a": 1, "b": 2, "c": 1}), ""),
        (cascade(0.6, 0.5, 0.3, space="probabilities"), "a"),
        (cascade(2, 1.5, 0.8, space="logits"), "b"),
        (System(weights={"a": 1, "b": 2, "c": 1}, first=("c", "a"), threshold=0.95), ""),
        (System(weights={"a": 1, "b": 2}, first=("b",), threshold=0.7, space="probabilities"), ""),
    ],
)
def test_both_runtimes_stop_where_the_judged_scores_do(graphs, system, probabilities, monkeypatch):
    spaces = {name: "probabilities" if name == probabilities else "logits" for name in LOGITS}
    monkeypatch.setattr(graphs, "spaces", spaces)
    inputs = {key: prepared(graphs.models[names[0]]) for key, names in graphs.inputs.items()}
    scores = {
        name: convert(model.logits(inputs[graphs.input_of[name]]), "logits", spaces[name])
        for name, model in graphs.models.items()
    }
    judged, graph = fuse(system, scores, spaces), graphs.joined(system, ())
    assert len(set(judged.stops)) == len(system.stages)
    onnx.checker.check_model(graph, full_check=True)
    session, compiled = in_onnx_runtime(graph), compile_onnx(graph, 1)
    for run in (lambda x: session.run(None, x), lambda x: compiled(x).to_tuple()):
        for rows in (slice(None), *(slice(row, row + 1) for row in range(20)), judged.stops == 0):
            actual, stops = run({key: clips[rows] for key, clips in inputs.items()})
            assert stops.tolist() == judged.stops[rows].tolist()
            np.testing.assert_allclose(actual, judged.scores[rows], atol=1e-4)


def test_a_stream_is_computed_only_for_the_clips_that_reach_it(graphs, tmp_path):
    inputs = {key: prepared(graphs.models[names[0]]) for key, names in graphs.inputs.items()}
    session = in_onnx_runtime(graphs.joined(cascade(2, 1.5, 0), ()), tmp_path / "profile")
    _, stops = session.run(None, inputs)
    profile = Path(session.end_profiling()).read_text()
    products = sum(map(profile.count, ('"op_name" : "MatMul"', '"op_name" : "Gemm"')))
    assert products == (stops + 1).sum() < 3 * len(stops)


def test_the_check_allows_rounding_at_an_exit_and_nothing_more(graphs):
    models, system = graphs.models, cascade(2, 1.5, 0.8)
    scores = {name: model.logits(prepared(model)) for name, model in models.items()}
    lead = float(top_and_lead(scores["scout"])[1][0])

    def error_of(exported):
        actual = fuse(cascade(exported, 1.5, 0.8), scores, LOGITS)
        assert actual.stops[0] > 0  # it was judged to stop at once
        return export_check._error(actual, cascade(lead, 1.5, 0.8), scores, LOGITS)

    assert error_of(lead + 1e-5) == 0
    with pytest.raises(InputError, match="at another stage"):
        error_of(lead + 0.01)
    with pytest.raises(InputError, match="differs from its streams"):
        export_check._error(
            fuse(system, scores | {"c": scores["b"]}, LOGITS), system, scores, LOGITS
        )


def test_a_stage_that_no_clip_reaches_is_checked_too(graphs, monkeypatch):
    system = cascade(0, 0, 0)
    assert export_check.checked(graphs.joined(system, ()), system, graphs, None).error < 1e-5
    monkeypatch.setitem(graphs.graphs, "c", graphs.graphs["b"])
    with pytest.raises(InputError, match="differs from its streams"):
        export_check.checked(graphs.joined(system, ()), system, graphs, None)


def test_the_manual_deploys_the_judged_decisions(cli, trained, workspace, tmp_path, monkeypatch):
    """With two of our networks, and an ONNX file as a scout that takes fewer frames."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(trained[0].parent / "clips", "clips")
    scout, numbers = Linear(0, frames=2), np.arange(96)
    clips = [read_clip(tmp_path / f"clips/c{number}.npy", "longest") for number in numbers]
    rows = np.stack([prepare(clip, scout.card)[0].ravel() for clip in clips])
    training = numbers // 4 % 2 == 0
    matrix = np.linalg.pinv(rows[training]) @ np.eye(4)[numbers[training] % 4]
    path = saved(linear((1, 3, 2, 17, 2), matrix), tmp_path / "scout.onnx")
    leads = [
        np.median(top_and_lead(scores)[1])
        for scores in (rows[~training] @ matrix, load("clips").evidence.scores(["joint"])["joint"])
    ]
    settings = [
        f'checkpoints.scout = {{ path = "{path}", form = "joint", axes = "NCTVM", '
        'preprocessing = { frames = 2, normalise = "centre" } }',
        "systems.early = { weights = { joint = 0.5, bone = 0.5 }, exits = ["
        f'{{ after = "scout", lead = {leads[0]} }}, {{ after = "joint", lead = {leads[1]} }}] }}',
    ]
    cli("run", trained[0], "--workers", 1, *(word for s in settings for word in ("--set", s)))
    evidence = load("clips").evidence
    system, ids = evidence.study.systems["early"], evidence.samples.ids
    decisions, stops = evidence.decisions(system), evidence.stops(system)
    assert set(stops) == {0, 1, 2}

    commands, *programs = (c for *_, c in BLOCK.findall((ROOT / "docs/deploying.md").read_text()))
    labelled, exported = (
        cli(*shlex.split(line.replace("own", "clips"))[1:]) for line in commands.splitlines()
    )
    by_id = {row["id"]: row for row in labelled.json}
    assert list(by_id) == [f"c{number}" for number in numbers]
    assert [by_id[name]["prediction"] for name in ids] == decisions.tolist()
    assert [by_id[name]["streams"] for name in ids] == [system.streams[: s + 1] for s in stops]
    assert "48 test clips: 48 get the judged decision" in exported.out

    # Without the converter, importing OpenVINO sends no usage event.
    modules = dict.fromkeys(["streamcut", "torch", "openvino.tools.ovc"])
    absent = f"import sys; sys.modules.update({modules})"
    shown = [ids.index(name) for name in ("c4", "c5", "c6", "c7")]
    expected = [by_id[ids[row]]["logits"] for row in shown]
    same = f"np.testing.assert_allclose(scores, {expected}, atol=1e-4)"
    done = subprocess.run(
        [sys.executable, "-c", "\n".join([absent, *programs, same])],
        env=os.environ | {"ORT_DISABLE_TELEMETRY": "1"},
        capture_output=True,
        text=True,
    )
    assert done.stdout.splitlines() == 2 * [f"{decisions[shown]} {stops[shown]}"], done.stderr
    assert done.returncode == 0, done.stderr
