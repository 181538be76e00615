"""From a table of text to a sheet: finds where the table starts, and whether it has a header."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from streamcut.data.errors import InputError
from streamcut.data.headings import ID_NAMES, column_name, meaning_of
from streamcut.data.imports.sheets import Column, Sheet
from streamcut.data.tables import NUMBER, Cells, matches, read_cells

_SNIFFED_ROWS = 200
_LIST = r"^\[\s*([-+]?[0-9]+\.?[0-9]*(e[-+]?[0-9]+)?[\s,]*){2,}\]$"
_DIGITS = r"^-?[0-9]{1,9}$"


def read_text_sheet(path: Path, samples: int | None = None) -> Sheet:
    """`samples` is their number, where other files tell it."""
    cells = read_cells(path)
    if len(cells.columns) > 1 and any(";" in cell for cell in cells.row(len(cells) - 1)):
        # With decimal commas, DuckDB takes the comma where that gives more columns.
        by_semicolon = read_cells(path, separator=";")
        if by_semicolon.filled()[-_SNIFFED_ROWS:].min() > 1:
            cells = by_semicolon
    cells = cells.without_titles()
    if len(cells.columns) == 1 and not _holds_lists(cells.columns[0][1:]):
        cells = _split_at_spaces(cells).without_titles()
    if len(cells.columns) == 1:
        cells = _list_without_titles(cells)
    headed = len(cells) > 1 and _has_header(cells, samples)
    headings = [cell.removeprefix("#").strip() for cell in cells.row(0)]  # as savetxt writes it
    body = cells.rows(int(headed))
    columns = [
        Column(heading if headed else None, place, values)
        for place, (heading, values) in enumerate(zip(headings, body.columns, strict=True), 1)
    ]
    lists = {c.heading or "": c for c in columns if _holds_lists(c.values)}
    matrices = {heading: _matrix(column.values) for heading, column in lists.items()}
    others = [column for column in columns if column not in lists.values()]
    return Sheet(columns=others, matrices=matrices, lines=body.lines)


def _holds_lists(cells: pa.Array) -> bool:
    return bool(matches(cells[:1], _LIST).all() and len(cells) and matches(cells, _LIST).all())


def _matrix(cells: pa.Array) -> NDArray[np.float64]:
    """Of cells such as [0.1, 0.9], as a data frame writes a column of lists."""
    numbers = pc.utf8_split_whitespace(
        pc.utf8_trim_whitespace(pc.replace_substring_regex(cells, r"[\[\],]", " "))
    )
    if len(pc.unique(pc.list_value_length(numbers))) > 1:
        raise InputError("has lists of different lengths in one column. Save it again.")
    return np.asarray(numbers.flatten().cast(pa.float64())).reshape(len(cells), -1)


def _split_at_spaces(cells: Cells) -> Cells:
    """As savetxt and annotation lists are written. Class names of two words stay whole."""
    lines = pc.replace_substring_regex(cells.columns[0], r"^#\s*", "")
    words = pc.utf8_split_whitespace(lines)
    counts = pc.list_value_length(words).to_numpy()
    width = counts[-1]
    start = int(np.flatnonzero(np.append(0, counts) != width)[-1])  # below any title
    if width < 2 or start > 10 or not matches(words[-1].values, NUMBER).any():
        return cells
    columns = [pc.list_element(words[start:], index) for index in range(width)]
    return Cells(columns, cells.lines[start:])


def _list_without_titles(cells: Cells) -> Cells:
    """Keeps the last line of text above a list of numbers, or the heading of a list of names."""
    numeric = matches(cells.columns[0], NUMBER)
    first = int(numeric.argmax())
    if numeric[first:].all():
        return cells.rows(max(first - 1, 0))
    lines = cells.columns[0][:_SNIFFED_ROWS].to_pylist()
    headings = [n for n, line in enumerate(lines[:10]) if _heads_classes(line)]
    return cells.rows(max((n for n in headings if lines.count(lines[n]) == 1), default=0))


def _has_header(cells: Cells, samples: int | None) -> bool:
    first = cells.row(0)
    body = [Column(None, 0, column[1 : _SNIFFED_ROWS + 1]) for column in cells.columns]
    is_number = matches(pa.array(first), NUMBER)
    if any(
        column.numbers is not None and not number and (cell or column.distinct == len(column.text))
        for cell, number, column in zip(first, is_number, body, strict=True)
    ):
        return True
    if any(_holds_lists(column.values) for column in body):
        return not matches(pa.array(first), _LIST).any()
    recurs = [pc.any(pc.equal(c[1:], c[0])).as_py() for c in cells.columns[:_SNIFFED_ROWS]]
    if any(_names_a_role(cell) and not again for cell, again in zip(first, recurs, strict=False)):
        return True
    if samples is not None:
        # pandas heads an unnamed column with 0. In sorted labels that could be one label too many.
        is_sorted = _is_sorted(cells.columns[-1][1:])
        unnamed = first == ["0"] and not is_sorted
        return len(cells) == samples + 1 and (unnamed or not (any(recurs) or is_number.any()))
    return _are_class_numbers(first, body, cells)


def _names_a_role(cell: str) -> bool:
    if re.search(r"[0-9./\\]", cell):
        return False
    is_known = column_name(cell) in ID_NAMES or meaning_of(cell) in ("label", "truth")
    return is_known or _heads_classes(cell)


def _heads_classes(cell: str) -> bool:
    """Narrower than a heading's meaning: `hat` and `target` may well be classes."""
    is_role = meaning_of(cell) in ("label", "truth", "prediction")
    return is_role and re.search("pred|label|y_true", column_name(cell)) is not None


def _is_sorted(column: pa.Array) -> bool:
    changes = pc.sum(pc.not_equal(column[1:], column[:-1])).as_py() or 0
    return bool(len(pc.unique(column)) == changes + 1)


def _are_class_numbers(first: Sequence[str], body: Sequence[Column], cells: Cells) -> bool:
    """Headings such as 0, 1, 2: distinct whole numbers, in a row unlike every other."""
    numbered = [index for index, column in enumerate(body) if column.numbers is not None]
    numbers = [first[index] for index in numbered]
    if not numbers or not all(re.match(_DIGITS, number) for number in numbers):
        return False
    if len(set(numbers)) < len(numbers):
        return False
    if not any(body[index].is_fractional for index in numbered):
        counted = [str(count + int(numbers[0])) for count in range(len(numbers))]
        return len(numbers) > 2 and numbers == counted and int(numbers[0]) < 2
    whole_rows = np.logical_and.reduce([matches(cells.columns[i], _DIGITS) for i in numbered[:8]])
    return len(numbers) > 2 or not whole_rows[1:].any()
