"""The speed targets: each is a ratio against the literal networks, measured in this one run.

    python benchmarks/targets.py --out FILE [--device cuda]

All input is simulated. 22% of clips hold two people; each ratio is also given for 100%.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

sys.path[0] = str(Path(__file__).resolve().parents[1])

import numpy as np
import torch
from torch import Tensor

from benchmarks import baselines
from benchmarks.baselines import in_own_process
from benchmarks.timing import interleaved, publish
from streamcut.data.clips.formats.base import DatasetRequest
from streamcut.data.clips.store import ClipStore, stored_clips
from streamcut.data.files import delete
from streamcut.data.layouts import Layout
from streamcut.data.processes import cores
from streamcut.data.recipes import ModelCard, Precision, load_recipe
from streamcut.data.store.workspace import Workspace
from streamcut.data.systems import System
from streamcut.pipeline.engines import build_engine
from streamcut.pipeline.engines.onnx_graph import compile_onnx, to_onnx
from streamcut.pipeline.execution.torchrun import TorchrunGroup
from streamcut.pipeline.hardware import devices
from streamcut.pipeline.inference.recognisers import Recogniser
from streamcut.pipeline.inference.scoring import score
from streamcut.pipeline.inference.streams import LiveStream
from streamcut.pipeline.networks.checkpoints import save_network
from streamcut.pipeline.planning.tasks import NetworkToTrain, ScoringJob, TrainingJob
from streamcut.pipeline.training.learner import Learner
from streamcut.pipeline.training.steps import Stepper
from tests.support.files import STREAMS
from tests.support.networks import make_card, make_clips, network_pair

SHARES = {"mixed": 0.22, "two_people": 1.0}
CPU = torch.device("cpu")


def runtimes(literal: torch.nn.Module, example: Tensor) -> dict[str, Callable[[Tensor], object]]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    graph, options = to_onnx(literal, {"x": example}), onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph, options)
    request = compile_onnx(graph, 1).create_infer_request()
    return {
        "onnxruntime": lambda x: session.run(None, {"x": x.numpy()}),
        "openvino": lambda x: request.infer(x.numpy()),
    }


@torch.no_grad()
def one_clip(name: str, share: float) -> dict[str, float]:
    """Milliseconds for one stream at batch one, on one thread."""
    devices.claim(CPU, 1)
    card = make_card(name)
    ours, literal = network_pair(card)
    count = 50 if share < 1 else 6
    clips, engine = (
        make_clips(card, count, share).split(1),
        build_engine(ours, ours.card, "fast", CPU),
    )
    runs = {"ours": engine}
    if name == "ctrgcn":
        runs |= {"eager_with_our_allocator": literal, **runtimes(literal, clips[0])}
    contenders = {key: lambda number, run=run: run(clips[number]) for key, run in runs.items()}
    # How often eager pages its memory in again differs from one process to the next.
    rounds = []
    for _ in range(3 if name == "ctrgcn" else 1):
        with in_own_process(baselines.inference, card, count, share) as eager:
            rounds.append(interleaved({"eager": eager, **contenders}, range(count), 1))
    actual, expected = (torch.cat([run(x) for x in clips[:6]]) for run in (engine, literal))
    error = float((actual - expected).abs().max() / expected.abs().max())
    return {key: median(times[key] for times in rounds) for key in rounds[0]} | {"error": error}


@torch.no_grad()
def four_streams(device: torch.device, share: float) -> dict[str, float]:
    """Milliseconds from a raw clip to the decision of four streams."""
    devices.claim(device, 1)
    system, live = System.parse(dict.fromkeys(STREAMS, 1)), {"eager": {}, "fast": {}}
    for form in STREAMS:
        ours, literal = network_pair(make_card("ctrgcn", form=form))
        live["fast"][form] = LiveStream(
            build_engine(ours, ours.card, "fast", device), ours.card, device
        )
        live["eager"][form] = LiveStream(literal.to(device), ours.card, device)
    contenders = {
        "eager": Recogniser(system, live["eager"], device),
        "ours_in_turn": Recogniser(system, live["fast"], device),
        "ours": Recogniser(system, live["fast"], device, side_by_side=True),
        "three_side_by_side": Recogniser(
            system.keeping(STREAMS[:3]), live["fast"], device, side_by_side=True
        ),
    }
    clips = (
        make_clips(make_card("ctrgcn", frames=90), 50, share).permute(0, 2, 4, 3, 1).contiguous()
    )
    return interleaved(contenders, [[{"longest": clip.numpy()}] for clip in clips])


def clip_store(folder: Path, count: int, share: float) -> ClipStore:
    clips = make_clips(make_card("ctrgcn", frames=80), count, share).permute(0, 4, 2, 3, 1)
    np.save(folder / "clips.npy", clips.contiguous().numpy())
    np.save(folder / "labels.npy", np.arange(count) % 120)
    request = DatasetRequest(
        format="arrays",
        paths=(folder / "clips.npy",),
        layout=Layout.parse("ntu"),
        table=folder / "labels.npy",
    )
    return stored_clips(request, folder / "clips", lambda _: None)


@torch.no_grad()
def scoring(device: torch.device, share: float, count: int) -> dict[str, float]:
    """Milliseconds a clip from the store into DuckDB. Ours includes building its engine."""
    devices.claim(device, cores())
    card = make_card("ctrgcn")
    ours = network_pair(card)[0]
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder))
        store = clip_store(workspace.root, count, share)
        save_network(workspace.checkpoint("w"), ours, provenance={})

        def our_job(ids: list[str]) -> None:
            delete(workspace.engines)
            job = ScoringJob(
                run=f"ours{len(ids)}",
                checkpoint="w",
                card=card,
                clips=store.folder,
                ids=ids,
                sample_set="",
                data_digest="",
                precision="float32",
            )
            score(job, workspace, device, "fast", TorchrunGroup(), lambda *_: None)
            baselines.keep_logits(
                workspace, job.run, np.load(workspace.work / f"{job.run}.npz")["logits"]
            )

        ids = store.index.samples.ids * (6 if device.type == "cuda" else 1)
        with in_own_process(baselines.scoring, card, device, workspace, store.folder) as eager:
            times = interleaved({"eager": eager, "ours": our_job}, [ids], 1, warm_up=ids[:16])
    return {name: ms / len(ids) for name, ms in times.items()}


def training(device: torch.device, card: ModelCard, size: int, share: float) -> dict[str, float]:
    """Milliseconds for a step: transfer, forward, backward and update."""
    devices.claim(device, cores())
    recipe = load_recipe("ctrgcn", "paper")
    x, labels = baselines.training_batch(card, size, share)
    repeats = 10 if device.type == "cuda" else 1

    def our_steps(precision: Precision) -> Callable[[int], None]:
        settings = recipe.optimisation.replace(training_precision=precision, batch_size=size)
        job = TrainingJob(
            targets=(NetworkToTrain("", card, 0),),
            recipe=recipe,
            clips=Path(),
            ids=[],
            data_digest="",
        )
        learner = Learner(job, []).to(device)
        stepper = Stepper(learner, settings, device, TorchrunGroup())

        def steps(count: int) -> None:
            for _ in range(count):
                stepper.step([x], labels, torch.zeros(0, dtype=torch.bool), 1e-4)
            devices.synchronise(device)

        return steps

    contenders = {"ours": our_steps("float32"), "ours_bfloat16": our_steps("bfloat16")}
    with in_own_process(baselines.training, card, device, size, share) as eager:
        times = interleaved({"eager": eager, **contenders}, [repeats], 3 if size > 16 else 9)
    return {name: ms / repeats for name, ms in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    device = devices.pick_device(options.device)
    on_cpu = device.type == "cpu"
    rows: dict[str, Callable[[float], dict[str, float]]] = {
        "four_streams": lambda s: four_streams(device, s)
    }
    if on_cpu:
        names = {"latency_vs_eager": "ctrgcn", "shiftgcn": "shiftgcn", "msg3d": "msg3d"}
        rows = {row: partial(one_clip, name) for row, name in names.items()}
    rows["scoring"] = lambda share: scoring(device, share, 1000 if on_cpu else 10_000)
    rows["training"] = lambda share: training(
        device, make_card("ctrgcn"), 32 if on_cpu else 64, share
    )
    ms = {
        case: {row: measure(share) for row, measure in rows.items()}
        for case, share in SHARES.items()
    }
    one_slot = make_card("ctrgcn", frames=52, layout="kinect-v1", people=1, classes=10)
    ms["mixed"]["training_one_slot"] = training(device, one_slot, 16, 0)

    ratios = {
        case: {row: t["eager"] / t["ours"] for row, t in times.items()}
        for case, times in ms.items()
    }
    for case in SHARES if on_cpu else ():
        t = ms[case]["latency_vs_eager"]
        ratios[case]["latency_vs_best_runtime"] = min(t["onnxruntime"], t["openvino"]) / t["ours"]
    setting = {"device": devices.device_name(device), "torch": torch.__version__}
    publish(
        {**ratios["mixed"], "two_people": ratios["two_people"], "ms": ms, **setting}, options.out
    )


if __name__ == "__main__":
    main()
