"""A study's two steps: its protocol is frozen before its scores, and it shows only when whole."""

from collections.abc import Mapping
from datetime import datetime
from itertools import accumulate

from duckdb import DuckDBPyConnection as Connection

from streamcut.data.errors import InputError
from streamcut.data.protocol import Draws
from streamcut.data.samples import Samples
from streamcut.data.store import looks
from streamcut.data.store.decisions import add_decisions
from streamcut.data.store.networks import add_networks
from streamcut.data.store.records import Status, Study
from streamcut.data.store.workspace import Workspace
from streamcut.data.store.writes import (
    TRANSACTION_TIME,
    add_checkpoint_exposures,
    add_grouping,
    append,
    has,
    now,
    numbered_rows,
)
from streamcut.data.systems import Scores

_DRAWS_IN_MEMORY = 2 * 10**7  # with more, DuckDB's copies of them are held to a limit


def freeze(
    workspace: Workspace, study: Study, samples: Samples, scores: Mapping[str, Scores] | None = None
) -> None:
    """Record a study's look at its samples. Imported `scores` help to recognise them."""
    draws = study.draw(samples)
    with workspace.write() as connection:
        looks.recognise(connection, study, samples, workspace.clips, scores)
        if draws is None or draws.size <= _DRAWS_IN_MEMORY:
            freeze_protocol(connection, study, draws)
            return
    with workspace.write() as connection:  # of its own, since millions of marks need more
        connection.execute("set threads = 1; set memory_limit = '32MB'")
        freeze_protocol(connection, study, draws)


def publish(
    workspace: Workspace,
    study: Study,
    samples: Samples,
    source: str,
    scores: Mapping[str, Scores] | None = None,
) -> None:
    """Show a study whose runs are stored. `scores` that are at hand spare reading them again."""
    with workspace.write() as connection:
        for grouping in samples.groups.values():
            add_grouping(connection, grouping)
        # Again, now with the scores that were made here.
        looks.recognise(connection, study, samples, workspace.clips)
        publish_study(connection, study, source, scores)


def freeze_protocol(
    connection: Connection,
    study: Study,
    draws: Draws | None,
    origin: tuple[Status, int] | None = None,
) -> None:
    """Store a protocol with its draws. Only scores that prove old can lower its status later.

    `origin` is the status and the earlier looks that a bundle brings; it can only add to ours.
    """
    key, protocol = study.protocol_key, study.protocol
    if key is None or protocol is None:
        looks.add_look_without_protocol(connection, study)
        return
    if not has(connection, "protocols", protocol=key):
        status, count = (
            looks.earned_status(connection, study),
            looks.earlier_looks(connection, study),
        )
        if origin:
            status, count = status if status == "post_hoc" else origin[0], max(count, origin[1])
        row = [key, study.test_set, study.name, protocol.model_dump_json(), status, count]
        connection.execute(
            f"insert into protocols values (?, ?, ?, ?, ?, ?, {TRANSACTION_TIME})", row
        )
    if draws is not None and not has(connection, "draws", protocol=key):
        append(connection, "draws", key, numbered_rows(draws))


def keep_freeze_time(connection: Connection, study: Study, frozen: datetime | None) -> None:
    """Call before a bundle's protocol is stored. A time that is known here already stands."""
    if key := study.protocol_key:
        if not has(connection, "protocols", protocol=key):
            connection.execute("insert into bundled_protocols values (?, null)", [key])
        fill = "update bundled_protocols set frozen = ? where protocol = ? and frozen is null"
        connection.execute(fill, [frozen, key])


def publish_study(
    connection: Connection, study: Study, source: str, scores: Mapping[str, Scores] | None
) -> None:
    """Make a finished study visible, as a new version unless nothing has changed."""
    query = "select version, record from current_studies where study = ?"
    version, record = connection.execute(query, [study.name]).fetchone() or (0, None)
    if record and Study.model_validate_json(record).key == study.key:
        return
    add_checkpoint_exposures(connection, study)
    add_networks(connection, study)
    looks.demote_if_scores_were_seen(connection, study)
    study_version = [study.name, version + 1]
    row = [*study_version, study.model_dump_json(), source, now()]
    connection.execute("insert into studies values (?, ?, ?, ?, ?)", row)
    first_rows = [0, *accumulate(part.size for part in study.parts)]
    for name, stream in study.streams.items():
        for run, first_row in zip(stream.runs, first_rows, strict=False):
            if not has(connection, "runs", run=run):
                raise InputError(
                    f"the scores of {name} were removed meanwhile. Run the study again."
                )
            row = [*study_version, name, run, first_row]
            connection.execute("insert into study_runs values (?, ?, ?, ?, ?)", row)
    for group in study.groups.items():
        connection.execute("insert into study_groups values (?, ?, ?, ?)", [*study_version, *group])
    add_decisions(connection, study, version + 1, scores)
