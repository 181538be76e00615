"""Reads a file of labels, with the ids and groups beside them."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from data import limits, pickles, tables
from data.arrays import read_npy
from data.errors import InputError, about, examples, reading, unknown
from data.ids import clean_ids, row_numbers
from data.samples import Grouping
from data.systems import Integers
from data.tables import ID_NAMES, LABEL_NAMES, WHOLE_NUMBER, Cells, column_name, matches

Labels = NDArray[Any]  # as saved: numbers, or text
SUFFIXES = (*pickles.SUFFIXES, ".npy", ".parquet", *tables.TEXT_SUFFIXES)
_USE_HEADER = "Give it a header row that names the columns id and label."


@dataclass(frozen=True, eq=False)
class LabelFile:
    labels: Labels
    ids: list[str] | None = None
    groups: dict[str, Grouping] = field(default_factory=dict)
    base: int | None = None  # where the format itself says what labels count from


def read_label_file(
    path: Path, *, count: int, ids: Collection[str] = (), split: str | None = None
) -> LabelFile:
    """`count` and `ids` are those of the samples, and settle which rows of a table are data."""
    with about(path), reading("labels"):
        suffix = path.suffix.lower()
        if suffix in pickles.SUFFIXES:
            file = _from_pickle(pickles.read_pickle(path), count, split)
        elif suffix == ".npy":
            file = LabelFile(read_npy(path))
        elif suffix == ".parquet":
            table = pq.read_table(path)
            columns = [c.combine_chunks().cast(pa.string()).fill_null("") for c in table.columns]
            file = _from_columns(table.column_names, Cells(columns, np.arange(len(table)) + 1), ids)
        elif suffix in tables.TEXT_SUFFIXES:
            file = _from_cells(tables.read_cells(path).without_titles(), count, ids)
        else:
            raise InputError(f"is not a known kind of label file. Use {', '.join(SUFFIXES)}.")
        labels = file.labels
        if labels.ndim == 2 and labels.shape[1] == 1:
            labels = labels[:, 0]
        elif labels.ndim == 2 and ((labels == 1).sum(1) == 1).all() and (labels.sum(1) == 1).all():
            labels = labels.argmax(axis=1)
        if labels.ndim != 1 or (file.ids is not None and len(file.ids) != len(labels)):
            raise InputError(
                "needs exactly one label for each sample. Check that it is the labels."
            )
        limits.enforce("samples", len(labels), limits.SAMPLES)
        names = None if file.ids is None else clean_ids(file.ids)
        if names and not (ids and names[0] in ids) and (rows := _rows_of(names)) is not None:
            order = np.argsort(rows)
            groups = {name: grouping.take(order) for name, grouping in file.groups.items()}
            return LabelFile(labels[order], None, groups, file.base)
        return LabelFile(labels, names, file.groups, file.base)


def _rows_of(ids: list[str]) -> Integers | None:
    """Row numbers may count from 0 or, as in a spreadsheet, from 1."""
    rows = row_numbers(ids)
    if rows is None and (shifted := row_numbers([*ids, "0"])) is not None:
        return shifted[:-1]
    return rows


def annotations_in(content: Mapping[str, Any], names: Collection[str]) -> list[Mapping[str, Any]]:
    """The records of a pyskl file in its own order, which is not that of the split's list."""
    wanted = set(names)
    return [record for record in content["annotations"] if annotation_id(record) in wanted]


def annotation_id(record: Mapping[str, Any]) -> str:
    return str(record["filename" if "filename" in record else "frame_dir"])


def _from_pickle(content: Any, count: int, split: str | None) -> LabelFile:
    if isinstance(content, Mapping) and "annotations" in content:
        splits = content["split"]
        if split is not None and split not in splits:
            raise InputError(unknown("split", split, splits))
        fitting = [split] if split else [s for s in splits if len(splits[s]) == count]
        if len(fitting) != 1:
            raise InputError(
                f"has {len(fitting)} splits of {count} samples. Name one of {', '.join(splits)} "
                "as split under [samples]."
            )
        content = annotations_in(content, splits[fitting[0]])
    if isinstance(content, Mapping):
        return LabelFile(np.array(list(content.values())), list(content))
    if len(content) == 2 and np.ndim(content[0]) == 1:
        return LabelFile(np.array(content[1]), list(content[0]))
    if len(content) and isinstance(content[0], Mapping):
        labels = np.array([record["label"] for record in content])
        if "file_name" in content[0]:  # Northwestern-UCLA
            return LabelFile(labels, [record["file_name"] for record in content], base=1)
        return LabelFile(labels, [annotation_id(record) for record in content])
    return LabelFile(np.array(content))


