"""Opens a stored study for a command."""

from pathlib import Path

from data.store.workspace import Workspace
from queries.catalogue import Entry, find_study
from queries.evidence import Evidence


def open_study(name: str, workspace: Path | None) -> tuple[Entry, Evidence]:
    store = Workspace.locate(workspace)
    entry = find_study(store, name)
    return entry, Evidence(store, entry.study)
