"""Times the cascade that the search finds on UTD-MHAD. `targets.py` reports it.

The study is trained once, from the real data in ../shared, and kept in benchmarks/results/utd-mhad.
A workspace that already has the study `utd-mhad` can be copied there.
"""

import atexit
import shutil
import tempfile
import time
from collections.abc import Callable
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from benchmarks.networks import Times, onnx_runtime
from benchmarks.timing import interleaved
from streamcut.data.clips.clip import Frames
from streamcut.data.clips.store import ClipStore
from streamcut.data.store.workspace import Workspace
from streamcut.library import predicting
from streamcut.library.result import Result
from streamcut.library.stored import load
from streamcut.pipeline.engines.onnx_graph import compile_onnx
from streamcut.pipeline.hardware import devices
from streamcut.pipeline.inference.predict import predict, system_models
from streamcut.pipeline.inference.recognisers import Recogniser
from streamcut.pipeline.inference.streams import LiveStream
from streamcut.pipeline.inputs.batches import prepare_batch
from streamcut.pipeline.models.our_network import OurNetwork
from tests.support.driving import SHARED, command
from tests.support.literal import Literal

TRAINED = Path(__file__).parent / "results" / "utd-mhad"
_STUDY, _SYSTEMS = "cascade", {"reference": "full4", "ours": "searched"}
_PREDICTED, _BATCH = 1000, 32


@cache
def _searched() -> tuple[Workspace, Result, dict[str, Any], list[Frames]]:
    """A copy of the workspace, the search's result, the streams' models, and the test clips."""
    data = SHARED / "data" / "utd-mhad" / "Skeleton.zip"
    if command(TRAINED, "gate", "utd-mhad").code == 2:
        trained = command(TRAINED, "run", "utd-mhad", "--data", data)
        assert trained.code != 2, trained.err
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder)
    workspace = Workspace(shutil.copytree(TRAINED, folder / "workspace"))
    found = command(workspace.root, "search", "--study", "utd-mhad", "--name", _STUDY, "--json")
    assert found.json["search"]["found"]
    result = load(_STUDY, workspace.root)
    store = ClipStore(workspace.clips / result.study.streams["joint"].clips)
    clips = [np.array(store[store.row_of[name]]) for name in result.evidence.samples.ids]
    return workspace, result, system_models(workspace, result.study, "full4"), clips


def _require_judged(decisions: Any, system: str) -> None:
    result = _searched()[1]
    judged = result.evidence.decisions(result.study.systems[system])
    np.testing.assert_array_equal(decisions, np.resize(judged, len(decisions)))


def resident(device: torch.device) -> Times:
    """By `streamcut latency`."""
    options = "--protocol", "resident", "--device", device, "--json"
    (regime,) = command(_searched()[0].root, "latency", _STUDY, *options).json["regimes"]
    return {"saving_bound": regime["saving_bound"]} | {
        name + suffix: regime[role][f"{figure}_ms"]
        for name, role in (("reference", "reference"), ("ours", "candidate"))
        for figure, suffix in (("mean", ""), ("p95", "_p95"), ("p99", "_p99"), ("worst", "_worst"))
    }


@torch.no_grad()
def beside_eager(device: torch.device) -> Times:
    """Every test clip, from memory to its decision, on one thread."""
    devices.claim(device, 1)
    workspace, result, models, clips = _searched()
    fast, eager = {}, {}
    for name, model in models.items():
        literal = Literal(model.card).eval()
        literal.load_state_dict(model.network.state_dict())
        eager[name] = LiveStream(literal, model.card, device)
        engine = model.engine("fast", device, cache=workspace.engines)
        fast[name] = LiveStream(engine, model.card, device)
    systems = {name: result.study.systems[system] for name, system in _SYSTEMS.items()}
    contenders = {name: Recogniser(system, fast, device) for name, system in systems.items()}
    contenders["eager"] = Recogniser(systems["reference"], eager, device)
    return _in_turns(contenders, [[{"longest": clip}] for clip in clips])


