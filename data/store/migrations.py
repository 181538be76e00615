"""The format version of a workspace, and the steps from each version to the next."""

from collections.abc import Callable
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection as Connection

from streamcut.data.errors import InputError
from streamcut.data.store.backfill import fill_format_2


def _sql(name: str) -> str:
    return Path(__file__).with_name(f"{name}.sql").read_text(encoding="utf-8")


# STEPS[n - 1] is the SQL that takes version n to n + 1. schema.sql stays at version 1, so a new
# workspace and an upgraded one are built by the same statements.
STEPS: list[str] = [_sql("format2"), _sql("format3")]
# What SQL cannot do, by the version whose step it follows. Each is given the clips' folder.
_BACKFILLS: dict[int, Callable[[Connection, Path], None]] = {2: fill_format_2}


def current_version() -> int:
    return len(STEPS) + 1


def create(connection: Connection) -> None:
    connection.execute(_sql("schema"))
    connection.execute("insert into meta values (1)")


def stored_version(connection: Connection, path: Path) -> int:
    try:
        ((version,),) = connection.sql("select format_version from meta").fetchall()
    except duckdb.ProgrammingError:
        raise InputError(f"{path}: is not a Streamcut database. Use another workspace.") from None
    if version > current_version():
        raise InputError(
            f"{path}: has format version {version}, and this Streamcut reads up to "
            f"{current_version()}. Upgrade Streamcut."
        )
    return int(version)


def is_current(connection: Connection, path: Path) -> bool:
    return stored_version(connection, path) == current_version()


def upgrade(connection: Connection, path: Path, clips_folder: Path) -> None:
    """Call within a transaction, so that a failed step leaves the old version whole."""
    for version in range(stored_version(connection, path) + 1, current_version() + 1):
        connection.execute(STEPS[version - 2])
        if backfill := _BACKFILLS.get(version):
            backfill(connection, clips_folder)
        connection.execute("update meta set format_version = ?", [version])