def _from_cells(cells: Cells, count: int, ids: Collection[str]) -> LabelFile:
    if len(cells.columns) == 1:
        lines = [line.split() for line in cells.columns[0].to_pylist()]
        if {len(words) for words in lines} == {2} and lines[-1][1].isdecimal():
            cells = Cells([pa.array(column) for column in zip(*lines, strict=True)], cells.lines)
    if len(cells.columns) == 1:
        numeric = matches(cells.columns[0], WHOLE_NUMBER)
        extra = len(cells) - count
        named = extra == 1 and column_name(cells.row(0)[0]) in LABEL_NAMES
        if extra > 0 and (named or (numeric[extra:].all() and not numeric[:extra].any())):
            cells = cells.rows(extra)
        return LabelFile(np.array(cells.columns[0].to_pylist()))
    first = cells.row(0)
    is_data = any(name in ids for name in clean_ids(first))
    if not ids:
        is_data = any(re.match(WHOLE_NUMBER, cell) for cell in first)
        is_data |= len(cells) == count and not set(map(column_name, first)) & set(LABEL_NAMES)
    if is_data or (ids and any(re.match(WHOLE_NUMBER, cell) for cell in first)):
        return _from_columns(None, cells, ids)
    return _from_columns(first, cells.rows(1), ids)


def _from_columns(headings: Sequence[str] | None, body: Cells, ids: Collection[str]) -> LabelFile:
    if not len(body):
        raise InputError("has no rows of labels. Check that it was saved whole.")
    width = len(body.columns)
    names = (
        [column_name(h) for h in headings]
        if headings
        else [f"column_{i + 1}" for i in range(width)]
    )
    label = tables.find_column(names, LABEL_NAMES)
    others = [i for i in range(width) if i != label]
    sniffed = {i: clean_ids(body.columns[i][:200].to_pylist()) for i in others}
    known = {i: len({name for name in cells if name in ids}) for i, cells in sniffed.items()}
    identifier = tables.find_column(names, ID_NAMES)
    if others and known[best := max(others, key=known.__getitem__)] > known.get(identifier or 0, 0):
        identifier = best
    elif identifier is None and label != 0:
        distinct = len(set(body.columns[0].to_pylist())) == len(body)
        identifier = 0 if distinct or label is None else None
    if label is None:
        free = [i for i in range(width) if i != identifier]
        numeric = [i for i in free if matches(body.columns[i], WHOLE_NUMBER).mean() > 0.5]
        if len(numeric or free) != 1:
            raise InputError(f"has several columns that could be the label. {_USE_HEADER}")
        label = (numeric or free)[0]
    # A group column may have gaps; an id or a label may not.
    for index, what in ((identifier, "id"), (label, "label")):
        if index is not None and len(gaps := np.flatnonzero(matches(body.columns[index], "^$"))):
            raise InputError(
                f"row {body.lines[gaps[0]]} ({examples(filter(None, body.row(gaps[0])))}) has no "
                f"{what}. Fill it in, or remove the row."
            )
    groups = {
        names[i]: Grouping.of(column)
        for i, column in enumerate(body.columns)
        if i not in (identifier, label) and names[i]
    }
    names_of_rows = None if identifier is None else body.columns[identifier].to_pylist()
    return LabelFile(np.array(body.columns[label].to_pylist()), names_of_rows, groups)


def label_numbers(labels: Labels, class_names: Sequence[str] | None) -> tuple[Integers, bool]:
    """The labels as numbers, and whether they were given as class names."""
    distinct, inverse = np.unique(labels, return_inverse=True)
    texts = [str(value).strip() for value in distinct.tolist()]
    words = [t for t in texts if not (re.match(WHOLE_NUMBER, t) and float(t).is_integer())]
    if not words:
        return np.array([int(float(text)) for text in texts])[inverse], False
    position = {name.casefold(): index for index, name in enumerate(class_names or ())}
    if strays := [text for text in texts if text.casefold() not in position]:
        raise InputError(
            f"has labels that are neither whole numbers nor class names: "
            f"{examples([t for t in strays if t in words] or strays)}. Correct them, or list the "
            "names in class order as class_names under [samples]."
        )
    return np.array([position[text.casefold()] for text in texts])[inverse], True
