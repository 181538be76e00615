"""Settles whether a sheet has scores, or else which of its columns holds predicted labels."""

from collections.abc import Sequence

import numpy as np

from streamcut.data.errors import InputError
from streamcut.data.imports.roles import possible_labels, says_the_same
from streamcut.data.imports.score_columns import KnownClasses, NoScores, ScoreColumns, find_scores
from streamcut.data.imports.sheets import Column, Sheet, titles
from streamcut.data.setting_names import PREDICTION_COLUMN
from streamcut.data.study_file.columns import StatedColumns
from streamcut.data.tables import matches


def scores_or_predictions(
    sheet: Sheet, stream: str, stated: StatedColumns, known: KnownClasses
) -> ScoreColumns:
    """Scores come first, unless the user names a column of predictions that the sheet has."""
    plain = [column for column in sheet.columns if not column.is_fractional]
    if chosen := _called(plain, stated.prediction_column):
        return _predictions(sheet, chosen, as_stated=True)
    taken = [*_called(plain, stated.id_column), *_called(plain, stated.label_column)]
    free = [column for column in plain if column not in taken]
    headed = headed_as_predictions(free, stream)
    try:
        found = find_scores(sheet, stated.score_columns, known)
    except NoScores:
        if chosen := headed or _unmarked(free, len(sheet)):
            return _predictions(sheet, chosen)
        raise
    if sheet.matrices or found.as_stated:
        return found
    headed = headed or [c for c in free if c.meaning == "label" and _is_top_choice(c, found)]
    return _predictions(sheet, headed) if headed and _are_asides(sheet, found, headed[0]) else found


def headed_as_predictions(columns: Sequence[Column], stream: str) -> list[Column]:
    """One table may hold several models' predictions, each under its stream's name."""
    plain = [column for column in columns if column.heading and not column.is_fractional]
    own = [c for c in _called(plain, stream) if c.meaning in ("unknown", "prediction")]
    return own or [c for c in plain if c.meaning == "prediction" and "correct" not in c.name]


def _is_top_choice(label: Column, found: ScoreColumns) -> bool:
    """As in `label,score`, where the one score is that of the likeliest class."""
    values = found.values
    return values.shape[1] == 1 and bool(1 / label.distinct <= values.min() <= values.max() <= 1)


def _called(columns: Sequence[Column], name: str | None) -> list[Column]:
    return [column for column in columns if name and column.is_called(name)]


def _unmarked(columns: Sequence[Column], size: int) -> list[Column]:
    """A bare list, or a table such as `id,label` whose only classes must be the predicted ones."""
    return possible_labels(columns, size) or [
        column for column in columns if column.meaning in ("label", "category")
    ]


def _are_asides(sheet: Sheet, found: ScoreColumns, predicted: Column) -> bool:
    """Whether what looked like scores only stands beside a prediction, as its confidence does."""
    used = [column for column in sheet.columns if column not in found.others]
    if predicted in used:
        return not any(column.is_fractional for column in used) and predicted.distinct > len(used)
    is_confidence = len(used) == 1 and 0.5 <= found.values.min() <= found.values.max() <= 1
    return (
        predicted.distinct > max(2, len(used))
        or (is_confidence and predicted.distinct == 2)
        or all(column.meaning == "measure" for column in used)
    )


def _predictions(
    sheet: Sheet, columns: Sequence[Column], *, as_stated: bool = False
) -> ScoreColumns:
    """Several columns may say the same, as numbers and as names."""
    if not all(says_the_same(column, columns[0]) for column in columns[1:]):
        raise InputError(
            f"holds no scores, and has several columns that could be the predicted label: "
            f"{titles(columns)}. Head one with the word prediction, or name it as "
            f"{PREDICTION_COLUMN}."
        )
    if len(gaps := np.flatnonzero(matches(columns[0].text, "^$"))):
        raise InputError(
            f"row {sheet.line(gaps[0])} has no predicted label in {columns[0].title}. Fill it in. "
            "If the model gave no answer, write a class that no sample has."
        )
    return ScoreColumns(
        values=np.empty((len(sheet), 0), np.float32),
        description=columns[0].title,
        others=[column for column in sheet.columns if column not in columns],
        predicted=columns,
        as_stated=as_stated,
    )
