"""Progress across processes and hosts: workers write small files, and the leader polls them."""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

ProgressCallback = Callable[
    [str, float, str], None
]  # what is being done, the share done, and a note
_EVERY_S = 0.25


class ProgressFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._written = 0.0

    def write(self, done: float, note: str) -> None:
        if time.monotonic() - self._written > _EVERY_S:
            self._written = time.monotonic()
            self.path.write_text(json.dumps([done, note]))

    def relay(self, name: str, on_progress: ProgressCallback) -> None:
        # The file may be absent or half-written; the next poll makes up for it.
        with suppress(FileNotFoundError, ValueError):
            on_progress(name, *json.loads(self.path.read_text()))
