"""Where tasks run: in local processes, together under torchrun, or through submitit."""

import shlex
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

from streamcut.data.errors import InputError
from streamcut.data.processes import cores, process_pool, python_command
from streamcut.data.store.workspace import Workspace
from streamcut.pipeline.execution.progress import ProgressCallback
from streamcut.pipeline.execution.torchrun import TorchrunGroup
from streamcut.pipeline.execution.worker import perform, progress_file
from streamcut.pipeline.planning.tasks import Resources, Task

_POLL_S = 0.2
_SACCT_EVERY_S = 600  # at most, as in submitit; a finished job is seen at once by its result
_MOST_CPU_WORKERS = 4


@dataclass(frozen=True, kw_only=True)
class Placement:
    resources: Resources = field(default_factory=Resources)
    workers: int | None = None
    submitit: Literal["slurm", "local"] | None = None
    slurm: Mapping[str, Any] = field(default_factory=dict)
    torchrun: TorchrunGroup = field(default_factory=TorchrunGroup)


def run_tasks(
    tasks: Sequence[Task],
    planned: int,
    workspace: Workspace,
    placement: Placement,
    on_progress: ProgressCallback,
) -> Iterator[Task]:
    """Yield each task as it finishes. `planned` counts the study's tasks, finished ones too."""
    if placement.torchrun.size > 1:
        for task in tasks:
            placement.torchrun.gather(task)
            perform(
                task,
                workspace,
                placement.resources,
                placement.torchrun,
                partial(on_progress, task.name),
            )
            yield task
    elif placement.submitit:
        yield from _through_submitit(tasks, workspace, placement, on_progress)
    else:
        yield from _locally(tasks, _slots(placement, planned), workspace, on_progress)


def follow(workspace: Workspace, placement: Placement) -> None:
    """What every torchrun process but the first does, until it is sent None."""
    while task := placement.torchrun.gather(None)[0]:
        perform(task, workspace, placement.resources, placement.torchrun, lambda *_: None)
    placement.torchrun.dismiss()


def _slots(placement: Placement, planned: int) -> list[Resources]:
    """The thread count affects rounding, so it must not depend on how much work is left."""
    resources = placement.resources
    names = [resources.device]
    if resources.device != "cpu":
        import torch

        from streamcut.pipeline.hardware.devices import pick_device

        device = pick_device(resources.device)
        names = [str(device)]
        if device.type == "cuda" and device.index is None:
            names = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    usual = min(cores(), _MOST_CPU_WORKERS) if names == ["cpu"] else len(names)
    workers = min(placement.workers or usual, planned)
    threads = max(1, cores() // workers)
    return [
        replace(resources, device=names[i % len(names)], threads=threads) for i in range(workers)
    ]


def _locally(
    tasks: Sequence[Task],
    slots: list[Resources],
    workspace: Workspace,
    on_progress: ProgressCallback,
) -> Iterator[Task]:
    if len(slots) == 1 or len(tasks) == 1:
        for task in tasks:
            perform(task, workspace, slots[0], TorchrunGroup(), partial(on_progress, task.name))
            yield task
        return
    waiting = list(tasks)
    running: dict[Future[None], tuple[Task, Resources]] = {}
    with process_pool(min(len(slots), len(tasks))) as pool:
        while waiting or running:
            while waiting and slots:
                task, slot = waiting.pop(0), slots.pop(0)
                running[pool.submit(perform, task, workspace, slot, TorchrunGroup())] = task, slot
            time.sleep(_POLL_S)
            for future, (task, slot) in list(running.items()):
                progress_file(workspace, task).relay(task.name, on_progress)
                if future.done():
                    future.result()
                    del running[future]
                    slots.append(slot)
                    yield task


@dataclass
class _Requeued:
    """When Slurm preempts a job or its time runs out, it is queued again and resumes."""

    task: Task
    workspace: Workspace
    resources: Resources

    def __call__(self) -> None:
        perform(
            self.task, self.workspace, replace(self.resources, threads=cores()), TorchrunGroup()
        )

    def checkpoint(self) -> Any:
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self)


def _through_submitit(
    tasks: Sequence[Task], workspace: Workspace, placement: Placement, on_progress: ProgressCallback
) -> Iterator[Task]:
    try:
        import submitit
    except ImportError:
        raise InputError('--submitit needs an extra. Run pip install ".[slurm]".') from None

    from submitit.core.utils import environment_variables

    from streamcut.pipeline.execution.slurm import Watcher

    python = shlex.join(python_command())
    try:
        executor = submitit.AutoExecutor(
            workspace.submissions,
            cluster=placement.submitit,
            slurm_max_num_timeout=100,
            slurm_python=python,
            local_python=python,
        )
        executor.update_parameters(**{"name": "streamcut", "timeout_min": 1440, **placement.slurm})
        # submitit's local controller would import from the working folder.
        with environment_variables(PYTHONSAFEPATH=1):
            running = {
                executor.submit(_Requeued(t, workspace, placement.resources)): t for t in tasks
            }
    except (RuntimeError, NameError, ValueError, AssertionError) as error:
        raise InputError(f"the jobs were not submitted: {error}") from None
    if placement.submitit == "slurm":
        watcher = Watcher(delay_s=_SACCT_EVERY_S)
        for job in running:
            job.watcher = watcher
    try:
        while running:
            time.sleep(_POLL_S)
            for job, task in list(running.items()):
                progress_file(workspace, task).relay(task.name, on_progress)
                if job.done():
                    del running[job]
                    if failure := job.exception():
                        causes = [line for line in str(failure).splitlines() if "Error" in line]
                        cause = causes[-1] if causes else "it did not finish"
                        raise InputError(f"{task.name} failed ({cause}). See {job.paths.stderr}.")
                    yield task
    finally:
        for job in running:
            job.cancel(check=False)
