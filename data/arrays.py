"""Reads .npy and .npz files, without pickles and within the size limits."""

import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from data import limits
from data.errors import reading


def read_npy(path: Path) -> NDArray[Any]:
    """Memory-mapped, so that its shape can be checked before it is read."""
    with reading("a NumPy array"):
        return np.asarray(np.lib.format.open_memmap(path, mode="r"))


def read_npz(source: Path | IO[bytes], limit: int) -> dict[str, NDArray[Any]]:
    with reading("a NumPy archive"), zipfile.ZipFile(source) as archive:
        limits.enforce_unpacked(archive, limit)
        return {
            name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name))
            for name in archive.namelist()
        }
