"""Fills the tables of format 2 from what a workspace of format 1 holds."""

from pathlib import Path

import numpy as np
from duckdb import DuckDBPyConnection as Connection

from streamcut.data.samples import Samples
from streamcut.data.store import looks, writes
from streamcut.data.store.decisions import add_decisions
from streamcut.data.store.networks import add_networks
from streamcut.data.store.records import Study, Timing

# Of a removed study without a protocol, only its exposures were left.
_REMOVED_LOOKS = """
    insert into looks_without_protocol
    select distinct test_set, test_set from exposures
    anti join protocols using (test_set) anti join looks_without_protocol using (test_set)
"""


def fill_format_2(connection: Connection, clips_folder: Path) -> None:
    query = "select record, source from studies order by created"
    versions = [
        (Study.model_validate_json(record), source)
        for record, source in connection.sql(query).fetchall()
    ]
    _mark_bundled_protocols(connection, versions)
    for study, _ in versions:
        looks.recognise(connection, study, _samples_of(connection, study), clips_folder)
        writes.add_checkpoint_exposures(connection, study)
        add_networks(connection, study)
        if study.protocol is None:
            looks.add_look_without_protocol(connection, study)
    connection.execute(_REMOVED_LOOKS)
    for version, record in connection.sql("select version, record from studies").fetchall():
        add_decisions(connection, Study.model_validate_json(record), version)
    # In the order in which they were stored, which a loaded file's own date cannot change.
    for key, record in connection.sql(
        "select timing, record from timings order by rowid"
    ).fetchall():
        writes.link_timing(connection, key, Timing.model_validate_json(record))


def _mark_bundled_protocols(connection: Connection, versions: list[tuple[Study, str]]) -> None:
    """Format 1 stored the time of opening for them. Only a bundle's study has no source text."""
    first_sources = {study.protocol_key: source for study, source in reversed(versions)}
    for key, source in first_sources.items():
        if key and not source:
            connection.execute("insert into bundled_protocols values (?, null)", [key])


def _samples_of(connection: Connection, study: Study) -> Samples:
    query = "select sample_id, label from samples where sample_set = ? order by position"
    rows = [
        row
        for part in study.parts
        for row in connection.execute(query, [part.sample_set]).fetchall()
    ]
    return Samples([name for name, _ in rows], np.array([label for _, label in rows], np.int64))
