"""Adds samples, runs, timings and notes. Each function runs in the caller's transaction."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection as Connection
from numpy.typing import NDArray

from streamcut.data.errors import InputError
from streamcut.data.files import digest
from streamcut.data.samples import Grouping, Samples
from streamcut.data.store.records import Note, Study, Timing, Trace
from streamcut.data.systems import Scores

# In UTC. It stands still, so what comes in one transaction, as a bundle does, has no order.
TRANSACTION_TIME = "make_timestamp(epoch_us(current_timestamp))"


def now() -> datetime:
    """UTC, as all stored times are."""
    return datetime.now(UTC).replace(tzinfo=None)


def has(connection: Connection, table: str, **equal: object) -> bool:
    condition = " and ".join(f"{column} = ?" for column in equal)
    query = f"select 1 from {table} where {condition} limit 1"
    return bool(connection.execute(query, list(equal.values())).fetchall())


def append(connection: Connection, table: str, key: str, columns: Mapping[str, Any]) -> None:
    connection.register("incoming", pa.table(dict(columns)))
    connection.execute(f"insert into {table} select ?, * from incoming", [key])
    connection.unregister("incoming")


def numbered_rows(matrix: NDArray[Any]) -> dict[str, Any]:
    rows = pa.FixedSizeListArray.from_arrays(matrix.ravel(), matrix.shape[1])
    return {"number": np.arange(len(matrix)), "row": rows}


def add_samples(connection: Connection, samples: Samples) -> None:
    if not has(connection, "samples", sample_set=samples.digest):
        columns = {"position": np.arange(len(samples)), "id": samples.ids, "label": samples.labels}
        append(connection, "samples", samples.digest, columns)


def add_grouping(connection: Connection, grouping: Grouping) -> None:
    if not has(connection, "groupings", digest=grouping.digest):
        columns = {"levels": [grouping.levels], "codes": [grouping.codes]}
        append(connection, "groupings", grouping.digest, columns)


def _add_exposure(connection: Connection, test_set: str, source: str) -> None:
    if not has(connection, "exposures", test_set=test_set, source=source):
        connection.execute("insert into exposures values (?, ?)", [test_set, source])


def add_checkpoint_exposures(connection: Connection, study: Study) -> None:
    """Imported scores that name their checkpoint have shown how it does."""
    for stream in study.streams.values() if study.imported else ():
        for checkpoint in stream.checkpoints:
            _add_exposure(connection, study.test_set, checkpoint)


def add_run(
    connection: Connection,
    run: str,
    scores: Scores,
    *,
    sample_set: str,
    test_set: str,
    checkpoint: str | None,
    provenance: Mapping[str, Any],
) -> None:
    _add_exposure(connection, test_set, checkpoint or run)
    content = digest(scores)
    if not has(connection, "runs", run=run):
        row = [run, sample_set, checkpoint, content, json.dumps(provenance), now()]
        connection.execute("insert into runs values (?, ?, ?, ?, ?, ?)", row)
        append(connection, "scores", run, numbered_rows(scores))
    elif not has(connection, "runs", run=run, scores_digest=content):
        raise InputError(
            "this workspace holds other scores from the same recipe and seed, and a run is never "
            "replaced. Use an empty workspace."
        )


def add_curves(connection: Connection, checkpoint: str, curves: list[dict[str, float]]) -> None:
    if curves and not has(connection, "curves", weights=checkpoint):
        rows = [(n, *item) for n, epoch in enumerate(curves, start=1) for item in epoch.items()]
        columns = zip(("epoch", "metric", "value"), zip(*rows, strict=True), strict=True)
        append(connection, "curves", checkpoint, dict(columns))


def add_timing(connection: Connection, timing: Timing, trace: Trace) -> str:
    key = digest(timing)
    if not has(connection, "timings", timing=key):
        row = [key, timing.study, timing.model_dump_json(), timing.created]
        connection.execute("insert into timings values (?, ?, ?, ?)", row)
        append(connection, "traces", key, dict(trace))
    link_timing(connection, key, timing)
    return key


def link_timing(connection: Connection, key: str, timing: Timing) -> None:
    """Record what a timing ran, from the stored versions of its study."""
    query = "select record from studies where study = ?"
    for (record,) in connection.execute(query, [timing.study]).fetchall():
        if (study := Study.model_validate_json(record)).is_timed_by(timing):
            work = study.timed_work(
                study.systems[timing.reference],
                study.systems[timing.candidate],
                first_networks(connection, study),
            )
            if not has(connection, "timed_work", timing=key, work=work, test_set=study.test_set):
                insert = """
                    insert into timed_work
                    select ?, ?, ?, coalesce(max(arrival), 0) + 1 from timed_work"""
                connection.execute(insert, [key, work, study.test_set])


def first_networks(connection: Connection, study: Study) -> dict[str, str]:
    """By a network's key, the key under which it first scored the study's samples."""
    query = "select network, first_network from networks where test_set = ?"
    return dict(connection.execute(query, [study.test_set]).fetchall())


def add_note(connection: Connection, study: str, note: Note) -> None:
    if not has(connection, "notes", study=study, text=note.text, created=note.created):
        row = [study, note.sample_id, note.text, note.created]
        connection.execute("insert into notes values (?, ?, ?, ?)", row)
