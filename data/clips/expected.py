"""What to tell someone whose file is not the kind of clip that it was taken for."""

from collections.abc import Iterator
from contextlib import contextmanager

from streamcut.data.errors import InputError, reading

CONVERT = (
    "Other poses, such as OpenPose's or AlphaPose's JSON or a MediaPipe CSV, need converting: "
    "save each clip as a .npy array of (frames, joints, 2 or 3), which is the format arrays. "
    "See docs/clips.md."
)


@contextmanager
def advising() -> Iterator[None]:
    """Follow a refusal with the way in for poses of any other format."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{error} {CONVERT}") from None


@contextmanager
def expecting(content: str) -> Iterator[None]:
    """Say what the file should be, since a parser's own error means nothing to its owner."""
    with reading(content):
        try:
            yield
        except (InputError, MemoryError, FileNotFoundError, IsADirectoryError, PermissionError):
            raise
        except Exception:
            raise InputError(f"is damaged, or is not {content}.") from None
