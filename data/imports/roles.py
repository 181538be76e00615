"""Narrows down which columns may be the id and the label. Other files then settle the rest."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from streamcut.data.errors import InputError, examples
from streamcut.data.headings import ID_NAMES, meaning_of, singular
from streamcut.data.ids import clean_ids, row_numbers
from streamcut.data.imports.sheets import Column, Sheet, titles
from streamcut.data.samples import Grouping, same_partition
from streamcut.data.setting_names import LABEL_COLUMN
from streamcut.data.study_file.columns import NO_COLUMN, StatedColumns
from streamcut.data.systems import Integers
from streamcut.data.tables import matches

_NEARLY_DISTINCT = 0.9


@dataclass(frozen=True, eq=False)
class IdColumn:
    column: Column
    certain: bool  # otherwise it counts only if another file has the same ids

    @cached_property
    def ids(self) -> list[str]:
        return clean_ids(self.column.text.to_pylist())

    @cached_property
    def rows(self) -> Integers | None:
        """The row that each stands for, where they are only row numbers."""
        return row_numbers(self.ids)


@dataclass(frozen=True, kw_only=True)
class FileReading:
    """What each part of a file was taken for."""

    source: str
    roles: dict[str, str]
    stream: str | None = None

    def of_stream(self, name: str, held: dict[str, str]) -> "FileReading":
        return FileReading(source=self.source, roles=held | self.roles, stream=name)


@dataclass(frozen=True, eq=False, kw_only=True)
class Roles:
    """One file's columns, apart from its scores."""

    source: str
    size: int
    lines: Integers | None = None  # each row's place in a text file
    label_base: int | None = None
    columns: Sequence[Column] = ()
    ids: Sequence[IdColumn] = ()  # the likeliest first
    labels: Sequence[Column] = ()  # each of them could be the label
    label_is_stated: bool = False
    id_is_stated: bool = False

    @property
    def numbering(self) -> IdColumn | None:
        """Of several, one that is out of order: the others were counted after a sort."""
        numbered = [(entry, entry.rows) for entry in self.ids if entry.rows is not None]
        numbered.sort(key=lambda pair: (bool((np.diff(pair[1]) == 1).all()), not pair[0].certain))
        return numbered[0][0] if numbered else None

    def groups(self, id_column: IdColumn | None, label: Column | None) -> dict[str, Grouping]:
        """Every further column that sorts the samples into levels."""
        groups: dict[str, Grouping] = {}
        taken = id_column.column if id_column else None, label
        for column in self.columns:
            named = column.meaning in ("group", "division")
            if column in taken or column.meaning == "index":
                continue
            if named or not (column.is_fractional or column.distinct == self.size):
                if column.name in groups:
                    raise InputError(f"has two columns named {column.name!r}. Rename one.")
                groups[column.name] = Grouping.of(column.text)
        return groups

    def reading(
        self, id_column: IdColumn | None, label: Column | None, groups: Collection[str]
    ) -> FileReading:
        is_real = id_column is not None and id_column.rows is None
        chosen = {
            "id" if is_real else "row number": [id_column.column] if id_column else [],
            "label": [label] if label else [],
        }
        rest = [c for c in self.columns if not any(c in taken for taken in chosen.values())]
        chosen["groups"] = [column for column in rest if column.name in groups]
        chosen["ignored"] = [column for column in rest if column.name not in groups]
        roles = {role: titles(columns) for role, columns in chosen.items() if columns}
        return FileReading(source=self.source, roles=roles)

    def require_whole_rows(self) -> None:
        """A group may have gaps; an id or a label may not."""
        needed = {"id": [entry.column for entry in self.ids[:1] if entry.certain]}
        needed["label"] = [
            c for c in self.labels if len(self.labels) == 1 and c.meaning != "category"
        ]
        for what, column in ((what, c) for what, columns in needed.items() for c in columns):
            if len(gaps := np.flatnonzero(matches(column.text, "^$"))):
                cells = filter(None, (other.text[gaps[0]].as_py() for other in self.columns))
                line = gaps[0] + 1 if self.lines is None else self.lines[gaps[0]]
                raise InputError(
                    f"row {line} ({examples(cells)}) has no {what}. Fill it in, or remove the row."
                )


