"""All that a page can change: jobs, uploads and notes. A read-only server refuses them here."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Literal

import streamlit as st

from streamcut.data import limits
from streamcut.data.errors import InputError
from streamcut.data.imports.compose import CompareOptions
from streamcut.data.store import notes, writes
from streamcut.data.store.records import Note
from streamcut.library import uploads
from streamcut.pages.shared import state, widgets
from streamcut.pages.shared.exposure import is_read_only
from streamcut.pipeline.execution import jobs

READ_ONLY = "This server is read-only. Start it with `streamcut serve --allow-jobs` to enable this."


def _require_permission() -> None:
    if is_read_only():
        raise InputError("This server is read-only.")


def _started_jobs() -> dict[str, str]:
    """The id of this visitor's last job of each kind.

    A second click ends the script at its next use of Streamlit, so get this before a launch.
    """
    started: dict[str, str] = st.session_state.setdefault("_jobs", {})
    return started


def forget_job(kind: jobs.JobKind) -> None:
    _started_jobs().pop(kind, None)


def start_timing(request: jobs.TimingRequest) -> None:
    _require_permission()
    started = _started_jobs()
    started["timing"] = jobs.launch(state.workspace(), "timing", request.study, request).id


def start_upload(options: CompareOptions, files: Mapping[Path, bytes]) -> None:
    _require_permission()
    workspace, started = state.workspace(), _started_jobs()
    workspace.require_writable()
    with workspace.lock("upload"):
        if running := [job.id for job, status in _jobs_of("upload") if status == "running"]:
            if started.get("upload") in running:  # the second half of a double click
                return
            raise InputError("Another upload is being read. Wait for it, or cancel it.")
        started["upload"] = uploads.start_upload(workspace, options, files).id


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


@st.fragment(run_every=1)
def _follow(job_id: str) -> None:
    still_running = [
        job
        for job, job_state in jobs.list_jobs(state.workspace())
        if (job.id, job_state) == (job_id, "running")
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


def job_status(
    kind: Literal["timing", "upload"], study: str | None = None
) -> tuple[jobs.Job, jobs.JobState] | None:
    """Show the running job of a kind, whoever started it, or else how the last one ended."""
    jobs_of_kind = _jobs_of(kind)
    for job, job_state in jobs_of_kind:
        if job_state == "running":
            _follow(job.id)
            return job, job_state
    mine = _started_jobs().get(kind)
    for job, job_state in jobs_of_kind:
        if job.study == study or job.id == mine:
            if job_state == "failed":
                st.error(widgets.escaped(job.message), title=f"The last {kind} failed")
            elif job_state == "dead":
                st.error(
                    "Its process stopped without finishing. Start it again.",
                    title=f"The last {kind} died",
                )
            elif job_state == "cancelled":
                st.info(f"The last {kind} was cancelled.")
            return job, job_state
    return None
