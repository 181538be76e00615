"""Removes a study and reclaims the space of whatever no other study uses."""

import duckdb

from data.errors import InputError, unknown
from data.files import PARTIAL, delete, staged
from data.store.records import Study
from data.store.workspace import Workspace
from data.tables import OFFLINE

# Protocols and exposures stay, so that removing a study does not reset a verdict's status.
_UNUSED = """
    delete from traces where timing not in (select timing from timings);
    delete from runs where run not in (select run from study_runs);
    delete from scores where run not in (select run from runs);
    delete from samples where sample_set not in (select sample_set from runs);
    delete from curves where weights not in (select weights from runs where weights is not null);
    delete from groupings where digest not in (select digest from study_groups);
"""


def _stored_files(studies: list[Study]) -> set[str]:
    streams = [stream for study in studies for stream in study.streams.values()]
    return {key for stream in streams for key in (*stream.weights, stream.clips) if key}


def remove_study(workspace: Workspace, name: str) -> None:
    """The caller holds the compute lock. Weights of unfinished studies are left alone."""
    with workspace.read() as connection:
        rows = connection.sql("select record from studies").fetchall()
    studies = [Study.model_validate_json(record) for (record,) in rows]
    removed = [study for study in studies if study.name == name]
    if not removed:
        raise InputError(unknown("study", name, {study.name for study in studies}))
    with workspace.write() as connection:
        for table in ("studies", "study_runs", "study_groups", "timings", "notes"):
            connection.execute(f"delete from {table} where study = ?", [name])
        connection.execute(_UNUSED)
    for key in _stored_files(removed) - _stored_files([s for s in studies if s.name != name]):
        delete(workspace.weights(key))
        delete(workspace.clips / key)
    delete(workspace.engines)
    delete(workspace.studies / name)
    _compact(workspace)


def _compact(workspace: Workspace) -> None:
    """DuckDB never shrinks a file, so its content is copied to a new one."""
    with workspace.lock("database"):
        for leftover in workspace.root.glob(f"{PARTIAL}*"):
            delete(leftover)
        with workspace.connect() as connection:
            connection.execute("checkpoint")
        with staged(workspace.database) as partial, duckdb.connect(config=OFFLINE) as connection:
            old, new = (str(path).replace("'", "''") for path in (workspace.database, partial))
            connection.execute(
                f"attach '{old}' as old_store (read_only); attach '{new}' as new_store"
            )
            connection.execute("copy from database old_store to new_store; checkpoint new_store")
