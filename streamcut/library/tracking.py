"""Long work: it takes its turn, and keeps its job's file true for the dashboard."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from streamcut.data.errors import explain
from streamcut.data.store.workspace import Workspace
from streamcut.library.voice import Voice
from streamcut.pipeline.execution.jobs import HEARTBEAT_S, Job
from streamcut.pipeline.execution.progress import ProgressCallback


@contextmanager
def tracked(workspace: Workspace, job: Job, voice: Voice) -> Iterator[ProgressCallback]:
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
        with voice.progress() as show:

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


@contextmanager
def taking_turn(workspace: Workspace, job: Job, voice: Voice) -> Iterator[ProgressCallback]:
    with tracked(workspace, job, voice) as report:
        waiting = "another run or timing is using this workspace"
        with workspace.computing(lambda: report("waiting", 0, waiting)):
            yield report
