"""Reviewers' notes on a study or on one sample."""

import streamlit as st

from data import limits
from pages.shared import actions, state
from pages.shared.exposure import is_read_only
from pages.shared.widgets import escaped
from queries import catalogue


def notes_on(study: str, sample_id: str | None) -> None:
    """For the study, the notes on all its samples are listed too."""
    listing = st.container()
    with st.form(f"_note.{sample_id}", clear_on_submit=True, border=False):
        text = st.text_area(
            "Add a note", max_chars=limits.NOTE_CHARACTERS, height=68, disabled=is_read_only()
        )
        hint = actions.READ_ONLY if is_read_only() else None
        if st.form_submit_button("Save note", disabled=is_read_only(), help=hint) and text.strip():
            actions.add_note(study, sample_id, text.strip())
    for note in catalogue.load_notes(state.workspace(), study):
        if sample_id in (None, note.sample_id):
            with listing.container(border=True, gap=None):
                st.text(note.text)
                about = f" on {escaped(note.sample_id)}" if note.sample_id else ""
                st.caption(f"{note.created:%Y-%m-%d %H:%M} UTC{about}")
