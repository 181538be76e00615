"""Runs a study file: reads, trains, scores and times whatever the workspace lacks."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, get_args

from streamcut.data.errors import InputError, about, unknown
from streamcut.data.imports.in_memory import as_list
from streamcut.data.processes import cores, in_child
from streamcut.data.protocol import EngineName
from streamcut.data.store.publishing import freeze, publish
from streamcut.data.store.workspace import Workspace
from streamcut.library.importing import UnsavedImport
from streamcut.library.restudying import UnsavedRestudy
from streamcut.library.result import FilePath, Result
from streamcut.library.searching import SearchPlace, with_answer
from streamcut.library.study_source import StudySource, find_source, nested_settings
from streamcut.library.timing import take_planned_timings
from streamcut.library.tracking import taking_turn
from streamcut.library.voice import Voice
from streamcut.pipeline.execution import jobs
from streamcut.pipeline.execution.executors import Placement
from streamcut.pipeline.planning.datasets import StudyClips
from streamcut.pipeline.planning.tasks import Resources, Task
from streamcut.queries.catalogue import StudyVersion
from streamcut.queries.stored_source import StoredSource, stored_evidence
from streamcut.views.words import about_clips, about_reading


def run(
    study: FilePath,
    workspace: FilePath | None = None,
    *,
    data: FilePath | Sequence[FilePath] | None = None,
    settings: Mapping[str, Any] | None = None,
    device: str = "auto",
    engine: EngineName = "fast",
    workers: int | None = None,
    submitit: Literal["slurm", "local"] | None = None,
    slurm: Mapping[str, Any] | None = None,
    verbose: bool = True,
) -> Result:
    """Run a study file, and store it. Only the work that the workspace lacks is done.

    Networks run in a child process, so the caller's threads, memory and random state stay as they
    are. A script needs no `__main__` guard.

    Parameters
    ----------
    study : str or path
        A study file, or the name of a bundled one, such as "demo".
    workspace : str or path, optional
        By default `$STREAMCUT_WORKSPACE`, or else `./workspace`.
    data : str, path or list of them, optional
        The clips, in place of `dataset.path`.
    settings : dict, optional
        Keys of the study to change for this run, such as `{"training.epochs": 5}`.
    device : str, default "auto"
        "cpu", "cuda", "cuda:N" or "mps".
    engine : {"fast", "eager"}, default "fast"
        What scores the clips. "eager" is plain PyTorch.
    workers : int, optional
        Local jobs at a time.
    submitit : {"slurm", "local"}, optional
        Submits each job.
    slurm : dict, optional
        Parameters for submitit, such as `{"slurm_partition": "gpu"}`.
    verbose : bool, default True
        Whether to print what was read, and the progress, on standard error.

    Returns
    -------
    Result
        Its verdict is None if the study has no protocol.

    Raises
    ------
    InputError
        If the study or its data cannot be used. The message names the cause.

    Examples
    --------
    >>> import streamcut
    >>> streamcut.run("study.toml", settings={"protocol.alpha": 0.01}).verdict  # doctest: +SKIP
    'met'
    """
    if engine not in get_args(EngineName):
        raise InputError(unknown("engine", engine, get_args(EngineName)))
    if submitit not in (None, "slurm", "local") or (slurm and not submitit):
        raise InputError('submitit is "slurm" or "local", and slurm only applies with it.')
    if workers is not None and workers < 1:
        raise InputError(f"workers is {workers}. Give 1 or more.")
    store = Workspace.locate(workspace)
    source = find_source(str(study)).changed(nested_settings(settings or {}))
    source = with_clips(source, store, [Path(path) for path in as_list(data)])
    placement = Placement(
        resources=Resources(device=device, threads=cores(), engine=engine),
        workers=workers,
        submitit=submitit,
        slurm=dict(slurm or {}),
    )
    voice = Voice(silent=not verbose)
    if _only_reads_scores(source):
        return run_source(source, store, placement, voice)
    return Result.of_version(store, in_child(_run_to_version, source, store, placement, voice))


def _only_reads_scores(source: StudySource) -> bool:
    """Any other study sets its process up for networks, or starts a job that may be killed."""
    saved, protocol = source.file.scores.values(), source.file.protocol
    timed = protocol is not None and protocol.latency is not None
    return (
        bool(saved or source.file.stored)
        and not timed
        and not source.file.dataset
        and not any(stream.checkpoint for stream in saved)
    )


def _run_to_version(
    source: StudySource, workspace: Workspace, placement: Placement, voice: Voice
) -> StudyVersion:
    version = run_source(source, workspace, placement, voice).stored
    assert version is not None
    return version


def with_clips(
    source: StudySource,
    workspace: Workspace,
    data: Sequence[Path],
    *,
    download: bool = False,
    url: str | None = None,
) -> StudySource:
    dataset = source.file.dataset
    if download:
        from streamcut.data.clips.download import download_utd_mhad

        if dataset is None or dataset.format != "utd-mhad":
            raise InputError("--download fetches UTD-MHAD only. Pass other clips with --data.")
        data = [download_utd_mhad(workspace.root / "downloads" / "utd-mhad.zip", url)]
    if dataset is None and data:
        raise InputError("--data only applies with a study that has a [dataset]. Leave it out.")
    if dataset and dataset.format == "utd-mhad" and not (dataset.paths or data):
        raise InputError("this study needs UTD-MHAD. Pass --download, or --data with your copy.")
    return source.changed({"dataset": {"path": [str(p.resolve()) for p in data]}} if data else {})


def run_source(
    source: StudySource,
    workspace: Workspace,
    placement: Placement,
    voice: Voice,
    also_frozen: StudySource | None = None,
) -> Result:
    """`also_frozen` is a second study of the same networks, whose protocol must precede them."""
    place = SearchPlace(workspace=workspace, device=placement.resources.device, voice=voice)
    if source.file.scores:
        unsaved = UnsavedImport.read(source.file, source.folder, voice, named=source.path)
        result = replace(unsaved, text=source.text).store(workspace, voice, place.device)
    elif source.file.stored:
        with about(source.path):
            restudy = UnsavedRestudy.of(source.file, source.text, source.folder, place)
        result = restudy.store(workspace)
    else:
        result = _train_and_score(source, workspace, placement, voice, also_frozen)
    placement.torchrun.dismiss()
    take_planned_timings(workspace, result, placement.resources.device, voice)
    return result


def _train_and_score(
    source: StudySource,
    workspace: Workspace,
    placement: Placement,
    voice: Voice,
    also_frozen: StudySource | None,
) -> Result:
    from streamcut.pipeline.execution.missing_work import carry_out, make_plan, missing_tasks

    if (device := placement.resources.device) not in ("auto", "cpu") and not placement.submitit:
        from streamcut.pipeline.hardware.devices import pick_device

        pick_device(device)  # now, before any clip is read or any protocol stored
    workspace.require_writable()
    with taking_turn(workspace, jobs.new_job(workspace, "run", source.file.name), voice) as report:
        with about(source.path):
            plan = make_plan(source.file, source.folder, workspace, report)
        _announce_clips(plan.clips, voice)
        if tasks := missing_tasks(plan, workspace):
            _announce_device(tasks, placement, voice)
        else:
            voice.tell("Nothing to train or score: the workspace already holds it all.")
        freeze(workspace, plan.study, plan.samples)
        if also_frozen:
            second = make_plan(also_frozen.file, also_frozen.folder, workspace, report)
            freeze(workspace, second.study, second.samples)
        study = carry_out(plan, workspace, placement, report)
        place = SearchPlace(workspace=workspace, device=device, in_turn=report)
        scores = StoredSource(workspace=workspace, study=study)
        study = with_answer(study, plan.samples, scores, place=place)
        publish(workspace, study, plan.samples, source.text)
    return Result.just_stored(workspace, stored_evidence(workspace, study, plan.samples))


def _announce_clips(clips: StudyClips, voice: Voice) -> None:
    read = about_clips.what_was_read(clips.main.index.summary, clips.samples)
    table = [about_reading.file_reading(clips.table)] if clips.table else []
    lines = [read, *table, *about_clips.sides(clips.partitions), about_clips.groups(clips.samples)]
    voice.tell("\n".join(lines))


def _announce_device(tasks: list[Task], placement: Placement, voice: Voice) -> None:
    """And refuse now what it cannot do. A submitted job does so on its own node."""
    resources = placement.resources
    if placement.submitit == "slurm":
        voice.tell(f"Device: {resources.device}, on each job's node.")
        return
    from streamcut.pipeline.hardware.devices import described, pick_device
    from streamcut.pipeline.hardware.precision import require_runnable

    voice.tell(described(resources.device))
    require_runnable(tasks, pick_device(resources.device), resources.engine)


def dry_run(source: StudySource, workspace: Workspace, device: str, voice: Voice) -> dict[str, Any]:
    """The jobs that a run would do, and their estimated time."""
    if source.file.scores or source.file.stored:
        raise InputError("a study over saved scores has no jobs to list. Leave out --dry-run.")
    from streamcut.pipeline.execution.missing_work import make_plan, missing_tasks
    from streamcut.pipeline.hardware.devices import described
    from streamcut.pipeline.planning.durations import estimate_seconds

    turn = workspace.computing(lambda: voice.tell("Waiting for another run."))
    with voice.progress() as report, turn:
        plan = make_plan(source.file, source.folder, workspace, report)
        _announce_clips(plan.clips, voice)
        voice.tell(described(device))
        tasks = missing_tasks(plan, workspace)
        seconds = estimate_seconds(tasks, device)
    rows = [
        {
            "job": task.name,
            "seeds": [target.seed for target in task.training.targets] if task.training else [],
            "training_clips": len(task.training.ids) if task.training else 0,
            "test_clips": max((len(job.ids) for job in task.scoring), default=0),
            "estimated_seconds": estimate and round(estimate, 1),
        }
        for task, estimate in zip(tasks, seconds, strict=True)
    ]
    return {
        "study": plan.study.name,
        "jobs": rows,
        "done": len(plan.tasks) - len(tasks),
        "estimated_seconds": sum(filter(None, seconds)),
    }
