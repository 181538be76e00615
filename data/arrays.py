"""Reads .npy and .npz files, within the size limits. Arrays of objects go to our own unpickler."""

import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib.format import read_array_header_1_0, read_array_header_2_0
from numpy.typing import NDArray

from streamcut.data import limits
from streamcut.data.errors import reading
from streamcut.data.pickles import load_pickle


def _holds_objects(file: IO[bytes]) -> bool:
    """Leaves the file at the end of its header."""
    version = np.lib.format.read_magic(file)
    read_header = read_array_header_1_0 if version == (1, 0) else read_array_header_2_0
    return read_header(file)[2].hasobject


def read_npy(path: Path) -> NDArray[Any]:
    """Memory-mapped, so that its shape can be checked before it is read."""
    with reading("a NumPy array"), path.open("rb") as file:
        if _holds_objects(file):
            return np.asarray(load_pickle(file, path.stat().st_size))
        return np.asarray(np.lib.format.open_memmap(path, mode="r"))


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> NDArray[Any]:
    with archive.open(member) as file:
        if _holds_objects(file):  # as ids from a data frame are
            return np.asarray(load_pickle(file, member.file_size))
        file.seek(0)
        return np.lib.format.read_array(file)


def read_npz(source: Path | IO[bytes], limit: int) -> dict[str, NDArray[Any]]:
    with reading("a NumPy archive"), zipfile.ZipFile(source) as archive:
        limits.enforce_unpacked(archive, limit)
        members = archive.infolist()
        return {m.filename.removesuffix(".npy"): _read_member(archive, m) for m in members}
