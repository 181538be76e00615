"""The literal networks, run as their authors run theirs: eager, and in a process of their own.

That process keeps the memory allocator's defaults. Streamcut changes them for its own processes,
which is part of what is measured.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from streamcut.data.clips.store import ClipStore
from streamcut.data.recipes import ModelCard
from streamcut.data.store import writes
from streamcut.data.store.workspace import Workspace
from streamcut.pipeline.hardware import devices
from streamcut.pipeline.inputs.batches import ScoringBatches, load
from tests.support.networks import make_clips, network_pair

Run = Callable[[Any], object]
_built: list[Run] = []


def _build(factory: Callable[..., Run], *arguments: object) -> None:
    _built.append(factory(*arguments))


def _call(item: object) -> None:
    _built[0](item)


@contextmanager
def in_own_process(factory: Callable[..., Run], *arguments: object) -> Iterator[Run]:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        pool.submit(_build, factory, *arguments).result()
        yield lambda item: pool.submit(_call, item).result()


def inference(card: ModelCard, count: int, share: float) -> Run:
    torch.set_num_threads(1)
    literal, clips = network_pair(card)[1], make_clips(card, count, share).split(1)
    return torch.no_grad()(lambda number: literal(clips[number]))


def keep_logits(workspace: Workspace, run: str, logits: Any) -> None:
    with workspace.write() as connection:
        writes.add_run(
            connection, run, logits, sample_set="", test_set="", checkpoint=None, provenance={}
        )


def scoring(card: ModelCard, device: torch.device, workspace: Workspace, clips: Path) -> Run:
    literal, store = network_pair(card)[1].to(device), ClipStore(clips)

    @torch.no_grad()
    def loop(ids: list[str]) -> None:
        # 64 is the authors' test batch; a GPU does better with more.
        batches = ScoringBatches(store, ids, card, 256 if device.type == "cuda" else 64)
        logits = [
            literal(x.to(device)) for x, _ in load(batches, range(len(batches.batches)), device)
        ]
        keep_logits(workspace, f"theirs{len(ids)}", torch.cat(logits).cpu().numpy())

    return loop


def training_batch(card: ModelCard, size: int, share: float) -> tuple[Tensor, Tensor]:
    return make_clips(card, size, share), torch.arange(size) % card.classes


def training(card: ModelCard, device: torch.device, size: int, share: float) -> Run:
    literal = network_pair(card)[1].to(device).train()
    x, labels = training_batch(card, size, share)
    optimiser = torch.optim.SGD(
        literal.parameters(), 1e-4, momentum=0.9, nesterov=True, weight_decay=4e-4
    )

    def steps(count: int) -> None:
        for _ in range(count):
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(literal(x.to(device)), labels.to(device)).backward()
            optimiser.step()
        devices.synchronise(device)

    return steps
