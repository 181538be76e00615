"""The one error that users are meant to read."""

import difflib
import errno
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

DISK_FULL = "the disk is full. Free some space, then run the same command again."
IN_USE = "is open in another program. Close it there, then try again."


class InputError(Exception):
    """Something that the user can put right. The message gives the cause and the next step."""


def explain(error: BaseException) -> str:
    """The cause and the next step, for a failure that is not a bug."""
    if isinstance(error, MemoryError):
        return "the machine ran out of memory. Free some, or use smaller input."
    if not isinstance(error, OSError):
        return str(error)
    place = f"{error.filename}: " if error.filename else ""
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"{place}{DISK_FULL}"
    if error.errno == errno.EBUSY:
        return f"{place}{IN_USE}"
    if error.errno in (errno.EROFS, errno.EACCES, errno.EPERM):
        return f"{place}is read-only or not yours. Change its permissions, or use another folder."
    if error.errno in (errno.EEXIST, errno.ENOTDIR):
        return f"{place}a file stands where a folder is needed. Check the path."
    return f"{place}{error.strerror or error}. Check the path."


@contextmanager
def about(source: Path | str) -> Iterator[None]:
    """Name `source` in any InputError raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


@contextmanager
def reading(kind: str) -> Iterator[None]:
    """Report a library's failure to parse a file. Parsers raise all sorts of exceptions."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except FileNotFoundError:
        raise InputError("no such file. Check the path.") from None
    except (IsADirectoryError, PermissionError) as error:  # Windows raises the second for both
        # Path.is_dir would raise within a folder that may not be searched.
        named_folder = error.filename and os.path.isdir(error.filename)  # noqa: PTH112
        if isinstance(error, IsADirectoryError) or named_folder:
            raise InputError("is a folder. Name the file within it.") from None
        raise InputError("you may not read it. Change its permissions.") from None
    except Exception as error:
        cause = str(error).strip().partition("\n")[0][:300] or type(error).__name__
        raise InputError(f"cannot be read as {kind} ({cause}). Check or save it again.") from None


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Say that `name` is not one of `known`, with the nearest that is."""
    choices = list(known)
    message = f"unknown {kind} {name!r}."
    if nearest := difflib.get_close_matches(name.lower(), choices, n=1):
        return f"{message} Did you mean {nearest[0]!r}?"
    return f"{message} Choose from: {', '.join(choices)}." if choices else f"{message} None exists."


def examples(values: Iterable[object]) -> str:
    """The first few values, for a message."""
    first = [repr(str(value)[:60]) for value in islice(values, 4)]
    return ", ".join(first[:3]) + (", ..." if len(first) > 3 else "")
