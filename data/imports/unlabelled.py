"""Reads new scores, which have no labels, as a stored study's own were read."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from streamcut.data.errors import InputError, about, reading
from streamcut.data.headings import class_key
from streamcut.data.imports.class_order import class_positions
from streamcut.data.imports.in_memory import plain, sheet_from
from streamcut.data.imports.matching import match_rows
from streamcut.data.imports.reading import read_sheet
from streamcut.data.imports.roles import Roles, find_roles
from streamcut.data.imports.saved_streams import require_finite
from streamcut.data.imports.score_columns import KnownClasses, NoScores, find_scores
from streamcut.data.imports.sheets import titles
from streamcut.data.imports.spaces import from_sigmoids, kind_of, with_both_classes
from streamcut.data.store.records import Stream, Study
from streamcut.data.study_file.columns import StatedColumns
from streamcut.data.systems import Scores

_ENOUGH_TO_TELL = 32  # fewer logits could look like probabilities by chance


@dataclass(frozen=True, eq=False)
class NewScores:
    """In the row order of the first stream."""

    ids: list[str] | list[int]
    scores: dict[str, Scores]
    notices: list[str]


@dataclass(frozen=True, eq=False)
class _File:
    roles: Roles
    scores: Scores
    strange_classes: tuple[str, ...]  # headings that are none of the study's class names


def _is_softmax(scores: Scores) -> bool:
    """Even a single row of logits hardly ever is, to this precision."""
    return bool(scores.min() > 0 and (abs(scores.sum(axis=1) - 1) < 1e-5).all())


def as_stored(scores: Scores, stream: Stream, classes: int) -> Scores:
    """On the scale of the stream's judged scores, on which alone its leads and weights hold."""
    is_logits = stream.space == "logits" and stream.saved_as != "sigmoids"
    if classes == 2:
        scores = with_both_classes(scores, "logits" if is_logits else None)
    if scores.shape[1] != classes:
        raise InputError(f"has {scores.shape[1]} classes, but the study has {classes}.")
    require_finite(scores, lambda row: f"row {row}")
    kind = kind_of(scores)
    if is_logits:
        is_certain = scores.size >= _ENOUGH_TO_TELL or _is_softmax(scores)
        if kind != "logits" and not stream.saved_as and is_certain:
            raise InputError(
                f"holds {kind}, but the study judged this stream's logits. Give those."
            )
        return np.ascontiguousarray(scores)
    scores = scores / np.float32(100) if kind == "percentages" else scores
    if scores.min() < 0 or (scores.max() > 1.02 and stream.saved_as != "stated"):
        wanted = "sigmoids" if stream.saved_as == "sigmoids" else "probabilities"
        raise InputError(f"holds logits, but the study judged this stream's {wanted}. Give those.")
    return np.ascontiguousarray(from_sigmoids(scores) if stream.saved_as == "sigmoids" else scores)


def read_new_scores(given: Mapping[str, Any], study: Study, stated: StatedColumns) -> NewScores:
    """Each stream's are a path, or anything that `compare` takes in memory."""
    read = {name: _read(name, scores, study, stated) for name, scores in given.items()}
    if len({file.strange_classes for file in read.values()} - {()}) > 1:
        raise InputError(
            "the streams head their classes differently, and not as the study does. Give them the "
            "study's class names, or all the same order."
        )
    matching = match_rows([file.roles for file in read.values()])
    matches = {name: matching.files[file.roles] for name, file in read.items()}
    if unsure := [read[name].roles.source for name in read if len(matches[name].orders) > 1]:
        raise InputError(
            f"{unsure[0]}: has no sample ids, and the others are in different orders. Give all of "
            "them ids, or one order."
        )
    first = next(iter(matches.values()))
    order = np.argsort(first.orders[0])
    ids: list[str] | list[int] = list(range(len(order)))
    if matching.ids:
        ids = [matching.ids[row] for row in order.tolist()]
    elif numbered := first.id_column:
        ids = numbered.ids
    scores = {name: file.scores[matches[name].orders[0][order]] for name, file in read.items()}
    by_row = len(matches) > 1 and not all(match.by_id for match in matches.values())
    notices = ["Files without sample ids were matched by row order."] * by_row
    return NewScores(ids, scores, [*matching.notices, *notices])


def output_scores(name: str, output: Any, study: Study) -> Scores:
    """What a stream's model returned. A table's class headings count, as they do in a file."""
    if hasattr(output, "columns"):
        return _read(name, output, study, StatedColumns()).scores
    with reading("an array of scores"):
        scores = np.array(plain(output), np.float32)
        if scores.ndim not in (1, 2):
            raise InputError(f"has the shape {scores.shape}, not (samples, classes).")
        return as_stored(
            scores.reshape(len(scores), -1), study.streams[name], len(study.class_names)
        )


def _read(name: str, given: Any, study: Study, stated: StatedColumns) -> _File:
    is_file, names = isinstance(given, str | PathLike), study.class_names
    source = str(given) if is_file else f"scores[{name!r}]"
    sheet = read_sheet(Path(given)) if is_file else sheet_from(source, given, "score")
    with about(source):
        try:
            columns = find_scores(sheet, stated.score_columns, KnownClasses(names, len(names)))
        except NoScores:
            raise InputError(
                f"holds no scores, only {titles(sheet.columns)}. Applying a system needs a logit "
                "or probability for each class."
            ) from None
        values, headings = columns.values, columns.class_names or []
        if {*map(class_key, headings)} & {*map(class_key, names)}:
            values = values[:, class_positions(headings, names)]
            headings = []
        roles = find_roles(source, sheet, columns.others, stated, for_labels=False)
        scores = as_stored(values, study.streams[name], len(names))
    return _File(roles, scores, tuple(map(class_key, headings)))
