"""Scores, labels and groups that a Python caller holds, as the sheets that files would give."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from streamcut.data.errors import InputError, about, reading
from streamcut.data.imports.containers import sheet_of, sheet_of_table
from streamcut.data.imports.reading import require_samples
from streamcut.data.imports.roles import IdColumn, Roles
from streamcut.data.imports.sheets import Column, Sheet
from streamcut.data.samples import Grouping


@dataclass(frozen=True, eq=False, kw_only=True)
class InMemory:
    scores: Mapping[str, Any] = field(default_factory=dict)
    labels: Any = None
    groups: Mapping[str, Any] = field(default_factory=dict)

    @property
    def is_empty(self) -> bool:
        return not (self.scores or self.groups) and self.labels is None


def as_list(given: Any) -> list[Any]:
    """Of one value, several or None."""
    if given is None:
        return []
    return [given] if isinstance(given, str | PathLike | int | float) else list(_plain(given))


def named_groups(groups: Any) -> dict[str, Any]:
    """A bare column, as scikit-learn takes it, is one group."""
    if groups is None:
        return {}
    if isinstance(groups, Mapping | pd.DataFrame):
        return {str(name): values for name, values in groups.items()}
    return {str(getattr(groups, "name", None) or "group"): groups}


def _plain(value: Any) -> Any:
    """Tensors become arrays, wherever they are. torch is never imported for that."""
    if hasattr(value, "detach"):
        tensor = value.detach().cpu()
        return (tensor.float() if tensor.is_floating_point() else tensor).numpy()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return list(value) if len(value) and np.isscalar(value[0]) else [*map(_plain, value)]
    if isinstance(value, np.ma.MaskedArray) and value.mask.any():
        raise InputError("has masked values. Fill them in, or leave those samples out.")
    is_array = hasattr(value, "__array__") and not isinstance(value, np.generic)
    return np.asarray(value) if is_array else value


def _table(frame: pd.DataFrame) -> Sheet:
    """Its index counts as a column, as it would in a CSV file."""
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    columns = [*map(pd.Series, levels), *(frame.iloc[:, n] for n in range(frame.shape[1]))]
    headings = ["" if name is None else str(name) for name in (*frame.index.names, *frame.columns)]
    return sheet_of_table(pa.table([_arrow(column) for column in columns], names=headings))


def _arrow(column: "pd.Series[Any]") -> pa.Array:
    if column.dtype == object and len(column):
        cells = _plain(column.tolist())
        return pa.array(cells if np.ndim(cells[0]) else column.astype("string"), from_pandas=True)
    values = pa.array(column, from_pandas=True)
    return values.dictionary_decode() if pa.types.is_dictionary(values.type) else values


def sheet_from(source: str, given: Any, heading: str) -> Sheet:
    """`heading` is for a series, whose own name says nothing of its role here."""
    with about(source), reading("an array, a data frame or a dict of rows"):
        if isinstance(given, pd.Series):
            sheet = _table(given.to_frame(heading))
        elif isinstance(given, pd.DataFrame):
            sheet = _table(given)
        elif hasattr(given, "columns") and hasattr(given, "__arrow_c_stream__"):
            sheet = sheet_of_table(pa.table(given))
        else:
            sheet = sheet_of(_plain(given))
        return require_samples(sheet)


def with_groups(
    host: Roles, host_given: Any, groups: Mapping[str, Any]
) -> tuple[Roles, list[Roles]]:
    """Groups follow the rows of `host`. One with ids of its own is matched as a further file is."""
    positional, keyed = {}, []
    for name, given in groups.items():
        with about(source := f"groups[{name!r}]"), reading("a group"):
            keys = _keys(given, host_given)
            values = np.asarray(_plain([*given.values()] if isinstance(given, Mapping) else given))
            if values.ndim != 1 or (keys is None and len(values) != host.size):
                raise InputError(
                    f"has shape {values.shape}. Give one value for each of {host.size:,} samples."
                )
            grouping = Grouping.of(_arrow(pd.Series(values)))
        if keys is None:
            positional[name] = grouping
        else:
            ids = [IdColumn(Column.of("id", 1, np.array(keys, dtype=object)), True)]
            keyed.append(
                Roles(source=source, size=len(keys), ids=ids, given_groups={name: grouping})
            )
    return replace(host, given_groups=positional), keyed


def _keys(given: Any, host_given: Any) -> list[Any] | None:
    if isinstance(given, Mapping):
        return list(given)
    if not isinstance(given, pd.Series):
        return None
    if isinstance(host_given, pd.Series | pd.DataFrame) and given.index.equals(host_given.index):
        return None
    # Beside plain arrays, a numbered index is only what is left of the table that it came from.
    is_plain = not isinstance(host_given, Mapping | pd.Series | pd.DataFrame)
    return None if is_plain and pd.api.types.is_integer_dtype(given.index) else [*given.index]
