"""The DuckDB file itself: opening it, its storage version, and copying it afresh."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection as Connection

from streamcut.data.errors import DISK_FULL, IN_USE, InputError
from streamcut.data.files import discard_partials, patiently, staged
from streamcut.data.tables import OFFLINE

# Left to itself DuckDB writes its newest format, which users' older clients cannot open.
STORAGE_VERSION = "v1.0.0"
_CONFIG = {**OFFLINE, "storage_compatibility_version": STORAGE_VERSION}
_DATABASE_OR_LOG = ".duckdb*"
# DuckDB tells these apart by their text alone. Windows words its own part in the user's language,
# and DuckDB adds "File is already open in" where it can find the other program.
_HELD = ("Could not set lock", "File is already open in", "being used by another process")
_FULL = ("No space left", "File too large", "not enough space on the disk")
_HELD_HERE = "with a different configuration"


@contextmanager
def connect(path: Path, *, read_only: bool = False) -> Iterator[Connection]:
    """For callers that hold the workspace's lock. Its SQL can reach no other file."""
    config = {**_CONFIG, "enable_external_access": False}
    try:
        with patiently(lambda: duckdb.connect(path, read_only, config), _is_held) as connection:
            yield connection
    except (duckdb.OperationalError, duckdb.FatalException) as error:
        raise InputError(f"{path}: {_explain(error)}") from None


def is_pinned(connection: Connection) -> bool:
    query = "select tags['storage_version'] from duckdb_databases() where path is not null"
    return connection.sql(query).fetchall() == [(f"{STORAGE_VERSION}+",)]


def copy_afresh(path: Path) -> None:
    """DuckDB neither shrinks a file nor lowers its storage version, so its content is copied."""
    with connect(path) as connection:
        connection.execute("checkpoint")
    discard_partials(path.parent, ending=_DATABASE_OR_LOG)
    try:
        # The connection closes first: Windows renames no file that is open.
        with staged(path) as partial, duckdb.connect(config=_CONFIG) as connection:
            old, new = (str(file).replace("'", "''") for file in (path, partial))
            connection.execute(f"""
                attach '{old}' as old_store (read_only); attach '{new}' as new_store;
                set enable_external_access = false;
                copy from database old_store to new_store; checkpoint new_store""")
    finally:
        discard_partials(path.parent, ending=_DATABASE_OR_LOG)


def _is_held(error: Exception) -> bool:
    return isinstance(error, duckdb.IOException) and any(text in str(error) for text in _HELD)


def _explain(error: duckdb.Error) -> str:
    message = str(error).partition("\n")[0].strip()
    if _is_held(error):
        return IN_USE
    if _HELD_HERE in message:
        return "is open in this program. Close your DuckDB connection to it, then try again."
    if any(text in message for text in _FULL):
        return DISK_FULL
    return f"cannot be used ({message}). Check the disk and the file's permissions."
