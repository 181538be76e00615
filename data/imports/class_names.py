"""Reads class names: one name a line, or a table of class numbers and names."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from streamcut.data.errors import InputError, about
from streamcut.data.headings import column_name
from streamcut.data.setting_names import SCORE_COLUMNS
from streamcut.data.tables import WHOLE_NUMBER, Cells, matches, read_cells

_WHOLE_LINES = "\x1f"  # as a separator, since no name holds it
_NAME_COLUMNS = ("name", "class_name", "action_name", "en", "english", "label", "class", "action")


def numbered_classes(count: int) -> list[str]:
    return [f"class {index}" for index in range(count)]


@dataclass(frozen=True)
class ListedNames:
    source: str
    names: list[str]
    may_be_headed: bool = False

    def for_classes(self, count: int | None) -> list[str]:
        """`count` is the number of classes, where the scores or the format already tell."""
        names = self.names
        with about(self.source):
            if count is None and self.may_be_headed:
                raise InputError(
                    f"starts with {names[0]!r}, which may be a heading. Number the classes."
                )
            names = names[1:] if self.may_be_headed and len(names) - 1 == count else names
            if count is not None and len(names) != count:
                raise InputError(
                    f"has {len(names)} names for {count} classes. List each class once, or name "
                    f"the columns of scores as {SCORE_COLUMNS}."
                )
        return names


def read_class_names(setting: str | tuple[str, ...], folder: Path) -> ListedNames:
    if isinstance(setting, tuple):
        return ListedNames("samples.class_names", list(setting))
    with about(path := folder / setting):
        cells = read_cells(path).without_titles()
        for index, column in enumerate(cells.columns if len(cells.columns) > 1 else ()):
            if 2 * matches(column[1:], WHOLE_NUMBER).sum() > len(column) - 1:
                return ListedNames(str(path), _from_table(cells, index))
        lines: list[str] = read_cells(path, separator=_WHOLE_LINES).columns[0].to_pylist()
        return ListedNames(str(path), lines, column_name(lines[0]) in _NAME_COLUMNS)


def load_class_names(
    setting: str | tuple[str, ...] | None, folder: Path, count: int | None
) -> list[str] | None:
    return None if setting is None else read_class_names(setting, folder).for_classes(count)


def _from_table(cells: Cells, numbers: int) -> list[str]:
    headed = not matches(cells.columns[numbers][:1], WHOLE_NUMBER)[0]
    body = cells.rows(int(headed))
    if len(bad := np.flatnonzero(~matches(body.columns[numbers], WHOLE_NUMBER))):
        raise InputError(f"row {body.lines[bad[0]]} has no class number. Correct or remove it.")
    others = [index for index in range(len(cells.columns)) if index != numbers]
    by_heading = {column_name(cells.row(0)[index]): index for index in others if headed}
    named = next((by_heading[name] for name in _NAME_COLUMNS if name in by_heading), others[0])
    names = body.columns[named].to_pylist()
    if "" in names:
        raise InputError(f"row {body.lines[names.index('')]} has no class name. Fill it in.")
    classes = np.array([int(float(cell)) for cell in body.columns[numbers].to_pylist()])
    order = np.argsort(classes)
    if classes.min() > 1 or (classes[order] != classes.min() + np.arange(len(order))).any():
        raise InputError("has a gap or a repeat in its class numbers. List each class once.")
    return [names[index] for index in order]
