"""Reads pickles of plain values, NumPy arrays and torch tensors, and refuses all else.

NumPy's own constructors accept raw pointers and forged type flags, so they are not exposed either:
stand-ins check what a file asks for and build the array from its bytes. Tensors become arrays too,
so reading them needs no torch.
"""

import collections
import io
import math
import pickle
import re
import zipfile
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache, partial
from pathlib import Path
from typing import IO, Any

import numpy as np

from streamcut.data import limits
from streamcut.data.errors import InputError, reading
from streamcut.data.pickle_opcodes import require_sound_opcodes

SUFFIXES = (".pkl", ".pickle")
TORCH_SUFFIXES = (".pt", ".pth")
_STORAGE_TYPES = {
    "Double": "<f8",
    "Float": "<f4",
    "Half": "<f2",
    "BFloat16": "<u2",
    "Bool": "?",
    "Long": "<i8",
    "Int": "<i4",
    "Short": "<i2",
    "Char": "i1",
    "Byte": "u1",
}
_SPARE_BYTES = 2**30
_bytes_left: ContextVar[int] = ContextVar("bytes_left")


def _spend(size: int) -> None:
    """A pickle can ask for one value to be copied again and again, so each copy is counted."""
    if (left := _bytes_left.get() - size) < 0:
        raise InputError("is damaged: it asks for far more memory than it could need.")
    _bytes_left.set(left)


class _Dtype:
    def __init__(self, code: str, *_: object) -> None:
        if not re.fullmatch(r"[biufUSO][0-9]{1,4}", code):
            raise InputError(f"holds an array of type {code!r}. Save plain numbers or text.")
        self.dtype = np.dtype("O" if code[0] == "O" else code)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class _Array(np.ndarray[Any, Any]):
    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _, shape, kind, fortran, content = state
        dtype = np.dtype(kind.dtype)
        if self.size or len(content) != math.prod(shape) * (
            1 if dtype.hasobject else dtype.itemsize
        ):
            raise InputError("holds a damaged array. Save it again.")
        _spend(math.prod(shape) * dtype.itemsize)
        super().__setstate__((1, shape, dtype, fortran, content))


def _from_buffer(
    content: bytes, kind: _Dtype, shape: tuple[int, ...], order: Any, axes: Any = None
) -> _Array:
    values = np.frombuffer(content, kind.dtype)
    if axes is not None:  # a transposed array is saved as it lies in memory
        return values.reshape(shape).transpose(axes).view(_Array)
    return values.reshape(shape, order=order).view(_Array)


def _scalar(kind: _Dtype, content: bytes | str) -> Any:
    _spend(kind.dtype.itemsize)
    raw = _encode(content) if isinstance(content, str) else content
    return np.frombuffer(raw, kind.dtype)[0].item() if raw else ""


class _Storage:
    """The flat values behind torch's tensors. It is no array, so a pickle cannot refill it."""

    __slots__ = ("values",)

    def __init__(self, content: bytes, kind: Callable[[], str]) -> None:
        self.values = np.frombuffer(content, _STORAGE_TYPES[name := kind()])
        if name == "BFloat16":  # the upper half of a float32
            _spend(2 * self.values.nbytes)
            self.values = (self.values.astype(np.uint32) << 16).view(np.float32)

    def __setstate__(self, _: object) -> None:
        raise InputError("holds a damaged tensor. Save it again.")


def _inline_storage(content: bytes) -> _Storage:
    """What `pickle` makes of a storage: five pickles, a length, then the values."""
    _spend(len(content))
    require_sound_opcodes(content, pickles=5)
    file = io.BytesIO(content)
    _, _, _, kind, _ = (_Unpickler(file, lambda saved: saved[1]).load() for _ in range(5))
    return _Storage(content[file.tell() + 8 :], kind)


