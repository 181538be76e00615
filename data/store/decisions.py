"""Stores what each system decides, so that SQL can reach what follows from it.

Equal systems share their rows, whatever their names, studies and versions.
"""

from collections.abc import Iterator, Mapping

import numpy as np
from duckdb import DuckDBPyConnection as Connection

from streamcut.data.fusion import decide
from streamcut.data.store.records import Study
from streamcut.data.store.writes import append, has
from streamcut.data.systems import Scores

_VALUES_AT_ONCE = 2**22  # of all streams together


def add_decisions(
    connection: Connection, study: Study, version: int, scores: Mapping[str, Scores] | None = None
) -> None:
    """`scores`, by stream, spare reading the stored ones again."""
    keys = {name: study.decisions_key(system) for name, system in study.systems.items()}
    listed = {"version": [version] * len(keys), "system": list(keys), "key": list(keys.values())}
    append(connection, "study_systems", study.name, listed)
    missing = {k: name for name, k in keys.items() if not has(connection, "predictions", fusion=k)}
    if not missing:
        return
    streams = study.streams_of(*missing.values())
    pieces: dict[str, list[np.ndarray]] = {key: [] for key in missing}
    for batch in [scores] if scores else _stored_batches(connection, study, streams):
        for key, name in missing.items():
            pieces[key].append(decide(study.systems[name], batch, study.spaces).astype(np.int16))
    for key, decided in pieces.items():
        columns = {"row": np.arange(study.size), "prediction": np.concatenate(decided)}
        append(connection, "predictions", key, columns)


def _stored_batches(
    connection: Connection, study: Study, streams: list[str]
) -> Iterator[dict[str, Scores]]:
    step = max(1, _VALUES_AT_ONCE // (len(study.class_names) * len(streams)))
    for index, part in enumerate(study.parts):
        for start in range(0, part.size, step):
            rows = range(start, min(start + step, part.size))
            yield {
                name: _stored_scores(connection, study.streams[name].runs[index], rows)
                for name in streams
            }


def _stored_scores(connection: Connection, run: str, rows: range) -> Scores:
    query = "select position, logits from scores where run = ? and position >= ? and position < ?"
    table = connection.sql(query, params=[run, rows.start, rows.stop]).to_arrow_table()
    values = table["logits"].combine_chunks().flatten().to_numpy().reshape(len(rows), -1)
    ordered: Scores = values[np.argsort(table["position"].to_numpy())]
    return ordered
