"""Does one task, in whichever process or on whichever host it was sent to."""

from collections.abc import Callable
from contextlib import nullcontext

from filelock import FileLock

from streamcut.data.errors import InputError, about
from streamcut.data.store.workspace import Workspace
from streamcut.pipeline.execution.progress import ProgressFile
from streamcut.pipeline.execution.torchrun import TorchrunGroup
from streamcut.pipeline.planning.tasks import Resources, Task


def progress_file(workspace: Workspace, task: Task) -> ProgressFile:
    return ProgressFile(workspace.work / f"{task.key}.progress")


def perform(
    task: Task,
    workspace: Workspace,
    resources: Resources,
    torchrun: TorchrunGroup,
    progress: Callable[[float, str], None] | None = None,
) -> None:
    # Imported here, so that a process that only hands out tasks never loads torch.
    import torch

    from streamcut.pipeline.hardware import devices
    from streamcut.pipeline.hardware.precision import require_runnable
    from streamcut.pipeline.inference.scoring import score
    from streamcut.pipeline.training.loop import train

    device = devices.pick_device(resources.device)
    devices.claim(device, resources.threads)
    progress = progress or progress_file(workspace, task).write
    # A job that is still on a cluster may meet its own resubmission.
    lock = FileLock(workspace.work / f"{task.key}.lock") if torchrun.leads else nullcontext()
    with about(task.name), lock:
        require_runnable([task], device, resources.engine)
        job = task.training
        needed = job and not all(workspace.checkpoint(t.checkpoint).exists() for t in job.targets)
        try:
            if torchrun.gather(needed)[0] and job:
                train(job, workspace, device, torchrun, progress)
                torchrun.gather(None)  # the leader has written the checkpoints
            for scoring in task.scoring:
                score(scoring, workspace, device, resources.engine, torchrun, progress)
        except torch.OutOfMemoryError:
            raise InputError(
                "the device ran out of memory. Lower batch_size or --workers."
            ) from None
