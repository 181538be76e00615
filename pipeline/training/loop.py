"""The training loop. It keeps the last epoch, sees no test clip, and resumes by epoch."""

import math
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from streamcut.data.errors import InputError
from streamcut.data.files import delete
from streamcut.data.recipes import Optimisation
from streamcut.data.store.workspace import Workspace
from streamcut.pipeline.execution.torchrun import TorchrunGroup
from streamcut.pipeline.hardware import devices
from streamcut.pipeline.inputs.batches import TrainingBatches, load
from streamcut.pipeline.networks.checkpoints import (
    load_network,
    load_tensors,
    save_network,
    save_tensors,
)
from streamcut.pipeline.planning.tasks import TrainingJob
from streamcut.pipeline.training.descent import Descent
from streamcut.pipeline.training.learner import Learner
from streamcut.pipeline.training.steps import Stepper

Curves = list[list[dict[str, float]]]  # by epoch, then by target
_RISING_SHARE = 0.3


def learning_rate(settings: Optimisation, step: int, steps_per_epoch: int) -> float:
    if settings.schedule == "one_cycle":
        done = step / (settings.epochs * steps_per_epoch)
        if done < _RISING_SHARE:
            share = 0.04 + 0.96 * math.sin(math.pi / 2 * done / _RISING_SHARE) ** 2
        else:
            share = math.cos(math.pi / 2 * (done - _RISING_SHARE) / (1 - _RISING_SHARE)) ** 2
        return settings.learning_rate * share
    epoch = step // steps_per_epoch
    if epoch < settings.warmup_epochs:
        return settings.learning_rate * (epoch + 1) / settings.warmup_epochs
    return settings.learning_rate * 0.1 ** sum(epoch >= m for m in settings.milestones)


def train(
    job: TrainingJob,
    workspace: Workspace,
    device: torch.device,
    torchrun: TorchrunGroup,
    progress: Callable[[float, str], None],
) -> None:
    settings, per_epoch, started = job.recipe.optimisation, job.steps_per_epoch, time.monotonic()
    if settings.batch_size < 2 * torchrun.size:
        raise InputError(
            f"a batch of {settings.batch_size} is too small for {torchrun.size} processes."
        )
    frozen = [load_network(workspace.checkpoint(s.checkpoint))[0].to(device) for s in job.sources]
    learner = Learner(job, frozen).to(device)
    stepper = Stepper(learner, settings, device, torchrun)
    state_path = workspace.work / f"{job.targets[0].checkpoint}.state"
    curves = _restore(state_path, learner, stepper.descent) if state_path.exists() else []

    steps = range(len(curves) * per_epoch, settings.epochs * per_epoch)
    history: list[torch.Tensor] = []
    for step, (clips, labels) in zip(
        steps, load(TrainingBatches(job, torchrun), steps, device), strict=True
    ):
        coins = np.random.default_rng([job.targets[0].seed, step, 1])
        swaps = torch.from_numpy(coins.random(len(job.acfl.sources) if job.acfl else 0) < 0.5)
        history.append(stepper.step(clips, labels, swaps, learning_rate(settings, step, per_epoch)))

        note = f"epoch {step // per_epoch + 1} of {settings.epochs}"
        if len(history) % 20 == 0 or len(history) == per_epoch:
            means = torch.stack(torchrun.gather(torch.stack(history).mean(dim=0).cpu())).mean(dim=0)
            if not means.isfinite().all():
                raise InputError(
                    f"the loss stopped being finite in {note}. Lower learning_rate, or check the "
                    "scale of the coordinates."
                )
        if len(history) == per_epoch:
            curves.append(
                [dict(zip(stepper.metric_names, row, strict=True)) for row in means.tolist()]
            )
            history.clear()
            if torchrun.leads:
                _save_state(state_path, learner, stepper.descent, curves)
        progress(
            (step + 1) / steps.stop,
            note + (f", loss {curves[-1][0]['loss']:.3f}" if curves else ""),
        )

    for index, target in enumerate(job.targets if torchrun.leads else ()):
        provenance = {
            "kind": "trained",
            "seed": target.seed,
            "recipe": job.recipe.model_dump(mode="json"),
            "acfl": job.acfl and job.acfl.model_dump(mode="json"),
            "sources": [source.checkpoint for source in job.sources],
            "training_clips": len(job.ids),
            "training_data": job.data_digest,
            "trained_on": devices.device_name(device),
            "training_processes": torchrun.size,
            "training_versions": devices.versions(),
            "resumed_after_epoch": steps.start // per_epoch,
            "training_seconds": round(time.monotonic() - started, 1),
        }
        path, curve = workspace.checkpoint(target.checkpoint), [epoch[index] for epoch in curves]
        save_network(path, learner.networks[index], provenance=provenance, curves=curve)
    if torchrun.leads:
        delete(state_path)


def _save_state(path: Path, learner: Learner, descent: Descent, curves: Curves) -> None:
    momenta = {
        f"momentum.{name}": momentum
        for name, parameter in learner.named_parameters()
        if (momentum := descent.momenta.get(parameter)) is not None
    }
    save_tensors(path, learner.state_dict() | momenta, curves=curves)


def _restore(path: Path, learner: Learner, descent: Descent) -> Curves:
    tensors, metadata = load_tensors(path)
    for name, parameter in learner.named_parameters():
        if (momentum := tensors.pop(f"momentum.{name}", None)) is not None:
            descent.momenta[parameter] = momentum.to(parameter.device, copy=True)
    learner.load_state_dict(tensors)
    curves: Curves = metadata["curves"]
    return curves
