"""Fills the tables of format 2 from what a workspace of format 1 holds."""

from pathlib import Path

from duckdb import DuckDBPyConnection as Connection

from data.store.records import Study


def fill_format_2(connection: Connection, root: Path) -> None:
    """`root` is the workspace's folder."""
    query = "select record, source from studies order by created"
    versions = [
        (Study.model_validate_json(record), source)
        for record, source in connection.sql(query).fetchall()
    ]
    _mark_bundled_protocols(connection, versions)


def _mark_bundled_protocols(connection: Connection, versions: list[tuple[Study, str]]) -> None:
    """Format 1 stored the time of opening for them. Only a bundle's study has no source text."""
    first_sources = {study.protocol_key: source for study, source in reversed(versions)}
    for key, source in first_sources.items():
        if key and not source:
            connection.execute("insert into bundled_protocols values (?, null)", [key])
