"""Settles which of a sheet's columns or matrices are the scores."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamcut.data import limits
from streamcut.data.errors import InputError, examples
from streamcut.data.headings import SCORE_WORDS, class_key, column_name, meaning_of, singular
from streamcut.data.imports.score_headings import (
    family_of,
    is_aside,
    is_role,
    says_score,
    series_of,
)
from streamcut.data.imports.sheets import Column, Sheet, titles
from streamcut.data.setting_names import LABEL_COLUMN, LABELS, SCORE_COLUMNS
from streamcut.data.systems import Scores
from streamcut.data.tables import NUMBER, matches

_MATRIX_KEYS = ("logit", "score", "probability", "prob", "pred_score", "arr_0")  # the best first
_SNIFFED_ROWS = 200


@dataclass(frozen=True, eq=False, kw_only=True)
class ScoreColumns:
    values: Scores
    description: str
    others: Sequence[Column]  # what is left for ids, labels and groups
    class_names: list[str] | None = None  # where headings name the classes
    label_names: list[str] | None = None  # numbered headings, by which labels may call them
    first_number: int = 0  # of numbered headings
    doubtful: Sequence[Column] = ()  # if nothing shows that they all are scores
    as_stated: bool = False
    predicted: Sequence[Column] = ()  # in place of scores; `values` follow once classes are known


class NoScores(InputError):
    """The sheet may still hold predicted labels."""


@dataclass(frozen=True)
class KnownClasses:
    """What the study or another file says of the classes."""

    names: Collection[str] = ()
    count: int | None = None


def find_scores(sheet: Sheet, stated: Sequence[str], known: KnownClasses) -> ScoreColumns:
    if len(stated) == 1:
        keys = [key for key in sheet.matrices if column_name(key) == column_name(stated[0])]
        if keys:
            return replace(_from_matrix(sheet, keys[0]), as_stated=True)
    if list(sheet.matrices) == [""] and _may_hold_more_than_scores(sheet.matrices[""], stated):
        inside = [Column.of(None, n, c) for n, c in enumerate(sheet.matrices[""].T, start=1)]
        sheet = replace(sheet, columns=[*sheet.columns, *inside], matrices={})
    if chosen := _stated_columns(sheet, stated):
        return replace(_from_columns(sheet, chosen), doubtful=(), as_stated=True)
    if keys := [key for key in sheet.matrices if meaning_of(key) not in ("label", "truth")]:
        return _from_matrix(sheet, _best_key(keys))
    if any(column.heading is None for column in sheet.columns):
        return _from_columns(sheet, _unheaded_scores(sheet))
    return _headed_scores(sheet, known)


def _best_key(keys: Sequence[str]) -> str:
    by_name = {singular(column_name(key)): key for key in keys}
    if known := [by_name[name] for name in _MATRIX_KEYS if name in by_name]:
        return known[0]
    scored = [key for name, key in by_name.items() if SCORE_WORDS & {*name.split("_")}]
    if len(fitting := scored or keys) > 1:
        raise InputError(
            f"holds several arrays that could be scores: {examples(keys)}. Name the scores as "
            f"{SCORE_COLUMNS}."
        )
    return fitting[0]


def _from_matrix(sheet: Sheet, key: str) -> ScoreColumns:
    matrix = sheet.matrices[key]
    limits.enforce_scores(*matrix.shape)
    names = sheet.class_names
    if names and len(names) != matrix.shape[1]:
        raise InputError(f"has {len(names)} class names for {matrix.shape[1]} classes.")
    with np.errstate(over="ignore"):
        values = np.asarray(matrix, dtype=np.float32)
    description = key or "the array"
    return ScoreColumns(
        values=values, description=description, others=sheet.columns, class_names=names
    )


def _may_hold_more_than_scores(matrix: NDArray[Any], stated: Sequence[str]) -> bool:
    """Labels or ids may have been stacked beside the scores."""
    head = matrix[:_SNIFFED_ROWS]
    if stated or head.dtype.kind != "f" or len(head) < 20 or head.shape[1] < 3:
        return bool(stated)
    whole = (head == np.floor(head)).all(axis=0) & (matrix[-_SNIFFED_ROWS:] % 1 == 0).all(axis=0)
    suspects = [i for i in (0, -1) if whole[i] and np.ptp(matrix[:, i]) > 0]
    return bool(suspects) and whole.sum() <= 3 and not whole.all() and not _sums_to_one(head)


def _sums_to_one(rows: NDArray[Any]) -> bool:
    """As probabilities, percentages or log-probabilities do, to within their rounding."""
    with np.errstate(over="ignore", invalid="ignore"):
        totals = rows.sum(axis=1), rows.sum(axis=1) / 100, np.exp(rows).sum(axis=1)
        return any((abs(total - 1) < 0.02).mean() > 0.9 for total in totals)


def _head(columns: Sequence[Column]) -> NDArray[np.float32]:
    step = max(1, len(columns[0].values) // _SNIFFED_ROWS)
    return np.stack([c.numbers[::step] for c in columns if c.numbers is not None], axis=1)


def _stated_columns(sheet: Sheet, stated: Sequence[str]) -> list[Column]:
    """Empty unless this sheet has them all."""
    chosen: list[Column] = []
    for item in stated:
        called = [column for column in sheet.columns if column.is_called(item)]
        if not called and (span := re.fullmatch(r"\s*([0-9]{1,9})\s*-\s*([0-9]{1,9})\s*", item)):
            places = range(int(span[1]), int(span[2]) + 1)
            called = [c for c in sheet.columns if c.heading is None and c.place in places]
            called = called if len(called) == len(places) else []
        pattern = item.strip().casefold()
        called = called or [
            c for c in sheet.columns if c.heading and fnmatchcase(c.heading.casefold(), pattern)
        ]
        if not called:
            return []
        chosen += called
    return list(dict.fromkeys(chosen))


def _is_score_like(column: Column) -> bool:
    """A class that is never predicted, or is masked, has the same whole number in every row."""
    numbers = column.numbers
    return numbers is not None and (
        column.is_fractional or (column.distinct == 1 and numbers[0] <= 0)
    )


def _unheaded_scores(sheet: Sheet) -> list[Column]:
    numeric = [c for c in sheet.columns if c.heading is None and c.numbers is not None]
    fractional = [column for column in numeric if column.is_fractional]
    if not fractional:  # votes, or quantised scores
        scores = [column for column in numeric if column.distinct < len(sheet) or column.place > 1]
        if len(scores) < 3:
            raise _no_scores(sheet)
        return scores
    if _sums_to_one(_head(numeric)):
        return numeric
    scores = [column for column in numeric if _is_score_like(column)]
    if unclear := [c for c in numeric if c not in scores and c.distinct < len(sheet)]:
        raise InputError(
            f"has no header, and its whole numbers in {titles(unclear)} may be ids, labels or "
            "scores. Add a header row such as id, label, score_0, score_1. Or number the columns "
            f"from 1: for example, give 1 as {LABEL_COLUMN} and 2-9 as {SCORE_COLUMNS}."
        )
    return scores


def _no_scores(sheet: Sheet) -> NoScores:
    return NoScores(
        f"holds no scores, only {titles(sheet.columns)}. Expected one row for each sample, with "
        "a logit or probability for each class, or else the predicted label in a column named "
        f"prediction. The true labels go in a column named label, or are given as {LABELS}."
    )


def _headed_scores(sheet: Sheet, known: KnownClasses) -> ScoreColumns:
    numeric = [c for c in sheet.columns if c.numbers is not None and not is_role(c)]
    if any(column.is_fractional for column in numeric):
        candidates = [column for column in numeric if _is_score_like(column)]
    else:  # votes, or quantised scores
        candidates = [column for column in numeric if column.meaning != "index"]
        candidates = candidates if len(candidates) > 2 else []
    if not candidates:
        raise _no_scores(sheet)
    plain = [column for column in candidates if not is_aside(column)]
    numbered = [column for column in plain if series_of(column)]
    with_hard = [column for column in numeric if column in candidates or column.distinct == 2]
    readings = (r for r in (plain, candidates, with_hard) if len(r) > 1 and _sums_to_one(_head(r)))
    marked = _marked_as_scores(numeric, candidates)
    if certain := (
        _named_after_classes(numeric, plain, known.names)
        or (marked if len(marked) > 2 or (marked and series_of(marked[0])) else None)
        or next(readings, [])
        or (numbered if len(numbered) == known.count else None)
    ):
        return replace(_from_columns(sheet, certain), doubtful=())
    if marked:  # logit_no and logit_yes, but perhaps prob_mean and prob_std
        return _from_columns(sheet, marked)
    # What is left is one number for two classes, or classes whose names are all that they have.
    scored = [column for column in candidates if says_score(column)]
    if len(scored) > 1 and len(numbered) < 2:
        raise InputError(
            f"has several columns that could be the score: {titles(scored)}. Name the scores as "
            f"{SCORE_COLUMNS}."
        )
    if scored and len(numbered) < 2:
        return _from_columns(sheet, scored)
    if len(candidates) == 1 and candidates[0].meaning == "measure":
        raise _no_scores(sheet)
    return _from_columns(sheet, plain if len(plain) > 1 else candidates)


def _named_after_classes(
    numeric: Sequence[Column], plain: Sequence[Column], class_names: Collection[str]
) -> list[Column]:
    keys = {class_key(name) for name in class_names}
    as_they_are = [column for column in numeric if class_key(column.heading or "") in keys]
    in_a_family = [column for column in numeric if class_key(family_of(column)[1]) in keys]
    for named in (as_they_are, in_a_family):
        # A list of names may start with its heading, but no column may be left that is misspelt.
        but_for_heading = len(named) == len(keys) - 1 and set(plain) <= set(named)
        if len(named) > 1 and (len(named) == len(keys) or but_for_heading):
            return named
    return []


def _marked_as_scores(numeric: Sequence[Column], candidates: Sequence[Column]) -> list[Column]:
    """Columns whose headings say that they are scores: logit_0, prob_walk, or plain numbers."""
    families: dict[str, list[Column]] = {}
    possible = set(candidates)
    for column in numeric:
        family, name = family_of(column)
        if (series := series_of(column)) and (not series[0] or singular(series[0]) in SCORE_WORDS):
            families.setdefault(series[0], []).append(column)
        elif family and column in possible and meaning_of(name) != "measure":
            families.setdefault(family, []).append(column)
    sets = {name: s for name, s in families.items() if len(s) > 1 and not possible.isdisjoint(s)}
    if len(sets) > 1:
        raise InputError(
            f"has several sets of scores, such as {titles([s[0] for s in sets.values()])}. "
            f"Name the scores as {SCORE_COLUMNS}. A * stands for any text, as in 'logit_*'."
        )
    for family, marked in sets.items():
        # Classes may be called 0 to 9 and `blank`, or `score goal` and `score point` among others.
        others = sum(column.meaning == "unknown" for column in possible.difference(marked))
        is_part = others >= (len(marked) if family else 1) and not (family and series_of(marked[0]))
        if not is_part or _sums_to_one(_head(marked)):
            return marked
    return []


def _from_columns(sheet: Sheet, columns: Sequence[Column]) -> ScoreColumns:
    limits.enforce_scores(len(sheet), len(columns))
    headed, series = columns[0].heading is not None, [series_of(column) for column in columns]
    names = label_names = None
    numbers = sorted(entry[1] for entry in series if entry)
    kinds = {entry[0] for entry in series if entry}
    if len(set(numbers)) == len(columns) > 1 and len(kinds) == 1:
        columns = sorted(columns, key=lambda column: series_of(column) or ("", 0))
        label_names = [column.heading or "" for column in columns]
        if numbers[0] > 1 or numbers[-1] - numbers[0] >= len(numbers):
            is_plain = singular(*kinds) in {"", *SCORE_WORDS}
            names = [str(number) for number in numbers] if is_plain else label_names
    elif headed and len(columns) > 1:
        families = [family_of(column) for column in columns]
        shared = len({family for family, _ in families}) == 1
        names = [
            name if shared else c.title for c, (_, name) in zip(columns, families, strict=True)
        ]
        if len({class_key(name) for name in names}) < len(names):
            raise InputError(
                "has two score columns with one name, but for case or spacing. Rename one."
            )
    chosen = set(columns)
    return ScoreColumns(
        values=np.stack([_floats(sheet, column) for column in columns], axis=1),
        description=titles(columns),
        others=[column for column in sheet.columns if column not in chosen],
        class_names=names,
        label_names=label_names,
        first_number=numbers[0] if label_names and not names else 0,
        doubtful=columns if names and not label_names else (),
    )


def _floats(sheet: Sheet, column: Column) -> NDArray[np.float32]:
    numbers = column.numbers
    if numbers is None or np.isnan(numbers).any():
        bad = np.flatnonzero(~matches(column.text, NUMBER))
        if numbers is None or (len(bad) and sheet.lines is not None):
            raise InputError(
                f"row {sheet.line(bad[0])} has {column.text[bad[0]].as_py()[:40]!r} where a score "
                f"should be, in {column.title}. Correct or remove that row."
            )
    return numbers
