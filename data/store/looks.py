"""Which test sets share samples, and how often they have been looked at. It outlives studies."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import numpy as np
from duckdb import DuckDBPyConnection as Connection

from streamcut.data.clips.store import ClipStore
from streamcut.data.decided import decisions_of
from streamcut.data.errors import InputError
from streamcut.data.samples import Samples
from streamcut.data.store.marks import Marks, clip_marks, decision_marks, sample_marks, score_marks
from streamcut.data.store.records import Status, Study
from streamcut.data.store.writes import TRANSACTION_TIME, has
from streamcut.data.systems import Scores, Space

_SAME_SAMPLES = "test_set in (from sharing_samples($test_set))"


def recognise(
    connection: Connection,
    study: Study,
    samples: Samples,
    clips_folder: Path,
    scores: Mapping[str, Scores] | None = None,
) -> None:
    """Link a study's test set to all that share a sample with it.

    `scores`, by stream, are those that are not stored yet. Marks are generated lazily, so what has
    been marked before costs nothing.
    """
    seeds = len(study.seeds)  # stretches of labels are kept only if they occur once
    once = samples.take(np.arange(len(samples) // seeds)) if seeds > 1 else samples
    _add_marks(connection, study.test_set, study.test_set, sample_marks(once))
    part_starts = np.cumsum([part.size for part in study.parts])[:-1]
    for name, stream in study.streams.items():
        if stream.clips:
            marks = _marks_of_clips(clips_folder / stream.clips, samples)
            _add_marks(connection, study.test_set, stream.clips, marks)
        for index, run in enumerate(stream.runs):
            held = np.split(scores[name], part_starts)[index] if scores else None
            if not study.has_scores(name):  # imported, so it was marked when it was at hand
                labels = np.split(samples.labels, part_starts)[index]
                marks = iter(()) if held is None else decision_marks(decisions_of(held), labels)
            elif held is not None:
                marks = score_marks(held, stream.space)
            else:
                marks = _marks_of_run(connection, run, stream.space)
            _add_marks(connection, study.test_set, run, marks)


def _marks_of_clips(folder: Path, samples: Samples) -> Iterator[Marks]:
    with suppress(InputError):  # a study that came in a bundle has no clips
        store = ClipStore(folder)
        yield clip_marks(store.index.digests[store.row_of[name]] for name in samples.ids)


def _marks_of_run(connection: Connection, run: str, space: Space) -> Iterator[Marks]:
    query = "select logits from scores where run = ? order by position"
    rows = connection.sql(query, params=[run]).to_arrow_table()["logits"].combine_chunks()
    if len(rows):
        yield from score_marks(rows.flatten().to_numpy().reshape(len(rows), -1), space)


def _add_marks(connection: Connection, test_set: str, origin: str, marks: Iterable[Marks]) -> None:
    if has(connection, "marks", test_set=test_set, origin=origin):
        return
    for new in marks:
        query = f"""
            select test_set, kind, hashes, size, twins from marks
            where family = $family and not {_SAME_SAMPLES}"""
        stored = connection.execute(query, {"family": new.family, "test_set": test_set}).fetchall()
        for other in {
            other
            for other, kind, hashes, rows, twins in stored
            if new.overlaps(Marks(kind, np.frombuffer(hashes, "<u8"), rows, twins))
        }:
            connection.execute(
                "insert into shared_samples values ($1, $2), ($2, $1)", [test_set, other]
            )
        hashes = new.hashes.astype("<u8").tobytes()
        row = [test_set, origin, new.family, new.kind, hashes, new.rows, new.twins]
        connection.execute(
            f"insert into marks values (?, ?, ?, ?, ?, ?, ?, {TRANSACTION_TIME})", row
        )


def runs_with_same_scores(
    connection: Connection, study: Study, run: str, before: datetime = datetime.max
) -> set[str]:
    """Other runs, removed ones too. Rounding may differ, as it does between engines."""
    query = f"""
        select origin, kind, hashes, size, twins from marks
        where {_SAME_SAMPLES} and (origin = $run or created < $before)
        and kind in (select kind from marks where origin = $run)"""
    parameters = {"test_set": study.test_set, "run": run, "before": before}
    stored = [
        (origin, Marks(kind, np.frombuffer(hashes, "<u8"), rows, twins))
        for origin, kind, hashes, rows, twins in connection.execute(query, parameters).fetchall()
    ]
    of_run = {marks.kind: marks for origin, marks in stored if origin == run}
    return {
        origin for origin, marks in stored if origin != run and marks.overlaps(of_run[marks.kind])
    }


def add_look_without_protocol(connection: Connection, study: Study) -> None:
    query = "insert or ignore into looks_without_protocol values (?, ?)"
    connection.execute(query, [study.results_key, study.test_set])


def earlier_looks(connection: Connection, study: Study) -> int:
    """A protocol from a bundle also brings the looks that its author had taken."""
    query = f"""
        select greatest(
            (select count(*) from protocols where {_SAME_SAMPLES})
                + (select count(*) from looks_without_protocol where {_SAME_SAMPLES}),
            (select max(earlier_looks) + 1 from protocols where test_set = $test_set)
        )"""
    ((count,),) = connection.execute(query, {"test_set": study.test_set}).fetchall()
    return int(count)


def earned_status(connection: Connection, study: Study) -> Status:
    """Of a protocol that is about to be stored."""
    if study.imported:
        return "post_hoc" if earlier_looks(connection, study) else "imported"
    # A test set that was removed under format 1 left no marks, so it may have been these samples.
    query = f"""
        select 1 from exposures where source in (select unnest($checkpoints))
        and ({_SAME_SAMPLES} or test_set not in (select test_set from marks))"""
    checkpoints = [key for name in study.judged_streams for key in study.streams[name].checkpoints]
    seen = connection.execute(
        query, {"checkpoints": checkpoints, "test_set": study.test_set}
    ).fetchall()
    return "post_hoc" if seen else "prespecified"


def demote_if_scores_were_seen(connection: Connection, study: Study) -> None:
    """New keys can hide old networks, which shows only once they have been scored."""
    query = "select created from protocols where protocol = ? and status = 'prespecified'"
    frozen = connection.execute(query, [study.protocol_key]).fetchone()
    if frozen is None or study.protocol is None:
        return
    runs = (run for name in study.judged_streams for run in study.streams[name].runs)
    if any(runs_with_same_scores(connection, study, run, before=frozen[0]) for run in runs):
        demote = "update protocols set status = 'post_hoc' where protocol = ?"
        connection.execute(demote, [study.protocol_key])
