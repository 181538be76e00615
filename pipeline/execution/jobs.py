"""Long work, with a stored status that outlives the page that started it. No torch is loaded."""

import socket
import subprocess
import time
import uuid
from contextlib import suppress
from typing import Literal

import psutil
from pydantic import ValidationError

from streamcut.data.errors import InputError
from streamcut.data.files import delete, read_whole, write_whole
from streamcut.data.installation import require_network_libraries
from streamcut.data.processes import python_command
from streamcut.data.protocol import TimingSettings
from streamcut.data.store.workspace import Workspace
from streamcut.data.study_file.scores import ClipShape
from streamcut.data.validated import Digest, Name, Validated

JobKind = Literal["run", "timing", "upload"]
JobState = Literal["running", "done", "failed", "cancelled", "dead"]
HEARTBEAT_S = 10
_KEPT = 50


class TimingRequest(Validated):
    study: Name
    reference: Name
    candidate: Name
    settings: TimingSettings
    device: str = "auto"
    shape: ClipShape | None = None  # for streams that name no network


class UploadStep(Validated):
    id: Digest
    accepted: Digest | None = None  # the key of what to store; without it, the job only reads


class Job(Validated):
    id: str
    kind: JobKind
    study: Name
    timing: TimingRequest | None = None
    upload: UploadStep | None = None
    host: str
    pid: int
    started: float  # the process's own start time, which tells it from a later one with its pid
    recorded: JobState = "running"
    done: float = 0
    message: str = "starting"

    def process(self) -> psutil.Process | None:
        with suppress(psutil.Error):
            process = psutil.Process(self.pid)
            same = abs(process.create_time() - self.started) < 2
            if (
                self.host == socket.gethostname()
                and same
                and process.status() != psutil.STATUS_ZOMBIE
            ):
                return process
        return None

    def save(self, workspace: Workspace) -> None:
        write_whole(workspace.jobs / f"{self.id}.json", self.model_dump_json())


def new_job(
    workspace: Workspace,
    kind: JobKind,
    study: str,
    timing: TimingRequest | None = None,
    pid: int | None = None,
    upload: UploadStep | None = None,
) -> Job:
    """Cancelling kills the job's process, so it must be ours: a command, or one of `in_child`."""
    if kind != "upload":
        require_network_libraries()
    process = psutil.Process(pid)
    job = Job(
        id=f"{time.time_ns()}-{uuid.uuid4().hex[:8]}",
        kind=kind,
        study=study,
        timing=timing,
        upload=upload,
        host=socket.gethostname(),
        pid=process.pid,
        started=process.create_time(),
    )
    job.save(workspace)
    for old, state in list_jobs(workspace)[_KEPT:]:
        if state != "running":
            delete(workspace.jobs / f"{old.id}.json")
    return job


def load_job(workspace: Workspace, job_id: str) -> Job:
    return Job.model_validate_json(read_whole(workspace.jobs / f"{job_id}.json"))


def list_jobs(workspace: Workspace) -> list[tuple[Job, JobState]]:
    """Newest first. A job whose process has gone without a word is dead."""
    jobs: list[tuple[Job, JobState]] = []
    for path in sorted(workspace.jobs.glob("[0-9]*.json"), reverse=True):
        with suppress(FileNotFoundError, ValidationError):
            job = load_job(workspace, path.stem)
            if job.recorded == "running" and not _is_alive(job, workspace):
                job = load_job(workspace, path.stem)  # it may have finished a moment ago
                jobs.append((job, "dead" if job.recorded == "running" else job.recorded))
            else:
                jobs.append((job, job.recorded))
    return jobs


def _is_alive(job: Job, workspace: Workspace) -> bool:
    if job.host == socket.gethostname():
        return job.process() is not None
    # Another host's processes cannot be seen, but a living job keeps its file fresh.
    return time.time() - (workspace.jobs / f"{job.id}.json").stat().st_mtime < 6 * HEARTBEAT_S


def launch(
    workspace: Workspace,
    kind: Literal["timing", "upload"],
    study: str,
    timing: TimingRequest | None = None,
    upload: UploadStep | None = None,
) -> Job:
    """Start a detached process. Its command is fixed: the request reaches it as a file."""
    workspace.require_writable()
    with workspace.lock("jobs"):
        if any(job.kind == kind and state == "running" for job, state in list_jobs(workspace)):
            raise InputError(f"another {kind} is running. Wait for it, or cancel it.")
        process = subprocess.Popen(
            [*python_command(), "-m", "streamcut", "job", "--workspace", str(workspace.root)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            text=True,
        )
        assert process.stdin is not None
        with process.stdin:
            job = new_job(workspace, kind, study, timing, process.pid, upload)
            process.stdin.write(job.id)
    return job


def cancel(workspace: Workspace, job: Job) -> None:
    """Its workers follow it. Nothing is stored until a job is complete, so nothing is left over."""
    if process := job.process():
        with suppress(psutil.Error):
            process.kill()
            process.wait(5)
        if (last := load_job(workspace, job.id)).recorded == "running":
            last.replace(recorded="cancelled", message="cancelled").save(workspace)
