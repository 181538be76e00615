"""Groups that a Python caller gives beside the scores, and the samples that they belong to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from streamcut.data.errors import InputError, about, reading
from streamcut.data.imports.containers import unbatched
from streamcut.data.imports.in_memory import arrow_column, index_ids, plain
from streamcut.data.imports.matching import Matching
from streamcut.data.imports.roles import IdColumn, Roles
from streamcut.data.imports.sheets import Column
from streamcut.data.samples import Grouping, same_partition
from streamcut.data.systems import Integers

_AS_ARRAY = "Give it as a plain array in the order of the labels, or as a dict from id to level."


@dataclass(frozen=True, eq=False, kw_only=True)
class GivenGroup:
    name: str
    grouping: Grouping
    keyed: Roles | None = None  # where it has ids, by which it is matched as a file is
    has_numbered_index: bool = False  # which may be only what is left of an earlier table

    def in_sample_order(
        self, matching: Matching, rows: Mapping[Roles, Integers], leaders: Sequence[Roles]
    ) -> Grouping:
        """`leaders` are the files whose order a plain array may be in."""
        with about(f"groups[{self.name!r}]"):
            orders = [rows[file] for file in leaders]
            if self.keyed and matching.is_keyed(self.keyed):
                is_sure = matching.files[self.keyed].by_id or not self.has_numbered_index
                orders = [rows[self.keyed], *([] if is_sure else orders)]
            elif self.keyed and not self.has_numbered_index:
                raise InputError(f"has ids that the scores and labels lack. {_AS_ARRAY}")
            first, *others = (self.grouping.take(order) for order in orders)
            if not all(same_partition(first.codes, other.codes) for other in others):
                raise InputError(
                    "could belong to the samples in two ways, since the inputs' rows or indexes "
                    f"are in different orders. {_AS_ARRAY}"
                )
            return first


def given_group(name: str, given: Any, labels: Any, samples: int) -> GivenGroup:
    with about(source := f"groups[{name!r}]"), reading("a group"):
        values = plain([*given.values()] if isinstance(given, Mapping) else given)
        values = np.asarray(unbatched(values, samples))
        if values.shape != (samples,):
            raise InputError(
                f"has shape {values.shape}. Give one value for each of {samples:,} samples."
            )
        grouping = Grouping.of(arrow_column(pd.Series(values)))
    index = given.index if isinstance(given, pd.Series) else None
    if isinstance(given, Mapping):
        keys = index_ids(pd.Index(list(given), tupleize_cols=False))
    elif index is None or (
        isinstance(labels, pd.Series | pd.DataFrame) and index.equals(labels.index)
    ):
        return GivenGroup(name=name, grouping=grouping)
    else:
        keys = index_ids(index)
    return GivenGroup(
        name=name,
        grouping=grouping,
        keyed=Roles(source=source, size=samples, ids=[IdColumn(Column.of("id", 1, keys), True)]),
        has_numbered_index=index is not None and pd.api.types.is_integer_dtype(index),
    )
