"""How the library tells a person what it is doing. It speaks on standard error, or not at all."""

import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from streamcut.pipeline.execution.progress import ProgressCallback

_LOG_EVERY_S = 15


def printable(text: str) -> str:
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)


@dataclass(frozen=True)
class Voice:
    silent: bool = False

    def tell(self, text: str) -> None:
        if not self.silent:
            print(printable(text), file=sys.stderr, flush=True)

    @contextmanager
    def progress(self) -> Iterator[ProgressCallback]:
        """Bars on a terminal; in a log or a notebook, an occasional line."""
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn

        console = Console(stderr=True)
        name, note = (
            TextColumn(f"{{task.{f}}}", markup=False) for f in ("description", "fields[note]")
        )
        bars = Progress(name, BarColumn(), TaskProgressColumn(), note, console=console)
        tasks: dict[str, TaskID] = {}
        logged: dict[str, float] = {}

        def draw(name: str, done: float, note: str) -> None:
            if name not in tasks:
                tasks[name] = bars.add_task(name, total=1, note="")
            bars.update(tasks[name], completed=done, note=note)

        def log(name: str, done: float, note: str) -> None:
            if note == "done" or time.monotonic() > logged.get(name, 0):
                logged[name] = time.monotonic() + _LOG_EVERY_S
                self.tell(f"{name}: {done:.0%} {note}".strip())

        if console.is_terminal and not self.silent:
            with bars:
                yield draw
        else:
            yield log


ALOUD, SILENT = Voice(), Voice(silent=True)
