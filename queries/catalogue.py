"""Reads the database. Each function takes one short connection."""

import json
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from duckdb import DuckDBPyConnection as Connection
from numpy.typing import NDArray

from streamcut.data.errors import InputError, unknown
from streamcut.data.protocol import MOST_STORED_CLUSTERS, Draws
from streamcut.data.samples import Grouping, Samples
from streamcut.data.store.records import Note, Status, Study, Timing
from streamcut.data.store.workspace import Workspace
from streamcut.data.store.writes import first_networks
from streamcut.data.systems import Integers, Scores
from streamcut.queries.sources import TimingsByWork

_BATCH_VALUES = 2**21
_DRAWS_AT_ONCE = 5 * 10**6


@cache
def _sql(name: str) -> str:
    return (Path(__file__).with_name("sql") / f"{name}.sql").read_text(encoding="utf-8")


def _rows(connection: Connection, name: str, **parameters: object) -> list[tuple[Any, ...]]:
    return connection.execute(_sql(name), parameters).fetchall()


def _table(connection: Connection, name: str, **parameters: object) -> pa.Table:
    return connection.sql(_sql(name), params=parameters).to_arrow_table()


def _fill(connection: Connection, name: str, matrix: NDArray[Any], **parameters: object) -> int:
    """Read numbered rows into `matrix` a batch at a time, and count them."""
    count, rows = 0, _BATCH_VALUES // matrix.shape[1]
    for batch in connection.sql(_sql(name), params=parameters).to_arrow_reader(rows):
        values = batch["row"].flatten().to_numpy().reshape(len(batch), matrix.shape[1])
        matrix[batch["position"].to_numpy()] = values
        count += len(batch)
    return count


@dataclass(frozen=True, kw_only=True)
class FrozenProtocol:
    """When a protocol was stored, and what had been seen by then."""

    digest: str
    status: Status
    earlier_looks: int
    first_study: str
    frozen: datetime | None  # None if it came in a bundle that does not say


@dataclass(frozen=True, kw_only=True)
class StudyVersion:
    """One version of a study."""

    study: Study
    key: str
    version: int
    source: str
    created: datetime
    frozen_protocol: FrozenProtocol | None


def list_studies(workspace: Workspace) -> dict[str, list[StudyVersion]]:
    """Each study's versions, newest first."""
    if not workspace.database.exists():
        return {}
    with workspace.read() as connection:
        studies, protocols = _rows(connection, "studies"), _rows(connection, "protocols")
    frozen_protocols = {
        key: FrozenProtocol(
            digest=key, status=status, earlier_looks=looks, first_study=name, frozen=at
        )
        for key, name, status, looks, at in protocols
    }
    versions_by_study: dict[str, list[StudyVersion]] = {}
    for name, version, record, source, created in studies:
        study = Study.model_validate_json(record)
        study_version = StudyVersion(
            study=study,
            key=study.key,
            version=version,
            source=source,
            created=created,
            frozen_protocol=frozen_protocols.get(study.protocol_key),
        )
        versions_by_study.setdefault(name, []).append(study_version)
    return versions_by_study


def find_study(workspace: Workspace, name: str) -> StudyVersion:
    versions_by_study = list_studies(workspace)
    if name not in versions_by_study:
        raise InputError(f"{workspace.root}: {unknown('study', name, versions_by_study)}")
    return versions_by_study[name][0]


def load_samples(workspace: Workspace, study: Study) -> Samples:
    with workspace.read() as connection:
        rows = pa.concat_tables(
            _table(connection, "samples", key=p.sample_set) for p in study.parts
        )
        stored = {
            name: _table(connection, "grouping", key=key) for name, key in study.groups.items()
        }
    if len(rows) != study.size:
        raise InputError(f"the study {study.name} has been removed. Choose another.")
    groups = {
        name: Grouping(
            table["levels"][0].as_py(), table["codes"][0].values.to_numpy().astype(np.int64)
        )
        for name, table in stored.items()
    }
    return Samples(rows["sample_id"].to_pylist(), rows["label"].to_numpy().astype(np.int64), groups)


def load_scores(workspace: Workspace, study: Study, stream: str) -> Scores:
    scores = np.empty((study.size, study.width_of(stream)), np.float32)
    start = 0
    with workspace.read() as connection:
        for run, part in zip(study.streams[stream].runs, study.parts, strict=True):
            if _fill(connection, "scores", scores[start : start + part.size], key=run) != part.size:
                raise InputError(f"the scores of {stream} are not in the workspace. Run the study.")
            start += part.size
    return scores


def load_decisions(workspace: Workspace, keys: list[str]) -> dict[str, Integers]:
    """By `Study.decisions_key`, for those of `keys` that are stored."""
    with workspace.read() as connection:
        table = _table(connection, "decisions", keys=keys)
    return {
        key.as_py(): decided.values.to_numpy().astype(np.int64)
        for key, decided in zip(table["fusion"], table["decided"], strict=True)
    }


def load_draws(workspace: Workspace, study: Study, clusters: int) -> Draws | None:
    assert study.protocol is not None and study.protocol_key is not None
    if clusters > MOST_STORED_CLUSTERS:
        return None
    draws = np.empty((study.protocol.replicates, clusters), np.int16)
    step, key, found = _DRAWS_AT_ONCE // clusters, study.protocol_key, 0
    for first in range(0, len(draws), step):  # a connection keeps all that it has read in memory
        with workspace.read() as connection:
            found += _fill(connection, "draws", draws, key=key, first=first, stop=first + step)
    if found != len(draws):
        raise InputError(f"the draws of {study.name} are not in the workspace. Run the study.")
    return draws


def load_provenance(workspace: Workspace, study: Study) -> dict[str, dict[str, Any]]:
    """By run."""
    runs = [run for stream in study.streams.values() for run in stream.runs]
    with workspace.read() as connection:
        rows = _rows(connection, "runs", runs=runs)
    return {
        run: {"stored": f"{at:%Y-%m-%d %H:%M} UTC"} | json.loads(text) for run, _, text, at in rows
    }


def load_curves(workspace: Workspace, study: Study) -> pd.DataFrame:
    checkpoints = [key for stream in study.streams.values() for key in stream.checkpoints]
    with workspace.read() as connection:
        return connection.execute(_sql("curves"), {"weights": checkpoints or [""]}).df()


def load_timings(workspace: Workspace, study: Study) -> TimingsByWork:
    with workspace.read() as connection:
        rows = _rows(connection, "timings", test_set=study.test_set)
        networks = first_networks(connection, study)
    by_work: dict[str, dict[str, Timing]] = {}
    for work, key, record in rows:
        by_work.setdefault(work, {})[key] = Timing.model_validate_json(record)
    return TimingsByWork(by_work, networks)


def load_trace(workspace: Workspace, timing: str) -> pd.DataFrame:
    with workspace.read() as connection:
        return connection.execute(_sql("trace"), {"key": timing}).df()


def load_notes(workspace: Workspace, study: str) -> list[Note]:
    with workspace.read() as connection:
        rows = _rows(connection, "notes", study=study)
    return [Note(sample_id=name, text=text, created=at) for name, text, at in rows]
