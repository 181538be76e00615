"""Batches of prepared clips. A batch depends on its number alone, so any process can make it."""

import sys
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from streamcut.data.clips.clip import Frames
from streamcut.data.clips.store import ClipStore
from streamcut.data.recipes import Signature
from streamcut.data.systems import Integers
from streamcut.pipeline.execution.torchrun import TorchrunGroup
from streamcut.pipeline.inputs.preparation import AugmentationDraw, prepare
from streamcut.pipeline.planning.tasks import TrainingJob

_FRAMES_PER_BATCH = {"cuda": 16_384, "mps": 4096, "cpu": 2048}


def batch_size(signature: Signature, device: torch.device) -> int:
    """For inference."""
    return max(1, _FRAMES_PER_BATCH[device.type] // signature.preprocessing.frames)


@lru_cache(maxsize=2)
def _shuffled(seed: int, epoch: int, count: int) -> Integers:
    return np.random.default_rng([seed, epoch]).permutation(count)


class TrainingBatches(Dataset[tuple[list[Tensor], Tensor]]):
    """Item i is this process's share of step i: the targets' and sources' clips, and labels."""

    def __init__(self, job: TrainingJob, torchrun: TorchrunGroup) -> None:
        self.job, self.torchrun = job, torchrun
        inputs = [(job.clips, job.targets[0].card), *((s.clips, s.card) for s in job.sources)]
        self.stores = {path: ClipStore(path) for path in dict(inputs)}
        # Cards that differ only in their form or network share one prepared batch.
        first = inputs[0][1]
        self.inputs = [
            (path, card.replace(form=first.form, architecture=first.architecture))
            for path, card in inputs
        ]

    def __getitem__(self, step: int) -> tuple[list[Tensor], Tensor]:
        job, settings = self.job, self.job.recipe.optimisation
        seed, size = job.targets[0].seed, settings.batch_size
        epoch, within = divmod(step, job.steps_per_epoch)
        order = _shuffled(seed, epoch, len(job.ids) * settings.passes)
        chosen = order[within * size : (within + 1) * size][
            self.torchrun.rank :: self.torchrun.size
        ]
        draws = [
            AugmentationDraw(
                job.recipe.augmentation, seed, job.ids[row], epoch * settings.passes + repeat
            )
            for repeat, row in zip(*np.divmod(chosen, len(job.ids)), strict=True)
        ]
        batches = {
            (path, card): _from_store(self.stores[path], card, [(d.sample_id, d) for d in draws])[0]
            for path, card in dict.fromkeys(self.inputs)
        }
        store = self.stores[job.clips]
        labels = store.index.samples.labels[[store.row_of[draw.sample_id] for draw in draws]]
        return [batches[entry] for entry in self.inputs], torch.from_numpy(labels)


class ScoringBatches(Dataset[tuple[Tensor, int]]):
    """Item i is a batch of clips, and the number of source frames that it read."""

    def __init__(
        self, store: ClipStore, ids: Sequence[str], signature: Signature, size: int
    ) -> None:
        self.store, self.signature = store, signature
        self.batches = [ids[start : start + size] for start in range(0, len(ids), size)]

    def __getitem__(self, index: int) -> tuple[Tensor, int]:
        return _from_store(
            self.store, self.signature, [(name, None) for name in self.batches[index]]
        )


def prepare_batch(
    clips: Iterable[tuple[Frames, AugmentationDraw | None]], signature: Signature
) -> tuple[Tensor, int]:
    """(N, C, T, V, M), and the number of source frames that were read."""
    prepared, reads = zip(*(prepare(clip, signature, draw) for clip, draw in clips), strict=True)
    return torch.from_numpy(np.array(prepared)), sum(reads)


def _from_store(
    store: ClipStore, signature: Signature, clips: Sequence[tuple[str, AugmentationDraw | None]]
) -> tuple[Tensor, int]:
    return prepare_batch(((store[store.row_of[name]], draw) for name, draw in clips), signature)


def load(batches: Dataset[Any], items: range, device: torch.device) -> Iterable[Any]:
    """A GPU would wait for its batches, so other processes prepare them ahead of it."""
    on_gpu = device.type == "cuda"
    workers = min(torch.get_num_threads() - 1, 6) if on_gpu and len(items) > 32 else 0
    # Forked loaders start at once, where spawned ones would each import torch. They use no GPU.
    context = "fork" if workers and sys.platform == "linux" else None
    return DataLoader(
        batches,
        None,
        sampler=items,
        num_workers=workers,
        pin_memory=on_gpu,
        multiprocessing_context=context,
    )
