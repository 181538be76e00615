"""Finds the scores, ids, labels and groups among the columns of a CSV or Parquet file."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from data import limits
from data.errors import InputError
from data.tables import ID_NAMES, LABEL_NAMES, Cells, column_name, find_column, matches, read_cells

_NUMBER = r"^[-+−]?(([0-9]+[.,]?[0-9]*|[.,][0-9]+)(e[+-]?[0-9]+)?|nan|inf|infinity)$"
_INTEGER = r"^[+-]?[0-9]+$"
_NUMBERED = re.compile(r"(.*?)([0-9]+)")
_SNIFFED_ROWS = 200
_USE_HEADER = "Add a header row such as id, label, score_0, score_1, ..."


@dataclass(frozen=True, eq=False)
class Unchecked:
    """What a score file holds, as it was saved."""

    scores: Any
    ids: Any = None
    labels: Any = None
    groups: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class _Roles:
    """Which columns hold what."""

    ids: int | None
    labels: int | None = None
    scores: tuple[int, ...] = ()
    groups: Mapping[str, int] = field(default_factory=dict)


def read_score_text(path: Path) -> Unchecked:
    cells = read_cells(path).without_titles()
    if len(cells) < 2:
        raise InputError("has fewer than two rows of scores. Check that it was saved whole.")
    first, second = (pa.array(cells.row(row)) for row in (0, 1))
    numeric = matches(first, _NUMBER)
    counting = [cell for cell, number in zip(cells.row(0), numeric, strict=True) if number]
    headed = (matches(second, _NUMBER) & ~numeric).any() or (
        len(counting) > 1 and counting == [str(i) for i in range(len(counting))]
    )
    names = [column_name(cell) for cell in cells.row(0)] if headed else None
    body = cells.rows(1) if headed else cells
    head = body.rows(0, _SNIFFED_ROWS).columns
    numbers = [matches(column, _NUMBER).mean() > 0.5 for column in head]
    fractional = [n and not matches(c, _INTEGER).all() for n, c in zip(numbers, head, strict=True)]
    roles = _roles(names, numbers, fractional)
    limits.enforce_scores(len(body), len(roles.scores))
    scores = np.stack([_floats(body, index) for index in roles.scores], axis=1)
    return _fields(scores, body.columns, roles)


def read_score_parquet(path: Path) -> Unchecked:
    with pq.ParquetFile(path) as file:
        limits.enforce_scores(file.metadata.num_rows, file.metadata.num_columns)
        table = file.read()
    names = [column_name(name).removeprefix("index_level_0") for name in table.column_names]
    columns = [column.combine_chunks() for column in table.columns]
    lists = [column for column in columns if hasattr(column.type, "value_field")]
    if len(lists) == 1:
        if len(pc.unique(pc.list_value_length(lists[0]))) > 1:
            raise InputError("has rows with different numbers of scores. Save it again.")
        scores = lists[0].flatten().to_numpy(zero_copy_only=False).reshape(len(table), -1)
        roles = _named_roles(names)
        groups = {
            name: index
            for index, (name, column) in enumerate(zip(names, columns, strict=True))
            if index not in (roles.ids, roles.labels) and _is_category(column.type)
        }
        return _fields(scores, columns, replace(roles, groups=groups))
    fractional = [pa.types.is_floating(column.type) for column in columns]
    numbers = [f or pa.types.is_integer(c.type) for f, c in zip(fractional, columns, strict=True)]
    roles = _roles(names, numbers, fractional)
    scores = np.stack([columns[i].to_numpy(zero_copy_only=False) for i in roles.scores], axis=1)
    return _fields(scores, columns, roles)


def _is_category(kind: pa.DataType) -> bool:
    return not (pa.types.is_floating(kind) or pa.types.is_nested(kind))


def _named_roles(names: list[str]) -> _Roles:
    return _Roles(find_column(names, ID_NAMES), find_column(names, LABEL_NAMES))


def _roles(names: list[str] | None, numbers: list[bool], fractional: list[bool]) -> _Roles:
    if names is None:
        start = 0 if numbers[0] else 1
        if not all(numbers[start:]) or len(numbers) - start < 2:
            raise InputError(
                "has text among its scores, or too few columns. Check the separator and the "
                f"decimal mark. {_USE_HEADER}"
            )
        if any(fractional) and not (fractional[start] and fractional[-1]):
            raise InputError(
                f"has a column of whole numbers that may be ids, labels or scores. {_USE_HEADER}"
            )
        return _Roles(0 if start else None, scores=tuple(range(start, len(numbers))))
    roles = _named_roles(names)
    if roles.ids is None and roles.labels != 0 and not numbers[0]:
        roles = replace(roles, ids=0)
    free = [i for i in range(len(names)) if i not in (roles.ids, roles.labels)]
    scores = _numbered_series({i: names[i] for i in free if numbers[i]})
    if not scores:
        span = [i for i in free if fractional[i]]
        scores = [i for i in free if span and span[0] <= i <= span[-1]]
    if len(scores) < 2:
        raise InputError(f"has fewer than two columns of scores. {_USE_HEADER}")
    groups = {names[i]: i for i in free if i not in scores and not fractional[i] and names[i]}
    return replace(roles, scores=tuple(scores), groups=groups)


def _numbered_series(names: dict[int, str]) -> list[int]:
    """Columns such as logit_0, logit_1, ..., in class order however the file sorts them."""
    series: dict[str, list[tuple[int, int]]] = {}
    for index, name in names.items():
        if found := _NUMBERED.fullmatch(name):
            series.setdefault(found[1], []).append((int(found[2]), index))
    longest = max(series.values(), key=len, default=[])
    longest.sort()
    if len(longest) < 2 or 2 * len(longest) <= len(names) - 4:
        return []
    if sum(len(other) == len(longest) for other in series.values()) > 1:
        raise InputError("has two series of numbered columns. Keep one stream in each file.")
    numbers = [number for number, _ in longest]
    if numbers[0] > 1 or numbers != list(range(numbers[0], numbers[0] + len(numbers))):
        raise InputError("has a gap or a repeat in its numbered score columns. Save all classes.")
    return [index for _, index in longest]


def _floats(body: Cells, index: int) -> Any:
    column = body.columns[index]
    try:
        return column.cast(pa.float32()).to_numpy()
    except pa.ArrowInvalid:
        bad = np.flatnonzero(~matches(column, _NUMBER))
    if len(bad):
        raise InputError(
            f"row {body.lines[bad[0]]} has {column[bad[0]].as_py()[:40]!r} where a score should "
            "be. Correct or remove that row."
        )
    if pc.any(pc.match_substring(column, ".")).as_py() and matches(column, ",").any():
        raise InputError("has both . and , in its numbers. Save them with a decimal point only.")
    column = pc.replace_substring(pc.replace_substring(column, ",", "."), "−", "-")
    return column.cast(pa.float32()).to_numpy()


def _fields(scores: Any, columns: list[pa.Array], roles: _Roles) -> Unchecked:
    def values(index: int | None) -> list[str] | None:
        if index is None:
            return None
        return columns[index].cast(pa.string()).fill_null("").to_pylist()  # type: ignore[no-any-return]

    groups = {name: values(index) for name, index in roles.groups.items()}
    return Unchecked(scores, values(roles.ids), values(roles.labels), groups)
