"""Digests, bundled presets, and writes that either finish or leave nothing."""

import errno
import hashlib
import json
import os
import shutil
import sys
import time
import tomllib
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from pydantic import BaseModel

from streamcut.data.errors import InputError

PRESETS = Path(__file__).with_name("presets")
PARTIAL = ".partial-"
DIGEST_LENGTH = 32
WAIT_FOR_OTHER_PROGRAM_S = 5.0
ON_WINDOWS = sys.platform == "win32"
T = TypeVar("T")


def digest(*parts: object) -> str:
    """A SHA-256 prefix of arrays of numbers, models and JSON values. The order of keys counts."""
    hasher = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            hasher.update(f"{part.dtype.str}{part.shape}".encode())
            hasher.update(np.ascontiguousarray(part).data)
        else:
            hasher.update(json.dumps(part, default=_stated_fields).encode() + b"\n")
    return hasher.hexdigest()[:DIGEST_LENGTH]


def _stated_fields(model: BaseModel) -> dict[str, Any]:
    # Defaults are left out, so that a field added later changes no stored digest.
    return model.model_dump(mode="json", exclude_defaults=True)


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def preset(name: str) -> dict[str, Any]:
    return tomllib.loads((PRESETS / f"{name}.toml").read_text(encoding="utf-8"))


def patiently(action: Callable[[], T], is_passing: Callable[[Exception], bool]) -> T:
    """Try again for a while, as long as the error is one that another program causes."""
    deadline = time.monotonic() + WAIT_FOR_OTHER_PROGRAM_S
    while True:
        try:
            return action()
        except Exception as error:
            if not is_passing(error) or time.monotonic() > deadline:
                raise
        time.sleep(0.05)


def _when_free(path: Path, action: Callable[[], T]) -> T:
    """Windows refuses to replace or delete an open file, and to open one that is being replaced."""
    if not ON_WINDOWS:
        return action()
    try:
        return patiently(action, lambda error: isinstance(error, PermissionError))
    except PermissionError:
        if not os.access(path, os.W_OK):
            raise
        raise OSError(errno.EBUSY, os.strerror(errno.EBUSY), str(path)) from None


def may_write(folder: Path) -> bool:
    if not ON_WINDOWS:
        return os.access(folder, os.W_OK)
    probe = folder / f"{PARTIAL}{uuid.uuid4().hex}"  # there os.access says yes to every folder
    try:
        probe.touch()
    except PermissionError:
        return False
    delete(probe)
    return True


def require_replaceable(target: Path) -> None:
    if target.exists() and not target.is_file():
        raise InputError(f"{target}: is a folder, pipe or device. Name a file to write.")


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yield a path to write a file or folder to. It becomes `target` only when it is whole.

    A file that is replaced keeps its permissions, and any link to it.
    """
    require_replaceable(target)
    real = target.resolve()
    real.parent.mkdir(parents=True, exist_ok=True)
    partial = real.with_name(f"{PARTIAL}{uuid.uuid4().hex}{target.suffix}")
    try:
        yield partial
        for file in partial.iterdir() if partial.is_dir() else [partial]:
            with file.open("rb+") as written:
                os.fsync(written.fileno())
        if real.exists():
            shutil.copymode(real, partial)
        _when_free(target, lambda: partial.replace(real))
    except OSError as error:
        if error.filename == str(partial):
            error.filename = str(target)
        raise
    finally:
        delete(partial)


def discard_partials(*folders: Path, ending: str = "") -> None:
    """Delete what `staged` left when it was killed. The caller must exclude other writers."""
    for folder in folders:
        for leftover in folder.glob(f"{PARTIAL}*{ending}"):
            delete(leftover)


def write_whole(target: Path, content: str | bytes) -> None:
    with staged(target) as partial:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)


def read_whole(path: Path) -> bytes:
    """Of a file that another process may be replacing."""
    return _when_free(path, path.read_bytes)


def delete(path: Path) -> None:
    if path.is_dir():
        _when_free(path, lambda: shutil.rmtree(path))
    elif path.exists():
        _when_free(path, lambda: path.unlink(missing_ok=True))
