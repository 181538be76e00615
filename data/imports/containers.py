"""From arrays, dicts and lists, as pickles and NumPy archives hold them, to a sheet."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from streamcut.data import limits
from streamcut.data.errors import InputError, examples, unknown
from streamcut.data.headings import SCORE_WORDS, column_name, meaning_of, singular
from streamcut.data.imports.sheets import Column, Sheet
from streamcut.data.setting_names import SPLIT

_CLASS_NAME_KEYS = (
    "classes",
    "classes_",
    "class_names",
    "classnames",
    "label_names",
    "target_names",
)
_PREDICTION_KEYS = "pred_label", "pred_labels"
# What MMAction2 and pyskl save along, and says nothing of a sample's label or group.
_TOOLKIT_KEYS = {
    *_PREDICTION_KEYS,
    *("num_classes", "img_shape", "original_shape", "total_frames"),
    *("keypoint", "keypoint_score"),
}
_MOST_FIELDS = 64  # more keys than this are sample ids


def sheet_of(content: Any, samples: int | None = None, split: str | None = None) -> Sheet:
    """`samples` and `split` choose among the splits of a pyskl annotation file."""
    if isinstance(content, np.ndarray) and content.dtype.hasobject:
        content = content.tolist()
    content = unbatched(content, samples)
    if isinstance(content, Mapping):
        if "annotations" in content and "split" in content:
            return replace(_from_records(_pyskl_split(content, samples, split)), is_one_split=True)
        return _from_mapping(content)
    if isinstance(content, np.ndarray):
        return _from_fields({None: content}) if content.ndim else Sheet()
    if not isinstance(content, list | tuple) or not content:
        return Sheet()
    if isinstance(content[0], Mapping):
        return _from_records(content)
    if isinstance(content[0], tuple) and len({np.ndim(part) for part in content[0]}) > 1:
        return _from_fields(dict(enumerate(map(list, zip(*content, strict=True)))))
    if _are_fields(content):
        return _from_fields(dict(enumerate(content)))
    return _from_fields({None: content})


def unbatched(content: Any, samples: int | None) -> Any:
    """Batches of single values, known by their total length, as one array."""
    is_batched = isinstance(content, list | tuple) and 0 < len(content) < (samples or 0)
    if is_batched and _is_list(content[0]) and not isinstance(content[0], tuple):
        batches = [np.atleast_1d(batch) for batch in content]
        if all(batch.size == len(batch) for batch in batches) and sum(map(len, batches)) == samples:
            return np.concatenate([batch.ravel() for batch in batches])
    return content


def sheet_of_table(table: pa.Table) -> Sheet:
    """A Parquet file's or a data frame's columns. A column of lists is a matrix."""
    columns, matrices, table = [], {}, table.flatten()
    for place, heading in enumerate(table.column_names, start=1):
        values = table.column(place - 1).combine_chunks()
        if hasattr(values.type, "value_field"):
            if len(pc.unique(pc.list_value_length(values))) > 1:
                raise InputError(f"has lists of different lengths in {heading}. Save it again.")
            flat = values.flatten().to_numpy(zero_copy_only=False)
            matrices[heading] = flat.reshape(len(table), -1)
        elif pa.types.is_floating(values.type) or pa.types.is_integer(values.type):
            columns.append(Column(heading, place, values))
        elif not pa.types.is_nested(values.type):
            text = pc.utf8_trim_whitespace(values.cast(pa.string()).fill_null(""))
            columns.append(Column(heading, place, text))
    return Sheet(columns=columns, matrices=matrices)


def annotation_id(record: Mapping[str, Any]) -> str:
    return str(record["filename" if "filename" in record else "frame_dir"])


def _pyskl_split(content: Mapping[str, Any], samples: int | None, split: str | None) -> list[Any]:
    """The records in the file's own order, which is not that of the split's list."""
    splits = content["split"]
    if split is not None and split not in splits:
        raise InputError(unknown("split", split, splits))
    fitting = [split] if split else [name for name in splits if len(splits[name]) == samples]
    if len(fitting) != 1:
        raise InputError(
            f"has {len(fitting)} splits of {samples} samples. Name one of {', '.join(splits)} "
            f"as {SPLIT}."
        )
    wanted = set(splits[fitting[0]])
    return [record for record in content["annotations"] if annotation_id(record) in wanted]


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)


def _are_fields(parts: Sequence[Any]) -> bool:
    """A pair such as (ids, labels) or (scores, labels), as against a few rows or batches."""
    if len(parts) > 4 or not all(_is_list(part) and len(part) for part in parts):
        return False
    if len({len(part) for part in parts}) > 1:
        return False
    firsts = [np.asarray(part[0]) for part in parts]
    return len({(first.ndim, first.dtype.kind) for first in firsts}) > 1 or (
        len(parts) == 2 and firsts[0].ndim == 0 and firsts[0].dtype.kind != "f"
    )


def _names_a_field(key: object) -> bool:
    name = singular(column_name(str(key)))
    if re.search(r"[0-9]", name):
        return name == "arr_0"
    return meaning_of(name) not in ("unknown", "index") or bool(SCORE_WORDS & {*name.split("_")})


def _from_mapping(content: Mapping[Any, Any]) -> Sheet:
    values = list(content.values())
    if not values:
        return Sheet()
    if len(values) == 1 and isinstance(values[0], Mapping):  # under a name, as in {"scores": {...}}
        return sheet_of(values[0])
    lists = [value for value in values[:_MOST_FIELDS] if _is_list(value)]
    has_matrix = any(len(value) > 1 and _is_list(value[0]) for value in lists)
    if lists and len(values) <= _MOST_FIELDS and (has_matrix or any(map(_names_a_field, content))):
        return _from_fields(_flattened(content))
    keys = np.array(list(content), dtype=object)
    if isinstance(values[0], Mapping):
        sheet = _from_records(values)
    else:
        sheet = _from_fields({None: values}, in_batches=False)
    return replace(sheet, columns=[Column.of("id", 0, keys), *sheet.columns])


def _flattened(record: Mapping[Any, Any], prefix: str = "") -> dict[str, Any]:
    """`{"meta": {"subject": 3}}` has the field meta.subject."""
    fields = {}
    for key, value in record.items():
        if isinstance(value, Mapping) and "item" in value:  # MMAction2's earlier releases
            fields[f"{prefix}{key}"] = value["item"]
        elif isinstance(value, Mapping) and meaning_of(str(key)) != "group":
            fields |= _flattened(value, f"{prefix}{key}.")
        else:
            fields[f"{prefix}{key}"] = value
    return fields


def _from_records(records: Sequence[Mapping[str, Any]]) -> Sheet:
    records = [_flattened(record) for record in records]
    keys, base = [key for key in records[0] if key not in _TOOLKIT_KEYS], None
    if not any(_is_list(first := records[0][key]) and len(first) > 1 for key in keys):
        keys += [key for key in records[0] if key in _PREDICTION_KEYS]  # there are no scores
    if set(keys) == {"file_name", "length", "label"}:  # Northwestern-UCLA
        keys, base = ["file_name", "label"], 1
    if "frame_dir" in keys and "filename" in keys:  # pyskl goes by the latter
        keys.remove("frame_dir")
    if odd := [row for row, record in enumerate(records) if not set(keys) <= record.keys()]:
        raise InputError(f"its entry {odd[0]} lacks one of {examples(keys)}. Save them for all.")
    fields = {key: [record[key] for record in records] for key in keys}
    return replace(_from_fields(fields), label_base=base)


def _stacked(values: Any, *, in_batches: bool) -> NDArray[Any]:
    """One array from a list of rows or of batches, without axes of length 1."""
    if isinstance(values, np.ndarray) and values.dtype.hasobject:
        values = values.tolist()
    if not isinstance(values, np.ndarray):
        if not (values and _is_list(values[0])):
            return np.array(values, dtype=None if values and np.isscalar(values[0]) else object)
        limits.enforce("scores in one stream", len(values) * np.size(values[0]), limits.SCORES)
        if (
            in_batches
            and np.ndim(values[0]) > 0
            and np.shape(values[-1]) == np.shape(values[0])[1:]
        ):
            values = [*values[:-1], np.asarray(values[-1])[None]]  # a batch of one, squeezed
        shapes = {np.shape(part) for part in values}
        if in_batches and len({shape[1:] for shape in shapes}) == 1 and np.ndim(values[0]) > 1:
            values = np.concatenate(values)
        elif len(shapes) == 1:
            values = np.array(values)
        elif in_batches and len(shapes) <= 2 and len(values[-1]) < len(values[0]):
            values = np.concatenate(values)  # batches of single values, the last one shorter
        else:
            raise InputError(f"has rows of different shapes: {examples(sorted(shapes))}.")
    array: NDArray[Any] = np.asarray(values)
    return array.reshape(len(array), *(size for size in array.shape[1:] if size != 1))


def _from_fields(fields: Mapping[Any, Any], *, in_batches: bool = True) -> Sheet:
    """Keys that are not text are no headings."""
    arrays = {
        key: _stacked(value, in_batches=in_batches)
        for key, value in fields.items()
        if _is_list(value) and len(value) and not isinstance(value[0], Mapping)
    }
    if len(arrays) > 1:  # settings and other asides may be saved along
        arrays = {key: array for key, array in arrays.items() if array.ndim < 3} or arrays
    if deep := [array for array in arrays.values() if array.ndim > 2]:
        raise InputError(
            f"holds values of shape {deep[0].shape}. Save one row for each sample, with one number "
            "for each class. Average several views or clips of a sample first."
        )
    rows = [len(array) for array in arrays.values() if array.ndim == 2 and array.dtype.kind == "f"]
    size = max(rows or map(len, arrays.values()), default=0)
    # Labels and ids that were saved in batches of one size look like a matrix.
    arrays = {key: a.ravel() if a.size == size else a for key, a in arrays.items()}
    matrices = {
        key if isinstance(key, str) else "": array
        for key, array in arrays.items()
        if array.ndim == 2 and len(array) == size and array.dtype.kind in "biuf"
    }
    columns, class_names = [], None
    for place, (key, array) in enumerate(arrays.items(), start=1):
        heading = _heading(key)
        if array.ndim == 2:
            continue
        if len(array) != size and str(key).lower() in _CLASS_NAME_KEYS:
            class_names = Column.of(None, 0, array).text.to_pylist()
        elif len(array) == size or meaning_of(heading or "x") != "unknown":
            columns.append(Column.of(heading, place, array))
    taken = {column.heading for column in columns}
    for key, value in fields.items():
        is_many = isinstance(value, Mapping) or (_is_list(value) and len(value) > 1)
        if is_many and meaning_of(str(key)) == "group" and _heading(key) not in taken:
            raise InputError(
                f"has {key} in a form that cannot be matched to its rows. Save it as a plain list, "
                "with one value for each sample."
            )
    return Sheet(columns=columns, matrices=matrices, class_names=class_names)


def _heading(key: object) -> str | None:
    if not isinstance(key, str):
        return None
    return singular(key) if meaning_of(key) in ("group", "division") else key
