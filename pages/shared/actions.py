"""All that a page can change: jobs, uploads and notes. A read-only server refuses them here."""

from collections.abc import Mapping
from datetime import datetime

import streamlit as st

from streamcut.data import limits
from streamcut.data.errors import InputError
from streamcut.data.store import notes, writes
from streamcut.data.store.records import Note
from streamcut.library.uploads import Request, Upload
from streamcut.pages.shared import state, widgets
from streamcut.pages.shared.exposure import is_read_only
from streamcut.pipeline.execution import jobs

READ_ONLY = "This server is read-only. Start it with `streamcut serve --allow-jobs` to enable this."


def _require_permission() -> None:
    if is_read_only():
        raise InputError("This server is read-only.")


def start_timing(request: jobs.TimingRequest) -> None:
    _require_permission()
    jobs.launch(state.workspace(), "timing", request.study, request)


def start_reading(upload: Upload, request: Request, contents: Mapping[str, bytes]) -> None:
    _require_permission()
    upload.start_reading(request, contents)


def start_storing(upload: Upload, request: Request) -> None:
    _require_permission()
    upload.start_storing(request)


def remove_upload(upload: Upload) -> None:
    _require_permission()
    upload.remove()


def add_note(study: str, study_created: datetime, sample_id: str | None, text: str) -> None:
    _require_permission()
    if len(text) > limits.NOTE_CHARACTERS:
        raise InputError(
            f"it has {len(text):,} characters, and the limit is {limits.NOTE_CHARACTERS:,}. "
            "Shorten or split it."
        )
    note = Note.parse({"sample_id": sample_id, "text": text, "created": writes.now()})
    notes.save_note(state.workspace(), study, study_created, note)


def delete_note(study: str, note: Note) -> None:
    _require_permission()
    notes.delete_note(state.workspace(), study, note)


def _jobs_of(kind: str) -> list[tuple[jobs.Job, jobs.JobState]]:
    return [
        (job, job_state) for job, job_state in jobs.list_jobs(state.workspace()) if job.kind == kind
    ]


def follow(job: jobs.Job) -> None:
    """An upload may end within a second. A timing should be disturbed as little as possible."""
    st.fragment(_show_progress, run_every=0.3 if job.kind == "upload" else 1)(job)


def _show_progress(followed: jobs.Job) -> None:
    still_running = [
        job
        for job, job_state in jobs.list_jobs(state.workspace())
        if (job.id, job_state) == (followed.id, "running")
    ]
    if not still_running:
        st.rerun()
    job = still_running[0]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(min(job.done, 1.0), widgets.escaped(f"{job.study}, {job.message}"))
        if st.button("Cancel", disabled=is_read_only()):
            _require_permission()
            jobs.cancel(state.workspace(), job)
            st.rerun()


def running_job(kind: jobs.JobKind) -> jobs.Job | None:
    """Whoever started it."""
    return next((job for job, job_state in _jobs_of(kind) if job_state == "running"), None)


def show_ending(job: jobs.Job, job_state: jobs.JobState) -> None:
    """Unless it ended well."""
    if job_state == "failed":
        st.error(widgets.escaped(job.message), title=f"The last {job.kind} failed")
    elif job_state == "dead":
        st.error(
            "Its process stopped without finishing. Start it again.",
            title=f"The last {job.kind} died",
        )
    elif job_state == "cancelled":
        st.info(f"The last {job.kind} was cancelled.")


def job_status(kind: jobs.JobKind, study: str) -> tuple[jobs.Job, jobs.JobState] | None:
    """Show the running job of a kind, or else how this study's last one ended."""
    if running := running_job(kind):
        follow(running)
        return running, "running"
    last = next((entry for entry in _jobs_of(kind) if entry[0].study == study), None)
    if last:
        show_ending(*last)
    return last