def find_roles(
    source: str, sheet: Sheet, columns: Sequence[Column], stated: StatedColumns, *, for_labels: bool
) -> Roles:
    """`for_labels` marks a file that was given as the labels, so one column must hold them."""
    columns = [*columns, *_one_hot_labels(sheet, for_labels)]
    plain = [column for column in columns if not column.is_fractional]
    stated_id, stated_label = _called(plain, stated.id_column), _called(plain, stated.label_column)
    free = [column for column in plain if column not in stated_id]
    by_heading = for_labels or not stated.label_column
    labels = stated_label or (_headed_as_labels(free) if by_heading else [])
    if for_labels and not labels:
        labels = possible_labels(free, len(sheet))
        if not labels:
            raise InputError(
                f"has no column of labels, only {titles(columns)}. Expected each sample's true "
                f"class, as a whole number or a name. Add it, or name it as {LABEL_COLUMN}."
            )
    no_id = (stated.id_column or "").lower() == NO_COLUMN and not stated_id
    ids = [IdColumn(column, True) for column in stated_id]
    if not (ids or no_id):
        ids = _possible_ids([column for column in free if column not in labels], len(sheet))
    return Roles(
        source=source,
        size=len(sheet),
        lines=sheet.lines,
        label_base=sheet.label_base,
        columns=columns,
        ids=ids,
        labels=labels,
        label_is_stated=bool(stated_label),
        id_is_stated=bool(stated_id) or no_id,
    )


def _called(columns: Sequence[Column], name: str | None) -> list[Column]:
    called = [column for column in columns if name and column.is_called(name)]
    if len(called) > 1:
        raise InputError(f"has two columns named {name!r}. Remove or rename one.")
    return called


def _one_hot_labels(sheet: Sheet, for_labels: bool) -> list[Column]:
    return [
        Column.of(key or None, 1, matrix.argmax(axis=1))
        for key, matrix in sheet.matrices.items()
        if (meaning_of(key) in ("label", "truth") or (for_labels and not sheet.columns))
        and ((matrix == 1).sum(axis=1) == 1).all()
        and ((matrix == 0).sum(axis=1) == matrix.shape[1] - 1).all()
    ]


def _headed_as_labels(columns: Sequence[Column]) -> list[Column]:
    """Those with the best claim, and any that say the same as numbers or as names."""
    claims = [[c for c in columns if c.meaning == m] for m in ("truth", "label", "category")]
    best = next(filter(None, claims), [])
    rest = [column for claim in claims for column in claim if column not in best]
    return [*best, *(column for column in rest if says_the_same(column, best[0]))]


def says_the_same(first: Column, second: Column) -> bool:
    return same_partition(Grouping.of(first.text).codes, Grouping.of(second.text).codes)


def possible_labels(columns: Sequence[Column], size: int) -> list[Column]:
    unnamed = [c for c in columns if c.meaning == "unknown" or singular(c.name) == "name"]
    repeating = [column for column in unnamed if column.distinct <= _NEARLY_DISTINCT * size]
    if len(columns) == 1 and columns[0].meaning == "index":
        return list(columns)
    # With as few samples as classes, labels need not repeat. The id then comes first.
    return repeating or [c for c in unnamed if len(columns) == 1 or c is not columns[0]]


def _possible_ids(columns: Sequence[Column], size: int) -> list[IdColumn]:
    def is_id_name(column: Column) -> bool:
        return singular(column.name) in ID_NAMES

    def counts_rows(column: Column) -> bool:
        numbers = column.numbers
        return column.meaning == "index" or (
            numbers is not None and bool((np.diff(numbers) == 1).all())
        )

    def is_certain(column: Column) -> bool:
        if column.meaning in ("id", "index"):
            return True
        return column.meaning == "unknown" and (column.numbers is None or column.place == 1)

    columns = [column for column in columns if column.meaning != "prediction"]
    ids = [column for column in columns if column.distinct == size]
    if not any(is_certain(column) and not counts_rows(column) for column in ids):
        # These are meant as ids, so their repeats must be refused rather than passed over.
        ids += [
            column
            for column in columns
            if is_certain(column)
            and column.meaning != "index"
            and (is_id_name(column) or column.distinct > _NEARLY_DISTINCT * size)
            and column not in ids
        ]
    ids.sort(key=lambda c: (counts_rows(c), not is_certain(c), not is_id_name(c), c.place))
    return [IdColumn(column, is_certain(column)) for column in ids]
