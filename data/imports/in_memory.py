"""Scores, labels and groups that a Python caller holds, as the sheets that files would give."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from streamcut.data.errors import InputError, about, reading
from streamcut.data.imports.containers import sheet_of, sheet_of_table
from streamcut.data.imports.reading import require_samples
from streamcut.data.imports.sheets import Sheet


class Seeds:
    """One stream's scores from several trainings, all on the same samples.

    Parameters
    ----------
    runs : list of scores
        For each seed, anything that `compare` takes as a stream's scores.

    Examples
    --------
    >>> import numpy as np, streamcut
    >>> rng = np.random.default_rng(0)
    >>> labels = rng.integers(0, 5, 2000)
    >>> joint, bone = 6 * np.eye(5)[labels] + rng.normal(size=(2, 3, 2000, 5))
    >>> scores = {"joint": streamcut.Seeds(joint), "bone": streamcut.Seeds(bone)}
    >>> streamcut.compare(scores, labels, drop="bone").study.seeds
    [1, 2, 3]
    """

    def __init__(self, runs: Iterable[Any]) -> None:
        is_one_run = isinstance(runs, str | PathLike | Mapping | pd.DataFrame)
        if is_one_run or getattr(runs, "ndim", 3) != 3:
            raise InputError("Seeds takes a list with each seed's scores, as in Seeds([a, b]).")
        self.runs = tuple(runs)


@dataclass(frozen=True, eq=False, kw_only=True)
class InMemory:
    scores: Mapping[str, Any] = field(default_factory=dict)
    labels: Any = None
    groups: Mapping[str, Any] = field(default_factory=dict)
    validation: "InMemory | None" = None

    @property
    def is_empty(self) -> bool:
        holds_more = self.validation is not None and not self.validation.is_empty
        return not (self.scores or self.groups or holds_more) and self.labels is None


def require_batches(source: str, given: Any, samples: int) -> None:
    """A list of arrays is one run in batches, so each of them cannot have all the samples."""
    is_several = isinstance(given, list | tuple) and 1 < len(given) != samples
    if is_several and all(getattr(part, "ndim", 0) and len(part) == samples for part in given):
        raise InputError(
            f"{source}: a list of arrays is read as batches, but each has all {samples:,} samples. "
            "If they are seeds, give streamcut.Seeds([...])."
        )


def as_list(given: Any) -> list[Any]:
    """Of one value, several or None."""
    if given is None:
        return []
    return [given] if isinstance(given, str | PathLike | int | float) else list(plain(given))


def by_stream(weights: Any) -> Any:
    """A dict or a series goes by its keys, and anything else by position."""
    is_keyed = isinstance(weights, pd.Series) and not pd.api.types.is_integer_dtype(weights.index)
    if is_keyed or isinstance(weights, Mapping):
        return dict(weights.items())
    return None if weights is None else as_list(weights)


def in_class_order(names: Any) -> list[str]:
    """Of a list, or of a dict or series between class numbers and names, in either direction."""
    if isinstance(names, Set):
        raise InputError("class_names is a set, which has no order. Give a list in class order.")
    if not isinstance(names, Mapping | pd.Series):
        return [str(name) for name in as_list(names)]
    for by_number in (dict(names.items()), {number: name for name, number in names.items()}):
        if set(by_number) == set(range(len(names))):
            return [str(by_number[number]) for number in range(len(names))]
    raise InputError("class_names must number its classes from 0, without a gap. Or give a list.")


def named_groups(groups: Any) -> dict[str, Any]:
    """A bare column, as scikit-learn takes it, is one group."""
    if groups is None:
        return {}
    if isinstance(groups, Mapping | pd.DataFrame):
        return {str(name): values for name, values in groups.items()}
    return {str(getattr(groups, "name", None) or "group"): groups}


def plain(value: Any) -> Any:
    """Tensors become arrays, wherever they are. torch is never imported for that."""
    if hasattr(value, "detach"):
        tensor = value.detach().cpu()
        return (tensor.float() if tensor.is_floating_point() else tensor).numpy()
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return list(value) if len(value) and np.isscalar(value[0]) else [*map(plain, value)]
    if isinstance(value, np.ma.MaskedArray) and value.mask.any():
        raise InputError("has masked values. Fill them in, or leave those samples out.")
    is_array = hasattr(value, "__array__") and not isinstance(value, np.generic)
    return np.asarray(value) if is_array else value


def index_ids(index: "pd.Index[Any]") -> NDArray[Any]:
    if pd.api.types.is_integer_dtype(index):
        return np.asarray(index)
    labels = (" ".join(map(str, key)) if isinstance(key, tuple) else str(key) for key in index)
    return np.array(list(labels), dtype=object)


def _table(frame: pd.DataFrame) -> Sheet:
    """Its index counts as a column, as it would in a CSV file."""
    index = frame.index
    columns, names = [pd.Series(index_ids(index))], [index.name, *frame.columns]
    if index.nlevels > 1:  # together its levels are the id, and each may be a group
        columns += [pd.Series(index.get_level_values(level)) for level in range(index.nlevels)]
        names = ["id", *index.names, *frame.columns]
    columns += [frame.iloc[:, place] for place in range(frame.shape[1])]
    headings = ["" if name is None else str(name) for name in names]
    return sheet_of_table(pa.table([arrow_column(column) for column in columns], names=headings))


def arrow_column(column: "pd.Series[Any]") -> pa.Array:
    if column.dtype == object and len(column):
        cells = plain(column.tolist())
        return pa.array(cells if np.ndim(cells[0]) else column.astype("string"), from_pandas=True)
    values = pa.array(column, from_pandas=True)
    return values.dictionary_decode() if pa.types.is_dictionary(values.type) else values


def sheet_from(source: str, given: Any, heading: str, samples: int | None = None) -> Sheet:
    """`heading` is for a series, whose own name says nothing of its role here."""
    with about(source), reading("an array, a data frame or a dict of rows"):
        if isinstance(given, pd.Series):
            sheet = _table(given.to_frame(heading))
        elif isinstance(given, pd.DataFrame):
            sheet = _table(given)
        elif hasattr(given, "columns") and hasattr(given, "__arrow_c_stream__"):
            sheet = sheet_of_table(pa.table(given))
        else:
            sheet = sheet_of(plain(given), samples)
        return require_samples(sheet)
