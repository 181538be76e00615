"""Reads the table of labels and groups that goes with your own clips."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from streamcut.data import limits
from streamcut.data.errors import InputError, about
from streamcut.data.headings import class_key
from streamcut.data.imports.class_names import numbered_classes
from streamcut.data.imports.label_sources import Classes, settle_labels
from streamcut.data.imports.labels import label_texts, whole_number
from streamcut.data.imports.matching import require_distinct, rows_for
from streamcut.data.imports.reading import read_sheet
from streamcut.data.imports.roles import FileReading, IdColumn, Roles, find_roles
from streamcut.data.imports.sheets import titles
from streamcut.data.samples import Samples, natural_key
from streamcut.data.setting_names import ID_COLUMN
from streamcut.data.study_file.columns import StatedColumns
from streamcut.data.systems import Integers


@dataclass(frozen=True, eq=False, kw_only=True)
class ClipTable:
    samples: Samples  # in the clips' order
    class_names: tuple[str, ...]
    reading: FileReading


def read_clip_table(
    path: Path,
    clips: list[str] | int,
    clips_source: Path,
    *,
    stated: StatedColumns,
    class_names: tuple[str, ...] | None,
    label_base: int | None,
) -> ClipTable:
    """`clips` are their ids, or their number where one array stacks them in the table's order."""
    sheet = read_sheet(path, clips if isinstance(clips, int) else len(clips))
    with about(path):
        file = find_roles(str(path), sheet, sheet.columns, stated, for_labels=True)
        file.require_whole_rows()
        for key, used in (("id_column", file.id_is_stated), ("label_column", file.label_is_stated)):
            if getattr(stated, key) and not used:
                raise InputError(
                    f"has no {key.replace('_', ' ')} {getattr(stated, key)!r}, only "
                    f"{titles(file.columns)}. Correct it."
                )
        if isinstance(clips, int):
            id_column, rows = _ids_of_stacked(file, clips), np.arange(clips)
            ids = id_column.ids if id_column else [str(row) for row in range(clips)]
        elif matched := rows_for(clips, file.ids, clips_source):
            ids, (id_column, rows, _, _) = clips, matched
        else:
            raise _unmatched(file, len(clips))
    names = class_names or _names_among_labels(file)
    claim = settle_labels(
        file, Classes(count=len(names) if names else None, names=names), label_base
    )
    with about(path):
        limits.enforce("classes", int(claim.labels.max()) + 1, limits.CLASSES)
        groups = file.groups(id_column, claim.column)
    return ClipTable(
        samples=Samples(ids, claim.labels[rows], {n: g.take(rows) for n, g in groups.items()}),
        class_names=names or tuple(numbered_classes(int(claim.labels.max()) + 1)),
        reading=file.reading(id_column, claim.column, groups),
    )


def _unmatched(file: Roles, count: int) -> InputError:
    return InputError(
        f"has {file.size} rows that cannot be matched to {count} clips. Give it one row for each "
        "clip, with the file's stem in a column named id."
    )


def _ids_of_stacked(file: Roles, count: int) -> IdColumn | None:
    if file.size != count:
        raise _unmatched(file, count)
    id_column = next((entry for entry in file.ids if entry.certain), None)
    if id_column is None:
        return None
    require_distinct(id_column.ids, id_column.column.title)
    rows: Integers | None = id_column.rows
    if rows is None or file.id_is_stated:
        return id_column
    if (rows == np.arange(count)).all():
        return None
    if id_column.column.meaning != "id":
        raise InputError(
            f"has row numbers out of order in {id_column.column.title}, so the stacked clips may "
            "be in the table's order or in that of the numbers. Sort the table as the clips are, "
            f"then name that column as {ID_COLUMN}."
        )
    return id_column


def _names_among_labels(file: Roles) -> tuple[str, ...] | None:
    """Labels that are all words name the classes themselves, in natural order."""
    texts = sorted(label_texts(file.labels[0])[0], key=natural_key)
    if any(whole_number(text) is not None for text in texts):
        return None
    return tuple({class_key(text): text for text in texts if text}.values())
