"""What a file holds, before anything is assumed about it: columns, and matrices of numbers."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from streamcut.data.errors import InputError
from streamcut.data.headings import Meaning, column_name, meaning_of
from streamcut.data.tables import NUMBER, matches

_SNIFFED_ROWS = 200


@dataclass(frozen=True, eq=False)
class Column:
    heading: str | None  # None in a file without headings
    place: int  # from 1
    values: pa.Array  # numbers, or text in which an empty cell is ''

    @classmethod
    def of(cls, heading: str | None, place: int, values: NDArray[Any]) -> "Column":
        if values.dtype.kind in "biuf":
            kind = np.float64 if values.dtype.kind == "f" else np.int64
            return cls(heading, place, pa.array(values.astype(kind), from_pandas=True))
        texts = (v.decode() if isinstance(v, bytes) else v for v in values.tolist())
        return cls(heading, place, pa.array(["" if v is None else str(v).strip() for v in texts]))

    @property
    def name(self) -> str:
        return column_name(self.heading or "") or f"column_{self.place}"

    @property
    def title(self) -> str:
        """As messages and options call it."""
        return (self.heading or "")[:60] or f"column {self.place}"

    @property
    def meaning(self) -> Meaning:
        return "unknown" if self.heading is None else meaning_of(self.heading)

    @cached_property
    def text(self) -> pa.Array:
        return self.values.cast(pa.string()).fill_null("")

    @cached_property
    def distinct(self) -> int:
        return len(pc.unique(self.values))

    @cached_property
    def numbers(self) -> NDArray[np.float32] | None:
        """None for a column of text. A cell that holds no number is NaN."""
        values = self.values
        with suppress(pa.ArrowInvalid):
            values = values.cast(pa.float64(), safe=False)
        if not pa.types.is_floating(values.type):
            head = self.text[:_SNIFFED_ROWS]
            if matches(head, NUMBER).sum() <= (~matches(head, "^$")).sum() / 2:
                return None
            values = pc.if_else(matches(self.text, NUMBER), self.text, None)
            values = pc.replace_substring(pc.replace_substring(values, ",", "."), "−", "-")
            values = pc.replace_substring_regex(values, r"\pZ?%", "").cast(pa.float64())
            values = pc.divide(values, pc.if_else(pc.ends_with(self.text, "%"), 100.0, 1.0))
        with np.errstate(over="ignore"):
            parsed = values.to_numpy(zero_copy_only=False)
            return np.asarray(parsed, dtype=np.float32)

    @cached_property
    def is_fractional(self) -> bool:
        numbers = self.numbers
        return numbers is not None and bool((numbers > np.floor(numbers)).any())

    def is_called(self, wanted: str) -> bool:
        if self.heading is None:
            return wanted.strip() == str(self.place)
        return wanted.strip() == self.heading or column_name(wanted) == self.name


@dataclass(frozen=True, eq=False, kw_only=True)
class Sheet:
    """Every column and matrix has one row for each sample."""

    columns: Sequence[Column] = ()
    matrices: dict[str, NDArray[Any]] = field(default_factory=dict)  # by key; '' for a bare one
    class_names: list[str] | None = None
    label_base: int | None = None  # where the format itself says what labels count from
    is_one_split: bool = False  # whether the study's split has been applied to it
    lines: NDArray[np.int64] | None = None  # each row's place in a text file

    def __post_init__(self) -> None:
        sizes = {column.title: len(column.values) for column in self.columns}
        sizes |= {key or "scores": len(matrix) for key, matrix in self.matrices.items()}
        if len(set(sizes.values())) > 1:
            listed = ", ".join(f"{size:,} of {key}" for key, size in list(sizes.items())[:8])
            raise InputError(f"has {listed}. Save one of each for every sample.")

    def __len__(self) -> int:
        parts = [*(column.values for column in self.columns[:1]), *self.matrices.values()]
        return len(parts[0]) if parts else 0

    def take(self, rows: NDArray[np.int64]) -> "Sheet":
        return replace(
            self,
            columns=[replace(column, values=column.values.take(rows)) for column in self.columns],
            matrices={key: matrix[rows] for key, matrix in self.matrices.items()},
            lines=None if self.lines is None else self.lines[rows],
        )

    def line(self, row: int) -> int:
        return row + 1 if self.lines is None else int(self.lines[row])


def titles(columns: Sequence[Column]) -> str:
    """For a message. A long list is cut in the middle."""
    names = [column.title for column in columns]
    return ", ".join(names if len(names) <= 8 else [*names[:4], "...", *names[-3:]]) or "none"
