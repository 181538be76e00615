"""Estimates a task's time for a dry run, from a few steps on this device."""

import time
from dataclasses import replace

import torch

from streamcut.data.processes import cores
from streamcut.pipeline.execution.torchrun import TorchrunGroup
from streamcut.pipeline.hardware import devices
from streamcut.pipeline.hardware.precision import require_trainable
from streamcut.pipeline.inputs.batches import TrainingBatches
from streamcut.pipeline.networks import build_network
from streamcut.pipeline.planning.tasks import Task, TrainingJob
from streamcut.pipeline.training.learner import Learner
from streamcut.pipeline.training.steps import Stepper

_CPU_BATCH = 8  # a step on a CPU grows in proportion to its batch, so a small one is enough
_SCORING_SHARE = 0.2  # roughly, of the time that training spends on a clip


def _seconds_per_clip(job: TrainingJob, device: torch.device) -> float:
    settings = job.recipe.optimisation
    if device.type == "cpu":
        settings = settings.replace(batch_size=min(settings.batch_size, _CPU_BATCH))
    job = replace(job, recipe=job.recipe.replace(optimisation=settings))
    learner = Learner(job, [build_network(s.card).to(device) for s in job.sources]).to(device)
    clips, labels = TrainingBatches(job, TorchrunGroup())[0]
    swaps = torch.zeros(len(job.acfl.sources) if job.acfl else 0, dtype=torch.bool)
    stepper, seconds = Stepper(learner, settings, device, TorchrunGroup()), []
    for _ in range(3):
        started = time.perf_counter()
        stepper.step(clips, labels, swaps, rate=0)
        devices.synchronise(device)
        seconds.append(time.perf_counter() - started)
    return min(seconds) / settings.batch_size


def estimate_seconds(tasks: list[Task], device_name: str) -> list[float | None]:
    """For each task alone on the device. None for one that only scores."""
    device = devices.pick_device(device_name)
    require_trainable(tasks, device)
    devices.claim(device, cores())
    measured: dict[str, float] = {}
    estimates: list[float | None] = []
    for task in tasks:
        if (job := task.training) is None:
            estimates.append(None)
            continue
        kind = repr((job.recipe, len(job.targets), [s.card.architecture for s in job.sources]))
        if kind not in measured:
            measured[kind] = _seconds_per_clip(job, device)
        settings = job.recipe.optimisation
        trained = settings.epochs * job.steps_per_epoch * settings.batch_size
        scored = sum(len(scoring.ids) for scoring in task.scoring) / len(job.targets)
        estimates.append(measured[kind] * (trained + _SCORING_SHARE * scored))
    return estimates
