"""Reads class names: one name a line, or a table of class numbers and names."""

from pathlib import Path

import numpy as np

from data.errors import InputError, about
from data.tables import WHOLE_NUMBER, Cells, column_name, find_column, matches, read_cells

_NAME_COLUMNS = ("name", "class_name", "action_name", "en", "english", "label", "class", "action")


def numbered_classes(count: int) -> list[str]:
    return [f"class {index}" for index in range(count)]


def load_class_names(
    setting: str | tuple[str, ...] | None, folder: Path, count: int | None
) -> list[str] | None:
    """`count` is the number of classes, where the scores or the format already tell."""
    if setting is None:
        return None
    source = "samples.class_names" if isinstance(setting, tuple) else folder / setting
    with about(source):
        names = _read(source, count) if isinstance(source, Path) else list(setting)
        if count is not None and len(names) != count:
            raise InputError(f"has {len(names)} names for {count} classes. List each class once.")
        return names


def _read(path: Path, count: int | None) -> list[str]:
    cells = read_cells(path).without_titles()
    for index, column in enumerate(cells.columns if len(cells.columns) > 1 else ()):
        if 2 * matches(column[1:], WHOLE_NUMBER).sum() > len(column) - 1:
            return _from_table(cells, index)
    lines: list[str] = read_cells(path, whole_lines=True).columns[0].to_pylist()
    headed = column_name(lines[0]) in _NAME_COLUMNS
    if count is None and headed:
        raise InputError(f"starts with {lines[0]!r}, which may be a heading. Number the classes.")
    return lines[1:] if headed and len(lines) - 1 == count else lines


def _from_table(cells: Cells, numbers: int) -> list[str]:
    headed = not matches(cells.columns[numbers][:1], WHOLE_NUMBER)[0]
    body = cells.rows(int(headed))
    if len(bad := np.flatnonzero(~matches(body.columns[numbers], WHOLE_NUMBER))):
        raise InputError(f"row {body.lines[bad[0]]} has no class number. Correct or remove it.")
    others = [index for index in range(len(cells.columns)) if index != numbers]
    named = find_column([column_name(cells.row(0)[i]) for i in others], _NAME_COLUMNS)
    names = body.columns[others[named or 0] if headed else others[0]].to_pylist()
    classes = np.array([int(float(cell)) for cell in body.columns[numbers].to_pylist()])
    order = np.argsort(classes)
    if classes.min() > 1 or (classes[order] != classes.min() + np.arange(len(order))).any():
        raise InputError("has a gap or a repeat in its class numbers. List each class once.")
    return [names[index] for index in order]
