"""Child processes that run this copy of Streamcut, and never outlive their parent.

`multiprocessing` would not do: its children run the user's main script again, and import from the
working folder. `children.py` is the other side of the pipes.
"""

import atexit
import gc
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import IO, ParamSpec, TypeVar, cast

from streamcut.data.errors import InputError

P = ParamSpec("P")
T = TypeVar("T")
_CLEAN_UP_S = 10
# Jupyter sets FORCE_COLOR, on which rich would redraw its progress bars line after line.
_FOR_A_PIPE = {"PYTHONIOENCODING": "utf-8", "TTY_COMPATIBLE": "0"}


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def spare_collections() -> None:
    """For a process of our own. What libraries load lasts, so it is not worth searching for
    garbage again and again while they load, and at exit."""
    gc.set_threshold(10_000, 10, 7)  # a full one after 700,000 new objects
    atexit.register(gc.freeze)


def python_command() -> list[str]:
    """A Python that has this copy of Streamcut, and nothing from the working folder. Add `-m`."""
    inherited = {
        "-E": sys.flags.ignore_environment,
        "-s": sys.flags.no_user_site,
        "-B": sys.dont_write_bytecode,
    }
    launcher = Path(sys.modules["streamcut"].__path__[0], "launcher.py")
    return [sys.executable, "-P", *filter(inherited.get, inherited), str(launcher)]


class ChildTraceback(Exception):
    """Where in a child an error was raised."""


class _Child:
    def __init__(self) -> None:
        # A notebook shows what is written to sys.stderr, and not the stream that a child inherits.
        redirected = sys.stderr is not sys.__stderr__
        self.process = subprocess.Popen(
            [*python_command(), "-m", "streamcut.data.children"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if redirected else None,
            env=os.environ | _FOR_A_PIPE if redirected else None,
        )
        self._relay = threading.Thread(target=self._repeat_messages, args=[sys.stderr], daemon=True)
        self._relay.start()

    def _repeat_messages(self, destination: IO[str]) -> None:
        for line in self.process.stderr or ():
            print(line.decode(errors="replace").rstrip("\r\n"), file=destination, flush=True)

    def _send(self, message: bytes) -> None:
        assert self.process.stdin is not None
        pickle.dump(message, self.process.stdin)
        self.process.stdin.flush()

    def call(self, function: Callable[[], T]) -> T:
        assert self.process.stdout is not None
        message = pickle.dumps(function)
        try:
            self._send(message)
            result, error, traceback = pickle.load(self.process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            raise InputError(
                "a worker process was stopped, perhaps for want of memory. Finished work is kept: "
                "run the command again, with fewer --workers if it recurs."
            ) from None
        if error is None:
            return cast(T, result)
        raise error from None if isinstance(error, InputError) else ChildTraceback(traceback)

    def close(self) -> None:
        try:
            with suppress(OSError):
                self._send(b"")
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(_CLEAN_UP_S)
        finally:
            self.process.kill()
            self.process.wait()
            self._relay.join(_CLEAN_UP_S)
            for pipe in filter(
                None, (self.process.stdin, self.process.stdout, self.process.stderr)
            ):
                with suppress(OSError):
                    pipe.close()


def in_child(function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Call one of our functions in a fresh process, which it may set up as it likes."""
    child = _Child()
    try:
        return child.call(partial(function, *args, **kwargs))
    except KeyboardInterrupt:
        child.process.terminate()  # not killed, so that it can cancel what it has submitted
        raise
    finally:
        child.close()


class _Pool(Executor):
    """Each thread waits on one child."""

    def __init__(self, children: list[_Child], threads: Executor) -> None:
        self._threads = threads
        self._idle: SimpleQueue[_Child] = SimpleQueue()
        for child in children:
            self._idle.put(child)

    def _call(self, function: Callable[[], T]) -> T:
        child = self._idle.get()
        try:
            return child.call(function)
        finally:
            self._idle.put(child)

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        return self._threads.submit(self._call, partial(fn, *args, **kwargs))


@contextmanager
def process_pool(workers: int) -> Iterator[Executor]:
    """Workers for our own functions. An error in the block ends them, and no other process."""
    children: list[_Child] = []
    with ExitStack() as stack:
        for _ in range(workers):
            children.append(_Child())
            stack.callback(children[-1].close)
        threads = stack.enter_context(ThreadPoolExecutor(workers))
        try:
            yield _Pool(children, threads)
        except BaseException:
            for child in children:
                child.process.kill()
            raise
