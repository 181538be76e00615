"""Takes timings: one that is asked for, and those that a protocol plans."""

from streamcut.data.store.workspace import Workspace
from streamcut.library.result import Result
from streamcut.library.tracking import taking_turn
from streamcut.library.voice import Voice
from streamcut.pipeline.execution import jobs
from streamcut.pipeline.execution.jobs import TimingRequest
from streamcut.pipeline.latency.protocols import time_pair
from streamcut.queries import catalogue, timings
from streamcut.queries.stored_source import stored_evidence


def do_timing_job(workspace: Workspace, job: jobs.Job, voice: Voice) -> str:
    request = job.timing
    assert request is not None
    with taking_turn(workspace, job, voice) as report:
        study = catalogue.find_study(workspace, request.study).study
        evidence = stored_evidence(workspace, study)
        return time_pair(workspace, study, evidence.samples, evidence.stops, request, report)


def take_timing(workspace: Workspace, request: TimingRequest, voice: Voice) -> str:
    """Returns the stored timing's key."""
    workspace.require_writable()
    job = jobs.new_job(workspace, "timing", request.study, request)
    return do_timing_job(workspace, job, voice)


def take_planned_timings(workspace: Workspace, result: Result, device: str, voice: Voice) -> None:
    protocol = result.study.protocol
    if protocol is None or protocol.latency is None:
        return
    is_reference = result.search is not None and not result.search.found
    judged = () if is_reference else (protocol.candidate,)
    for candidate in (*judged, *protocol.latency.also):
        if timings.planned(result.what_if(candidate=candidate).comparison) is None:
            request = TimingRequest(
                study=result.study.name,
                reference=protocol.reference,
                candidate=candidate,
                settings=protocol.latency.settings,
                device=device,
            )
            take_timing(workspace, request, voice)
