"""How an upload went: what was read, what was stored, and which were left unfinished."""

import pandas as pd
import streamlit as st

from streamcut.data.files import digest
from streamcut.data.store.judgement import Judgement
from streamcut.library import uploads
from streamcut.library.uploads import Stored, Upload
from streamcut.pages.shared import actions, link, navigation, state, typed, widgets
from streamcut.pages.shared.uploading.files import size_of
from streamcut.pages.shared.widgets import escaped
from streamcut.pipeline.execution.jobs import Job, JobState
from streamcut.views import words
from streamcut.views.tables import judgements
from streamcut.views.upload_preview import Preview
from streamcut.views.words import about_rules

PLACE = "upload-outcome"
_MOST_FILES_NAMED = 4
# Twice, since a fold that a refusal opens takes half a second to push the outcome down.
_SCROLL = f"""
for (const ms of [200, 900]) setTimeout(
  () => document.querySelector('.st-key-{PLACE}')?.scrollIntoView({{block: 'nearest'}}), ms);"""


def show_preview(preview: Preview) -> None:
    st.subheader("What was read", anchor=False)
    st.markdown(escaped(preview.summary))
    if preview.seal:
        st.caption("Its seal:")
        st.code(preview.seal, language=None, wrap_lines=True)
    for rows in filter(None, (preview.files, preview.samples)):
        frame = pd.DataFrame(rows).map(escaped).rename(columns=escaped)
        st.table(frame, hide_index=True, border="horizontal")
    st.markdown("\n".join(f"- {escaped(choice)}" for choice in preview.choices))
    widgets.notices(preview.notices)
    st.markdown(
        escaped(
            f"You see the result once it is stored as “{preview.study}”. That goes on record as a "
            "look at these samples, and stays there even if you remove the study."
        )
    )


def bring_into_view(job: Job, job_state: JobState) -> None:
    """The script runs again only when its text changes, so once for each step of a job."""
    st.html(
        f"<script>/* {digest(job.id, job_state)} */{_SCROLL}</script>", unsafe_allow_javascript=True
    )


def show_stored(stored: Stored) -> None:
    if stored.study not in state.studies():  # it has been removed since
        return
    st.success(escaped(f"Your last upload was stored as {stored.study}."))
    if stored.as_written:
        _show_as_written(stored.study, stored.as_written)
    st.page_link(
        navigation.script(stored.opens),
        label=escaped(f"Open {stored.study}"),
        icon=":material/arrow_forward:",
        query_params={"study": stored.study},
    )


def _show_as_written(study: str, written: Judgement) -> None:
    if today := state.verdict_of(state.studies()[study][0]):
        st.warning(escaped(about_rules.as_written(written, today)))
        widgets.mark_page("", simulated=state.studies()[study][0].study.simulated)
        widgets.table(judgements.as_written(written))


def list_unfinished(own: Upload) -> None:
    others = [entry for entry in uploads.unfinished(own.workspace) if entry[0] != own]
    if not others:
        return
    st.subheader("Unfinished uploads", anchor=False)
    st.caption("Their files wait on the server.")
    for upload, request in others:
        names = [file.shown for file in request.files]
        files = words.listed(names) if len(names) <= _MOST_FILES_NAMED else f"{len(names)} files"
        with st.container(horizontal=True, vertical_alignment="center", key=f"left-{upload.id}"):
            st.markdown(escaped(f"{request.name}: {files}, {size_of(request.files)}"))
            st.button(
                "Continue",
                key=f"_continue.{upload.id}",
                on_click=link.change,
                args=("upload", [upload.id]),
            )
            is_removed = st.button("Remove its files", key=f"_remove.{upload.id}")
        if is_removed:
            with typed.refusing("Nothing was removed"):
                actions.remove_upload(upload)
                st.rerun()
