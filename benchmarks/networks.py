"""Times our networks beside the literal ones, on simulated clips. `targets.py` reports them.

The baselines compute every slot, so their time does not depend on how many people are present.
"""

import os
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import torch
from torch import Tensor

from benchmarks import baselines
from benchmarks.baselines import in_own_process
from benchmarks.timing import interleaved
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

Times = dict[str, float]  # milliseconds, by contender
SHARES = {"": 0.22, "_two_people": 1.0}  # of clips with two people, by a contender's suffix
_CLIPS = 50


def onnx_runtime(graph: bytes) -> Any:
    """A session on one thread."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(graph, options)


def runtimes(literal: torch.nn.Module, example: Tensor) -> dict[str, Callable[[Tensor], object]]:
    graph = to_onnx(literal, {"x": example})
    session = onnx_runtime(graph)
    request = compile_onnx(graph, 1).create_infer_request()
    return {
        "onnxruntime": lambda x: session.run(None, {"x": x.numpy()}),
        "openvino": lambda x: request.infer(x.numpy()),
    }


@torch.no_grad()
def one_clip(name: str, device: torch.device, *, thorough: bool = False) -> Times:
    """One stream at batch one, on one thread."""
    devices.claim(device, 1)
    card = make_card(name)
    ours, literal = network_pair(card)
    clips = {suffix: make_clips(card, _CLIPS, share).split(1) for suffix, share in SHARES.items()}
    mixed, engine = clips[""], build_engine(ours, ours.card, "fast", device)
    runs = {f"ours{suffix}": (engine, given) for suffix, given in clips.items()}
    if thorough:
        others = {"eager_with_our_allocator": literal, **runtimes(literal, mixed[0])}
        runs |= {key: (run, mixed) for key, run in others.items()}
    contenders = {key: lambda n, run=run, x=x: run(x[n]) for key, (run, x) in runs.items()}
    # How often eager pages its memory in again differs from one process to the next.
    rounds = []
    for _ in range(3 if thorough else 1):
        with in_own_process(baselines.inference, card, _CLIPS, SHARES[""]) as eager:
            rounds.append(interleaved({"eager": eager, **contenders}, range(_CLIPS), 1))
    actual, expected = (torch.cat([run(x) for x in mixed[:6]]) for run in (engine, literal))
    error = float((actual - expected).abs().max() / expected.abs().max())
    return {key: median(times[key] for times in rounds) for key in rounds[0]} | {"error": error}


def ctrgcn_clip(device: torch.device) -> Times:
    return one_clip("ctrgcn", device, thorough=True)


def shiftgcn_clip(device: torch.device) -> Times:
    return one_clip("shiftgcn", device)


def msg3d_clip(device: torch.device) -> Times:
    return one_clip("msg3d", device)


@torch.no_grad()
def four_streams(device: torch.device) -> Times:
    """From a raw clip to the decision of four streams."""
    devices.claim(device, 1)
    system, live = System.parse(dict.fromkeys(STREAMS, 1)), {"eager": {}, "fast": {}}
    for form in STREAMS:
        ours, literal = network_pair(make_card("ctrgcn", form=form))
        live["fast"][form] = LiveStream(
            build_engine(ours, ours.card, "fast", device), ours.card, device
        )
        live["eager"][form] = LiveStream(literal.to(device), ours.card, device)
    recognisers = {
        "eager": Recogniser(system, live["eager"], device),
        "ours_in_turn": Recogniser(system, live["fast"], device),
        "ours": Recogniser(system, live["fast"], device, side_by_side=True),
        "three_side_by_side": Recogniser(
            system.keeping(STREAMS[:3]), live["fast"], device, side_by_side=True
        ),
    }
    times = {}
    for suffix, share in SHARES.items():
        clips = make_clips(make_card("ctrgcn", frames=90), _CLIPS, share).permute(0, 2, 4, 3, 1)
        items = [[{"longest": clip.numpy()}] for clip in clips.contiguous()]
        times |= interleaved({key + suffix: run for key, run in recognisers.items()}, items)
    return times


def clip_store(folder: Path, count: int, share: float) -> ClipStore:
    clips = make_clips(make_card("ctrgcn", frames=80), count, share).permute(0, 4, 2, 3, 1)
    folder.mkdir()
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
def scoring(device: torch.device) -> Times:
    """A clip from the store into DuckDB. Ours includes building its engine."""
    devices.claim(device, cores())
    card, on_cpu = make_card("ctrgcn"), device.type == "cpu"
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder))
        save_network(workspace.checkpoint("w"), network_pair(card)[0], provenance={})
        stores = {
            f"ours{suffix}": clip_store(
                Path(folder, f"ours{suffix}"), 1000 if on_cpu else 10_000, share
            )
            for suffix, share in SHARES.items()
        }

        def our_job(name: str, ids: list[str]) -> None:
            delete(workspace.engines)
            job = ScoringJob(
                run=f"{name}{len(ids)}",
                checkpoint="w",
                card=card,
                clips=stores[name].folder,
                ids=ids,
                sample_set="",
                data_digest="",
                precision="float32",
            )
            score(job, workspace, device, "fast", TorchrunGroup(), lambda *_: None)
            baselines.keep_logits(
                workspace, job.run, np.load(workspace.work / f"{job.run}.npz")["logits"]
            )

        ids = stores["ours"].index.samples.ids * (1 if on_cpu else 6)
        # The baseline has nothing to build, so a few whole batches give its time for a clip.
        counts = {"eager": 192 if on_cpu else len(ids)} | dict.fromkeys(stores, len(ids))
        arguments = card, device, workspace, stores["ours"].folder
        with in_own_process(baselines.scoring, *arguments) as eager:
            contenders = {"eager": lambda ids: eager(ids[: counts["eager"]])}
            contenders |= {name: partial(our_job, name) for name in stores}
            times = interleaved(contenders, [ids], 1, warm_up=ids[:16])
    return {name: ms / counts[name] for name, ms in times.items()}


def training_step(
    device: torch.device, card: ModelCard, size: int, shares: dict[str, float]
) -> Times:
    """Transfer, forward, backward and update."""
    devices.claim(device, cores())
    recipe = load_recipe("ctrgcn", "paper")
    repeats = 10 if device.type == "cuda" else 1

    def our_steps(precision: Precision, share: float) -> Callable[[int], None]:
        x, labels = baselines.training_batch(card, size, share)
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

    precisions: dict[str, Precision] = {"ours": "float32"}
    if device.type != "cpu" or torch.ops.mkldnn._is_mkldnn_bf16_supported():
        precisions["ours_bfloat16"] = "bfloat16"
    contenders = {
        name + suffix: our_steps(precision, share)
        for name, precision in precisions.items()
        for suffix, share in shares.items()
    }
    with in_own_process(baselines.training, card, device, size, shares[""]) as eager:
        times = interleaved({"eager": eager, **contenders}, [repeats], 3 if size > 16 else 9)
    return {name: ms / repeats for name, ms in times.items()}


def training(device: torch.device) -> Times:
    return training_step(device, make_card("ctrgcn"), 32 if device.type == "cpu" else 64, SHARES)


def training_one_slot(device: torch.device) -> Times:
    card = make_card("ctrgcn", frames=52, layout="kinect-v1", people=1, classes=10)
    return training_step(device, card, 16, {"": 0})
