"""A visitor's changes to the notes, each in one transaction."""

from datetime import datetime

from streamcut.data.errors import InputError
from streamcut.data.store import writes
from streamcut.data.store.records import Note
from streamcut.data.store.workspace import Workspace


def save_note(workspace: Workspace, study: str, study_created: datetime, note: Note) -> None:
    """`study_created` tells the study from a later one with its name."""
    with workspace.write() as connection:
        if not writes.has(connection, "studies", study=study, created=study_created):
            raise InputError(f"the study {study} has been removed.")
        writes.add_note(connection, study, note)


def delete_note(workspace: Workspace, study: str, note: Note) -> None:
    with workspace.write() as connection:
        connection.execute(
            "delete from notes where study = ? and sample_id is not distinct from ? "
            "and text = ? and created = ?",
            [study, note.sample_id, note.text, note.created],
        )
