"""Reads pickles of plain values, NumPy arrays and torch tensors, and refuses all else.

NumPy's own constructors accept raw pointers and forged type flags, so they are not exposed either:
stand-ins check what a file asks for and build the array from its bytes.
"""

import collections
import io
import math
import mmap
import pickle
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from data import limits
from data.errors import InputError, reading

SUFFIXES = (".pkl", ".pickle")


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
        super().__setstate__((1, shape, dtype, fortran, content))


def _from_buffer(content: bytes, kind: _Dtype, shape: tuple[int, ...], order: Any) -> _Array:
    return np.frombuffer(content, kind.dtype).reshape(shape, order=order).view(_Array)


def _scalar(kind: _Dtype, content: bytes | str) -> Any:
    raw = content.encode("latin-1") if isinstance(content, str) else content
    return np.frombuffer(raw, kind.dtype)[0].item() if raw else ""


def _storage(content: bytes) -> Any:
    # torch's own _load_from_bytes is an unrestricted load.
    import torch

    return torch.load(io.BytesIO(content), map_location="cpu", weights_only=True)


def _tensor(storage: Any, offset: int, size: Any, stride: Any, *_: object) -> _Array:
    import torch

    whole = torch.empty(0, dtype=storage.dtype).set_(storage._untyped_storage)
    limits.enforce("values in one tensor", math.prod(size), limits.SCORES)
    tensor = whole.as_strided(size, stride, offset)
    values = (tensor.float() if tensor.is_floating_point() else tensor).numpy()
    return np.array(values).view(_Array)


def _sealed(function: Callable[..., Any]) -> Callable[..., Any]:
    """A throwaway wrapper, since a pickle can set attributes on whatever it is handed."""
    return lambda *arguments: function(*arguments)


_ALLOWED: dict[str, Callable[..., Any]] = {
    "collections.OrderedDict": collections.OrderedDict,
    "_codecs.encode": lambda text, _: text.encode("latin-1"),
    "numpy.dtype": _Dtype,
    "numpy.ndarray": lambda: None,  # only ever an argument of _reconstruct
    "torch.storage._load_from_bytes": _storage,
    "torch._utils._rebuild_tensor_v2": _tensor,
}
for _core in ("numpy.core", "numpy._core"):
    _ALLOWED[f"{_core}.multiarray._reconstruct"] = lambda *_: _Array(0)
    _ALLOWED[f"{_core}.multiarray.scalar"] = _scalar
    _ALLOWED[f"{_core}.numeric._frombuffer"] = _from_buffer


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if f"{module}.{name}" not in _ALLOWED:
            raise InputError(
                f"asks for {f'{module}.{name}'[:80]!r}, which could run code, so it was not "
                "opened. Save only dicts, lists, numbers and arrays, or use .npz or .csv."
            )
        return _sealed(_ALLOWED[f"{module}.{name}"])


@contextmanager
def _memory_in_proportion_to(size: int) -> Iterator[None]:
    """A few damaged bytes can make the unpickler fill gigabytes, and it has no limit of its own."""
    if not psutil.LINUX:
        yield
        return
    process = psutil.Process()
    soft, hard = process.rlimit(psutil.RLIMIT_DATA)
    cap = process.memory_info().data + 50 * size + 2**30
    process.rlimit(psutil.RLIMIT_DATA, (cap if soft < 0 else min(cap, soft), hard))
    try:
        yield
    except MemoryError:
        raise InputError("is damaged: it asks for far more memory than it could need.") from None
    finally:
        process.rlimit(psutil.RLIMIT_DATA, (soft, hard))


def read_pickle(path: Path) -> Any:
    with reading("a pickle"), path.open("rb") as file:
        limits.enforce("bytes", size := path.stat().st_size, limits.SCORE_FILE_BYTES)
        # Torch tensors make this load torch, whose own needs must not count against the cap.
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            if content.find(b"torch._utils") >= 0:
                import torch  # noqa: F401
        with _memory_in_proportion_to(size):
            return _Unpickler(file, encoding="latin-1").load()
