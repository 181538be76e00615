"""Reads a table as cells of text. Which rows are data is for the caller to settle."""

import glob
import gzip
from dataclasses import dataclass
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from streamcut.data import limits
from streamcut.data.errors import InputError, reading

OFFLINE: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}
TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".gz")
NUMBER = r"^[-+−]?(([0-9]+[.,]?[0-9]*|[.,][0-9]+)(e[+-]?[0-9]+)?(\pZ?%)?|nan|inf|infinity)$"
WHOLE_NUMBER = (
    r"^[+-]?([0-9]{1,15}(\.0*)?|[0-9](\.[0-9]*)?[eE]\+0?[0-9])$"  # the last as savetxt writes it
)
# Strict mode would refuse mixed line ends. Hive partitioning would add a column for each folder
# that is named like seed=1.
_READ = """
    from read_csv(?, header = false, all_varchar = true, null_padding = true,
                  comment = '', quote = '"', escape = '"', parallel = false,
                  strict_mode = false, hive_partitioning = false, compression = ?{})
"""


@dataclass(frozen=True)
class Cells:
    """Columns of trimmed text, without empty rows and columns. An empty cell is ''."""

    columns: list[pa.Array]
    lines: NDArray[np.int64]  # each row's place among the rows as read, from 1

    def __len__(self) -> int:
        return len(self.lines)

    def row(self, index: int) -> list[str]:
        return [column[index].as_py() for column in self.columns]

    def rows(self, start: int, stop: int | None = None) -> "Cells":
        return Cells([column[start:stop] for column in self.columns], self.lines[start:stop])

    def filled(self) -> NDArray[np.int64]:
        """The number of cells with content in each row."""
        count = np.zeros(len(self), np.int64)
        for column in self.columns:
            count += pc.not_equal(column, "").to_numpy(zero_copy_only=False)
        return count

    def without_titles(self) -> "Cells":
        """Drop the lines of prose above a table of several columns."""
        filled = self.filled()
        body = self.rows(int(np.argmax(2 * filled > np.median(filled))))
        return Cells([c for c in body.columns if pc.any(pc.not_equal(c, "")).as_py()], body.lines)


def read_cells(path: Path, *, separator: str | None = None) -> Cells:
    """DuckDB finds the separator unless it is given."""
    with reading("a UTF-8 table"), duckdb.connect(config=OFFLINE) as connection:
        packed = path.suffix.lower() == ".gz"
        with gzip.open(path) if packed else path.open("rb") as file:
            size = file.seek(limits.TABLE_BYTES + 1) if packed else path.stat().st_size
        limits.enforce("bytes", size, limits.TABLE_BYTES)
        query = _READ.format(", delim = ?" if separator else "")
        place = glob.escape(str(path.resolve()))
        params = [place, "gzip" if packed else "none", *filter(None, [separator])]
        table = connection.sql(query, params=params).to_arrow_table()
    columns = [pc.utf8_trim_whitespace(c.combine_chunks().fill_null("")) for c in table.columns]
    columns = [column for column in columns if pc.any(pc.not_equal(column, "")).as_py()]
    if not columns:
        raise InputError("is empty. Check that it was saved.")
    kept = np.flatnonzero(Cells(columns, np.arange(len(table))).filled())
    if len(kept) < len(table):
        columns = [column.take(kept) for column in columns]
    return Cells(columns, kept + 1)


def matches(column: pa.Array, pattern: str) -> NDArray[np.bool_]:
    matching = pc.match_substring_regex(column, pattern, ignore_case=True)
    return np.asarray(matching.to_numpy(zero_copy_only=False))