def _in_turns(contenders: dict[str, Callable[[Any], object]], items: list[Any]) -> Times:
    """Each takes a few items in a row, as it would if it were deployed alone."""
    turns = [items[start : start + 10] for start in range(0, len(items), 10)]
    runs = {name: lambda turn, run=run: list(map(run, turn)) for name, run in contenders.items()}
    return {name: ms * len(turns) / len(items) for name, ms in interleaved(runs, turns, 1).items()}


class _Clocked(OurNetwork):
    seconds = 0.0  # in all engines' calls

    def engine(self, *settings: Any) -> Any:
        engine = super().engine(*settings)

        def run(x: Tensor) -> Tensor:
            started = time.perf_counter()
            logits = engine(x)
            _Clocked.seconds += time.perf_counter() - started
            return logits

        return run


def predicted(device: torch.device) -> Times:
    """`predict` on the test clips, repeated, as files: a clip's time in the networks and in all."""
    workspace, result, models, clips = _searched()
    paths = [workspace.root.with_name(f"{number}.npy") for number in range(_PREDICTED)]
    for path, clip in zip(paths, islice(cycle(clips), _PREDICTED), strict=True):
        np.save(path, clip.swapaxes(0, 1))
    clocked = {name: _Clocked(model.network) for name, model in models.items()}
    laps: dict[str, list[float]] = {}
    for name, system in 3 * list(_SYSTEMS.items()):
        _Clocked.seconds, started = 0, time.perf_counter()
        rows = predict(
            paths,
            result.study.systems[system],
            clocked,
            result.study.streams,
            engine="fast",
            device_name=str(device),
            cache=workspace.engines,
            third_channel=None,
            tell=lambda _: None,
        )
        decisions = [scores.argmax() for scores, _ in rows]
        laps.setdefault(f"{name}_in_all", []).append(time.perf_counter() - started)
        laps.setdefault(name, []).append(_Clocked.seconds)
        _require_judged(decisions, system)
    return {name: 1000 * float(np.median(seconds)) / _PREDICTED for name, seconds in laps.items()}


def exported(device: torch.device) -> Times:
    """Both files in both runtimes, on one thread. `ours` is the case that gains least."""
    workspace, _, models, clips = _searched()
    prepared = prepare_batch([(clip, None) for clip in clips], models["joint"].card)[0].numpy()
    runs: dict[str, dict[str, Callable[[Any], Any]]] = {"onnxruntime": {}, "openvino": {}}
    for name, system in _SYSTEMS.items():
        predicting.export(workspace, _STUDY, system, out := workspace.root.with_name("file.onnx"))
        session, compiled = onnx_runtime(out.read_bytes()), compile_onnx(out.read_bytes(), 1)
        runs["onnxruntime"][name] = lambda x, session=session: session.run(None, {"clips": x})[0]
        runs["openvino"][name] = lambda x, compiled=compiled: compiled(x)[0]
    cases = {}
    for runtime, by_system in runs.items():
        for size in (1, _BATCH):
            batches = [prepared[start : start + size] for start in range(0, len(clips), size)]
            scores: dict[str, list[Any]] = {name: [] for name in by_system}
            keeping = {
                name: lambda x, run=run, kept=scores[name]: kept.append(run(x))
                for name, run in by_system.items()
            }
            times = interleaved(keeping, batches, 1)
            for name, (_warm_up, *parts) in scores.items():
                _require_judged(np.concatenate(parts).argmax(axis=1), _SYSTEMS[name])
            cases[f"{runtime}_{size}"] = {
                name: ms * len(batches) / len(clips) for name, ms in times.items()
            }
    least = min(cases.values(), key=lambda ms: ms["reference"] / ms["ours"])
    return least | {f"{name}_{case}": ms[name] for case, ms in cases.items() for name in ms}
