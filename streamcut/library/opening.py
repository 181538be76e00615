"""Opens a stored study for a command."""

from pathlib import Path

from streamcut.data.store.workspace import Workspace
from streamcut.queries.catalogue import StudyVersion, find_study
from streamcut.queries.evidence import Evidence


def open_study(name: str, workspace: Path | None) -> tuple[StudyVersion, Evidence]:
    store = Workspace.locate(workspace)
    entry = find_study(store, name)
    return entry, Evidence(store, entry.study)
