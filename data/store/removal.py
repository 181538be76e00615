"""Removes studies, and reclaims the space of whatever no study uses."""

from pathlib import Path

import duckdb

from streamcut.data.errors import InputError, explain, unknown
from streamcut.data.files import DIGEST_LENGTH, PARTIAL, delete
from streamcut.data.store.database import copy_afresh
from streamcut.data.store.records import Study
from streamcut.data.store.workspace import UPLOADED_SCORES, Workspace

# Protocols, looks and full timings stay, so that removing a study buys no second try at a verdict.
_QUICK_TIMINGS = (
    "delete from timings where study = ? and (record ->> '$.settings.protocol') = 'quick'"
)
_UNUSED = """
    delete from timed_work where timing not in (select timing from timings);
    delete from traces where timing not in (select timing from timings);
    delete from runs where run not in (select run from study_runs);
    delete from scores where run not in (select run from runs);
    delete from samples where sample_set not in (select sample_set from runs);
    delete from curves where weights not in (select weights from runs where weights is not null);
    delete from predictions where fusion not in (select fusion from study_systems);
    delete from groupings where digest not in (select digest from study_groups);
"""


def _stored_studies(workspace: Workspace) -> list[Study]:
    if not workspace.database.exists():
        return []
    with workspace.read() as connection:
        rows = connection.sql("select record from studies").fetchall()
    return [Study.model_validate_json(record) for (record,) in rows]


def _files_of(workspace: Workspace, studies: list[Study]) -> set[Path]:
    streams = [stream for study in studies for stream in study.streams.values()]
    checkpoints = {workspace.checkpoint(key) for stream in streams for key in stream.checkpoints}
    stores = {*(stream.clips for stream in streams), *(study.clips for study in studies)}
    return checkpoints | {workspace.clips / key for key in stores if key}


def _files_we_named(*folders: Path) -> list[Path]:
    """By the names that we give, since a workspace may share its folder with other things."""
    patterns = "[0-9a-f]" * DIGEST_LENGTH + "*", f"{PARTIAL}*"
    return [path for folder in folders for pattern in patterns for path in folder.glob(pattern)]


def discard_upload(workspace: Workspace, name: str) -> None:
    """An upload's folder holds only copies. Any other may hold a user's own edits and files."""
    if any((workspace.studies / name).glob(f"{UPLOADED_SCORES}*")):
        delete(workspace.studies / name)


def remove_study(workspace: Workspace, name: str) -> None:
    """The caller holds the compute lock. Weights of unfinished studies are left alone."""
    studies = _stored_studies(workspace)
    kept = [study for study in studies if study.name != name]
    if len(kept) == len(studies):
        raise InputError(unknown("study", name, {study.name for study in studies}))
    for path in _files_we_named(workspace.engines):  # first: on a full disk the database needs room
        delete(path)
    with workspace.write() as connection:
        for table in ("studies", "study_runs", "study_groups", "study_systems", "notes"):
            connection.execute(f"delete from {table} where study = ?", [name])
        connection.execute(_QUICK_TIMINGS, [name])
        connection.execute(_UNUSED)
    for path in _files_of(workspace, studies) - _files_of(workspace, kept):
        delete(path)
    discard_upload(workspace, name)
    _compact(workspace)


def remove_unused(workspace: Workspace) -> None:
    """Delete what unfinished runs and uploads left. The caller holds the compute lock."""
    used = _files_of(workspace, _stored_studies(workspace))
    for path in _files_we_named(
        workspace.checkpoints, workspace.clips, workspace.engines, workspace.work
    ):
        points_to_used = path.suffix == ".source" and path.with_name(path.read_text()) in used
        if path not in used and not points_to_used:
            delete(path)
    with workspace.lock("uploaded-files"):
        for folder in _files_we_named(workspace.uploads):
            delete(folder)
    if workspace.database.exists():
        with workspace.write() as connection:
            connection.execute(_UNUSED)
        _compact(workspace)


def _compact(workspace: Workspace) -> None:
    with workspace.lock("database"):
        try:
            copy_afresh(workspace.database)
        except (InputError, OSError, duckdb.Error) as error:
            cause = explain(error).partition("\n")[0]
            raise InputError(
                f"the removal is done, but the database could not be shrunk ({cause}). That needs "
                "room for two copies of it, and no other program on it: then run "
                "`streamcut remove --unused`."
            ) from None
