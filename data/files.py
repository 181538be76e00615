"""Digests, bundled presets, and writes that either finish or leave nothing."""

import hashlib
import json
import os
import shutil
import tomllib
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from streamcut.data.errors import InputError

PRESETS = Path(__file__).with_name("presets")
PARTIAL = ".partial-"
DIGEST_LENGTH = 32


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
        partial.replace(real)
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


def delete(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    elif path.exists():
        path.unlink()
