"""Reviewers' notes on a study or on one sample. Text stays a draft until it has been stored."""

from dataclasses import dataclass, field
from datetime import datetime
from threading import Lock
from typing import NamedTuple
from uuid import uuid4

import streamlit as st

from streamcut.data.errors import InputError, explain
from streamcut.data.files import digest
from streamcut.data.store.records import Note
from streamcut.pages.shared import actions, state, typed
from streamcut.pages.shared.exposure import is_read_only
from streamcut.pages.shared.widgets import escaped
from streamcut.queries import catalogue


class Topic(NamedTuple):
    study: str
    study_created: datetime
    sample_id: str | None

    @property
    def title(self) -> str:
        return escaped(self.study if self.sample_id is None else self.sample_id)


@dataclass(kw_only=True)
class Draft:
    """Its buttons are tied to it, so a click saves it on its own topic whatever is shown next."""

    topic: Topic
    text: str = ""
    failure: str = ""
    closed: bool = False
    key: str = field(default_factory=lambda: f"_note.{uuid4().hex}")
    saving: Lock = field(default_factory=Lock)  # the two runs of a double click overlap

    def take_text(self) -> None:
        self.text = st.session_state.get(self.key, self.text)

    def save(self) -> None:
        self.take_text()
        with self.saving:
            if self.closed or not self.text.strip():
                return
            try:
                actions.add_note(*self.topic, self.text.strip())
                self.closed = True
            except (InputError, OSError) as error:
                self.failure = explain(error)

    def discard(self) -> None:
        self.closed = True


def _drafts() -> dict[Topic, Draft]:
    drafts: dict[Topic, Draft] = st.session_state.setdefault("_drafts", {})
    return drafts


def _show_unsaved(draft: Draft, cause: str) -> None:
    with st.container(border=True):
        st.error(escaped(cause), title=f"Your note on {draft.topic.title} was not saved")
        st.code(draft.text, language=None, wrap_lines=True, height=100)
        with st.container(horizontal=True):
            st.button("Save it again", key=f"{draft.key}.again", on_click=draft.save)
            st.button("Discard it", key=f"{draft.key}.discard", on_click=draft.discard)


def show_unsaved() -> None:
    """On every page, since whatever stopped a save may also keep the note's own page away."""
    for topic, draft in list(_drafts().items()):
        draft.take_text()
        with draft.saving:
            closed, failure = draft.closed, draft.failure
        if closed:
            del _drafts()[topic]
        elif draft.text.strip():
            if failure:
                _show_unsaved(draft, failure)
            elif topic.study_created not in (
                study_version.created for study_version in state.studies().get(topic.study, [])
            ):
                _show_unsaved(draft, f"the study {topic.study} has been removed.")


def _editor(topic: Topic) -> None:
    draft, read_only = _drafts().setdefault(topic, Draft(topic=topic)), is_read_only()
    st.text_area(
        f"Add a note on {topic.title}", draft.text, height=68, key=draft.key, disabled=read_only
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Save note", key=f"{draft.key}.save", on_click=draft.save, disabled=read_only)
        if read_only:
            st.caption(actions.READ_ONLY)
        elif draft.text.strip():
            st.caption(
                escaped(f"Not saved: {draft.failure}" if draft.failure else "Not saved yet.")
            )


def _show_note(study: str, note: Note) -> None:
    key = f"_stored_note.{digest(note)}"
    with st.container(border=True, horizontal=True, key=key):
        with st.container(gap=None):
            st.text(note.text)
            about = f" on {escaped(note.sample_id)}" if note.sample_id else ""
            st.caption(f"{note.created:%Y-%m-%d %H:%M} UTC{about}")
        if is_read_only():
            return
        with st.popover("Delete", type="tertiary", key=f"{key}.ask"):
            if st.button("Delete this note for good", key=f"{key}.delete", type="primary"):
                with typed.refusing("The note was not deleted"):
                    actions.delete_note(study, note)
                    st.rerun()


def notes_on(sample_id: str | None) -> None:
    """Of the selected study. With None, the notes on all its samples are listed too."""
    chosen = state.selection()
    assert chosen is not None
    study = chosen.study_version.study.name
    _editor(Topic(study, chosen.versions[-1].created, sample_id))
    for note in reversed(catalogue.load_notes(state.workspace(), study)):
        if sample_id in (None, note.sample_id):
            _show_note(study, note)
