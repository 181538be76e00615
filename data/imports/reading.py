"""Reads a file of scores or labels into a sheet. What its columns are is settled later."""

from pathlib import Path

import pyarrow.parquet as pq

from streamcut.data import limits, pickles
from streamcut.data.arrays import read_npy, read_npz
from streamcut.data.errors import InputError, about, reading
from streamcut.data.imports.containers import sheet_of, sheet_of_table
from streamcut.data.imports.sheets import Sheet
from streamcut.data.imports.text_tables import read_text_sheet
from streamcut.data.tables import TEXT_SUFFIXES

SUFFIXES = (*pickles.SUFFIXES, *pickles.TORCH_SUFFIXES, ".npz", ".npy", ".parquet", *TEXT_SUFFIXES)


def read_sheet(path: Path, samples: int | None = None, split: str | None = None) -> Sheet:
    """`samples` is their number, where other files tell it. `split` is one of a pyskl file's."""
    with about(path), reading("scores or labels"):
        suffix = path.suffix.lower()
        path.stat()
        if suffix in TEXT_SUFFIXES:
            sheet = read_text_sheet(path, samples)
        elif suffix == ".parquet":
            with pq.ParquetFile(path) as file:
                limits.enforce("samples", file.metadata.num_rows, limits.SAMPLES)
                cells = file.metadata.num_rows * file.metadata.num_columns
                limits.enforce("scores in one stream", cells, limits.SCORES)
                sheet = sheet_of_table(file.read())
        elif suffix in pickles.SUFFIXES:
            sheet = sheet_of(pickles.read_pickle(path), samples, split)
        elif suffix in pickles.TORCH_SUFFIXES:
            sheet = sheet_of(pickles.read_torch_file(path), samples, split)
        elif suffix == ".npz":
            sheet = sheet_of(read_npz(path, limits.SCORE_FILE_BYTES))
        elif suffix == ".npy":
            array = read_npy(path)
            limits.enforce("samples", len(array) if array.ndim else 0, limits.SAMPLES)
            limits.enforce("scores in one stream", array.size, limits.SCORES)
            sheet = sheet_of(array, samples, split)
        else:
            raise InputError(f"is not a known kind of file. Use one of {', '.join(SUFFIXES)}.")
        return require_samples(sheet)


def require_samples(sheet: Sheet) -> Sheet:
    if not len(sheet):
        raise InputError(
            "holds no samples. Give one row for each, as a NumPy array, a table, a list, or a dict "
            "from id to row."
        )
    limits.enforce("samples", len(sheet), limits.SAMPLES)
    return sheet