def _tensor(storage: _Storage, offset: int, size: Any, stride: Any, *_: object) -> _Array:
    limits.enforce("values in one tensor", math.prod(size), limits.SCORES)
    values, step = storage.values, storage.values.itemsize
    strides = [count * step for count in stride]
    last = offset + sum((count - 1) * skip for count, skip in zip(size, stride, strict=True))
    if min(offset, *size, *stride, 0) < 0 or (math.prod(size) and last >= len(values)):
        raise InputError("holds a damaged tensor. Save it again.")
    _spend(math.prod(size) * step)
    return np.array(np.lib.stride_tricks.as_strided(values[offset:], size, strides)).view(_Array)


class _OrderedDict(collections.OrderedDict[Any, Any]):
    def __init__(self, items: Any = ()) -> None:
        _spend(200 * len(items))
        super().__init__(items)

    def __setstate__(self, _: object) -> None:
        """Its attributes, such as a state dict's `_metadata`, are of no use here."""


def _encode(text: str, _: object = None) -> bytes:
    _spend(len(text))
    return text.encode("latin-1")


class _Sealed:
    """A function that can only be called: a pickle can set attributes on whatever it is handed."""

    __slots__ = ("__call__",)

    def __init__(self, function: Callable[..., Any]) -> None:
        self.__call__ = function

    def __setstate__(self, _: object) -> None:
        raise InputError("is damaged. Save it again.")


_ALLOWED: dict[str, Callable[..., Any]] = {
    "collections.OrderedDict": _OrderedDict,
    "_codecs.encode": _encode,
    "numpy.dtype": _Dtype,
    "numpy.ndarray": lambda: None,  # only ever an argument of _reconstruct
    "torch.storage._load_from_bytes": _inline_storage,  # torch's own is an unrestricted load
    "torch._utils._rebuild_tensor_v2": _tensor,
    **{f"torch.{name}Storage": partial(str, name) for name in _STORAGE_TYPES},
    **dict.fromkeys(("__builtin__.bytes", "builtins.bytes"), lambda: b""),  # of an empty array
}
for _core in ("numpy.core", "numpy._core"):
    _ALLOWED[f"{_core}.multiarray._reconstruct"] = lambda *_: _Array(0)
    _ALLOWED[f"{_core}.multiarray.scalar"] = _scalar
    _ALLOWED[f"{_core}.numeric._frombuffer"] = _from_buffer


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: IO[bytes], storages: Callable[[Any], Any] | None = None) -> None:
        super().__init__(file, encoding="latin-1")
        self._storages = storages

    def persistent_load(self, pid: Any) -> Any:
        return self._storages(pid) if self._storages else super().persistent_load(pid)

    def find_class(self, module: str, name: str) -> Any:
        if f"{module}.{name}" not in _ALLOWED:
            raise InputError(
                f"asks for {f'{module}.{name}'[:80]!r}, which could run code, so it was not "
                "opened. Save only dicts, lists, numbers and arrays, or use .npz or .csv."
            )
        return _Sealed(_ALLOWED[f"{module}.{name}"])


def load_pickle(file: IO[bytes], size: int, storages: Callable[[Any], Any] | None = None) -> Any:
    limits.enforce("bytes", size, limits.SCORE_FILE_BYTES)
    start = file.tell()
    require_sound_opcodes(file.read())  # read twice, so that its bytes and its values never add up
    file.seek(start)
    _bytes_left.set(50 * size + _SPARE_BYTES)
    return _Unpickler(file, storages).load()


def read_pickle(path: Path) -> Any:
    with reading("a pickle"), path.open("rb") as file:
        return load_pickle(file, path.stat().st_size)


def read_torch_file(path: Path) -> Any:
    """What `torch.save` writes: a zip of one pickle and each storage's values."""
    with reading("a file of torch.save, from torch 1.6 on"), zipfile.ZipFile(path) as archive:
        limits.enforce_unpacked(archive, limits.SCORE_FILE_BYTES)
        folder = archive.namelist()[0].partition("/")[0]
        storage = cache(lambda key, kind: _Storage(archive.read(f"{folder}/data/{key}"), kind))
        size = sum(member.file_size for member in archive.infolist())
        content = io.BytesIO(archive.read(f"{folder}/data.pkl"))
        return load_pickle(content, size, lambda saved: storage(saved[2], saved[1]))
