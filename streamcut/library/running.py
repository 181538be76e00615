"""Runs a study from its source, and the timings that its protocol plans."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count, filterfalse
from pathlib import Path

from streamcut.commands.console import remark
from streamcut.commands.printing import print_clips
from streamcut.data.clusters import with_cluster
from streamcut.data.errors import InputError, about
from streamcut.data.files import write_whole
from streamcut.data.imports.intake import describe_import, take_in
from streamcut.data.imports.loading import load_saved_scores
from streamcut.data.store.records import Study
from streamcut.data.store.removal import discard_upload
from streamcut.data.store.workspace import Workspace
from streamcut.data.study_file import read_study_text
from streamcut.library.study_source import StudySource
from streamcut.library.tracking import tracked
from streamcut.pipeline.execution import jobs
from streamcut.pipeline.execution.executors import Placement
from streamcut.pipeline.execution.jobs import TimingRequest
from streamcut.pipeline.execution.progress import Report
from streamcut.pipeline.latency.protocols import time_pair
from streamcut.pipeline.planning.tasks import Task
from streamcut.queries import catalogue, timings
from streamcut.queries.evidence import Comparison, Evidence
from streamcut.views.words import about_reading


@contextmanager
def taking_turn(workspace: Workspace, job: jobs.Job) -> Iterator[Report]:
    with tracked(workspace, job) as report:
        waiting = "another run or timing is using this workspace"
        with workspace.computing(lambda: report("waiting", 0, waiting)):
            yield report


def import_scores(source: StudySource, workspace: Workspace, *, composed: bool = False) -> Evidence:
    """`composed` marks a study that we wrote: its file is kept, and names the chosen cluster."""
    file = source.file
    joined = load_saved_scores(file, source.folder)
    remark("\n".join(about_reading.saved_scores(joined)))
    with about(source.path.name if composed else source.path):
        file = file.replace(protocol=file.protocol and with_cluster(file.protocol, joined.samples))
        study = _with_checkpoints(describe_import(file, joined), source, workspace)
    if composed and file.protocol and file.protocol.cluster:
        source = source.changed({"protocol": {"cluster": file.protocol.cluster}})
    take_in(workspace, study, file, joined, source.text)
    if composed:
        _save_beside_earlier(source)
    return Evidence(workspace, study, joined.samples, joined.scores)


def _save_beside_earlier(source: StudySource) -> None:
    """The manual invites edits to this file, so a different one is never overwritten."""
    path = source.path
    if path.exists() and path.read_bytes() != source.text.encode():
        names = (path.with_suffix(f".{number}.toml") for number in count(1))
        remark(
            f"The earlier study file is now {path.rename(next(filterfalse(Path.exists, names)))}."
        )
    write_whole(path, source.text)


def _with_checkpoints(study: Study, source: StudySource, workspace: Workspace) -> Study:
    streams = dict(study.streams)
    for name, saved in source.file.scores.items():
        if saved.checkpoint:
            from streamcut.pipeline.networks.bare_checkpoints import adopt

            key, card = adopt(workspace, saved.checkpoint, source.folder, name)
            if card.classes != len(study.class_names):
                raise InputError(
                    f"the checkpoint of {name} has {card.classes} classes. Use its own."
                )
            streams[name] = streams[name].replace(card=card, weights=(key,))
    return study.replace(streams=streams)


def train_and_score(source: StudySource, workspace: Workspace, placement: Placement) -> Evidence:
    from streamcut.pipeline.execution.missing_work import carry_out, make_plan, missing_tasks

    if (device := placement.resources.device) not in ("auto", "cpu") and not placement.submitit:
        from streamcut.pipeline.hardware.devices import pick_device

        pick_device(device)  # now, before any clip is read or any protocol stored
    workspace.require_writable()
    with taking_turn(workspace, jobs.new_job(workspace, "run", source.file.name)) as report:
        with about(source.path):
            plan = make_plan(source.file, source.folder, workspace, report)
        print_clips(plan.clips)
        if tasks := missing_tasks(plan, workspace):
            _announce_device(tasks, placement)
        else:
            remark("Nothing to train or score: the workspace already holds it all.")
        study = carry_out(plan, source.text, workspace, placement, report)
    return Evidence(workspace, study, plan.samples)


def _announce_device(tasks: list[Task], placement: Placement) -> None:
    """And refuse now what it cannot do. A submitted job does so on its own node."""
    resources = placement.resources
    if placement.submitit == "slurm":
        remark(f"Device: {resources.device}, on each job's node.")
        return
    from streamcut.pipeline.hardware.devices import described, pick_device
    from streamcut.pipeline.hardware.precision import require_runnable

    remark(described(resources.device))
    require_runnable(tasks, pick_device(resources.device), resources.engine)


def take_timing(workspace: Workspace, job: jobs.Job) -> str:
    request = job.timing
    assert request is not None
    with taking_turn(workspace, job) as report:
        study = catalogue.find_study(workspace, request.study).study
        return time_pair(
            workspace, study, catalogue.load_samples(workspace, study), request, report
        )


def take_planned_timings(evidence: Evidence, device: str) -> None:
    protocol, workspace, name = evidence.study.protocol, evidence.workspace, evidence.study.name
    if protocol is None or protocol.latency is None:
        return
    for candidate in (protocol.candidate, *protocol.latency.also):
        if timings.planned(Comparison(evidence, protocol.reference, candidate)) is None:
            request = TimingRequest(
                study=name,
                reference=protocol.reference,
                candidate=candidate,
                settings=protocol.latency.settings,
                device=device,
            )
            take_timing(workspace, jobs.new_job(workspace, "timing", name, request))


def take_upload(workspace: Workspace, job: jobs.Job) -> None:
    path = workspace.studies / job.study / "study.toml"
    with tracked(workspace, job) as report:
        report("reading the files", 0.3, "")
        try:
            source = StudySource.of(path, read_study_text(path))
            path.unlink()  # the page's draft; the import writes the file that it ran
            import_scores(source, workspace, composed=True)
        except InputError as error:
            discard_upload(workspace, job.study)
            raise InputError(str(error).replace(f"{path.parent}{os.sep}", "")) from None
