"""Makes the workspace match a study that trains or scores here, doing only what is missing."""

import json
import zipfile
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from safetensors import SafetensorError, safe_open

from streamcut.data import limits
from streamcut.data.arrays import read_npz
from streamcut.data.files import delete, discard_partials
from streamcut.data.store import writes
from streamcut.data.store.records import Study
from streamcut.data.store.workspace import Workspace
from streamcut.data.study_file import StudyFile
from streamcut.pipeline.execution.executors import Placement, run_tasks
from streamcut.pipeline.execution.progress import ProgressCallback
from streamcut.pipeline.execution.run_checks import chance_notices, falsely_reduced_runs
from streamcut.pipeline.models.expected import Expected
from streamcut.pipeline.planning.datasets import open_clips
from streamcut.pipeline.planning.plan import StudyPlan, plan_study
from streamcut.pipeline.planning.tasks import ScoringJob, Task


def make_plan(
    file: StudyFile, folder: Path, workspace: Workspace, on_progress: ProgressCallback
) -> StudyPlan:
    rules = [
        table.load_recipe().preprocessing.tracks for table, _ in file.trained_streams().values()
    ]
    opened = {}
    if file.checkpoints:  # only then does this process load torch
        from streamcut.pipeline.models.adoption import OpenCheckpoint

        opened = {name: OpenCheckpoint(c, folder, name) for name, c in file.checkpoints.items()}
    rules += [checkpoint.tracks for checkpoint in opened.values()]
    clips = open_clips(file, folder, rules, workspace, on_progress)
    summary = clips.main.index.summary
    expected = Expected(
        layout=clips.main.layout,
        channels=summary.channels,
        class_names=tuple(summary.description.class_names),
    )
    models = {name: checkpoint.on_clips(expected) for name, checkpoint in opened.items()}
    adopted = {name: (opened[name].keep(m, workspace), m.card) for name, m in models.items()}
    return plan_study(file, clips, adopted, falsely_reduced_runs(workspace))


def _is_whole(path: Path) -> bool:
    try:
        with safe_open(path, "np"):
            return True
    except (SafetensorError, FileNotFoundError):
        return False


def _discard_damaged(task: Task, workspace: Workspace, on_progress: ProgressCallback) -> None:
    targets = task.training.targets if task.training else ()
    state = workspace.work / f"{task.key}.state"
    for path in (state, *(workspace.checkpoint(target.checkpoint) for target in targets)):
        if path.exists() and not _is_whole(path):
            on_progress(f"{path.name} is damaged, and will be made again", 1, "")
            path.unlink()


def missing_tasks(plan: StudyPlan, workspace: Workspace) -> list[Task]:
    scored: set[str] = set()
    if workspace.database.exists():
        with workspace.read() as connection:
            scored = {run for (run,) in connection.sql("select run from runs").fetchall()}
    missing = []
    for task in plan.tasks:
        targets = task.training.targets if task.training else ()
        trained = all(_is_whole(workspace.checkpoint(target.checkpoint)) for target in targets)
        scoring = [job for job in task.scoring if job.run not in scored]
        if scoring or not trained:
            missing.append(
                replace(task, training=None if trained else task.training, scoring=scoring)
            )
    return sorted(missing, key=lambda task: task.wave)


def carry_out(
    plan: StudyPlan,
    workspace: Workspace,
    placement: Placement,
    on_progress: ProgressCallback,
) -> Study:
    """Returns the study, ready to publish. The caller has frozen it, and holds the compute lock."""
    workspace.work.mkdir(exist_ok=True)
    for job in (job for task in plan.tasks for job in task.scoring):
        if zipfile.is_zipfile(workspace.work / f"{job.run}.npz"):  # its leader was stopped
            _take_in(job, plan, workspace)
    missing = missing_tasks(plan, workspace)
    for task in missing:
        _discard_damaged(task, workspace, on_progress)
    for _, wave in groupby(missing, key=lambda task: task.wave):
        for task in run_tasks(list(wave), len(plan.tasks), workspace, placement, on_progress):
            for job in task.scoring:
                _take_in(job, plan, workspace)
            for leftover in workspace.work.glob(f"{task.key}.*"):
                delete(leftover)
            on_progress(task.name, 1, "done")
    discard_partials(workspace.work, workspace.checkpoints)
    return plan.study.replace(notices=plan.study.notices + chance_notices(plan, workspace))


def _take_in(job: ScoringJob, plan: StudyPlan, workspace: Workspace) -> None:
    path = workspace.work / f"{job.run}.npz"
    arrays = read_npz(path, limits.SCORE_FILE_BYTES)
    details = json.loads(arrays["details"].item())
    with workspace.write() as connection:
        writes.add_samples(connection, plan.sample_sets[job.sample_set])
        writes.add_curves(connection, job.checkpoint, details["curves"])
        writes.add_run(
            connection,
            job.run,
            arrays["logits"],
            sample_set=job.sample_set,
            test_set=plan.study.test_set,
            checkpoint=job.checkpoint,
            provenance=details["provenance"],
        )
    path.unlink()
