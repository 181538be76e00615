"""Progress: on standard error for a person, and in a job's file for the dashboard."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn

from streamcut.commands.console import remark
from streamcut.data.errors import explain
from streamcut.data.store.workspace import Workspace
from streamcut.pipeline.execution.jobs import HEARTBEAT_S, Job
from streamcut.pipeline.execution.progress import Report

_LOG_EVERY_S = 15


@contextmanager
def progress_bars() -> Iterator[Report]:
    """Bars on a terminal; in a log, an occasional line."""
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
            remark(f"{name}: {done:.0%} {note}".strip())

    if console.is_terminal:
        with bars:
            yield draw
    else:
        yield log


@contextmanager
def tracked(workspace: Workspace, job: Job) -> Iterator[Report]:
    """Show progress, and keep the job's stored status true for the dashboard."""
    latest, finished = job, threading.Event()

    def keep_saving() -> None:
        saved, due = job, 0.0
        while not finished.wait(0.5):
            if latest is not saved or time.monotonic() > due:
                saved, due = latest, time.monotonic() + HEARTBEAT_S
                with suppress(OSError):  # a full disk is for the work itself to report
                    saved.save(workspace)

    saver = threading.Thread(target=keep_saving, daemon=True)
    saver.start()
    try:
        with progress_bars() as show:

            def report(name: str, done: float, note: str) -> None:
                nonlocal latest
                latest = job.replace(done=done, message=f"{name}: {note}" if note else name)
                show(name, done, note)

            yield report
        latest = job.replace(recorded="done", done=1, message="finished")
    except Exception as error:
        latest = latest.replace(recorded="failed", message=explain(error))
        raise
    except BaseException:
        latest = latest.replace(recorded="cancelled", message="cancelled")
        raise
    finally:
        finished.set()
        saver.join()
        with suppress(OSError):
            latest.save(workspace)
