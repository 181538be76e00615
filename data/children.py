"""A child's side of `processes.py`: it answers its parent's calls, and never outlives it."""

import os
import pickle
import signal
import sys
import threading
import traceback
from queue import SimpleQueue
from typing import IO

from streamcut.data.installation import missing_libraries_explained
from streamcut.data.processes import spare_collections


def _take_over_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """Move them off standard input and output, which any library may use."""
    calls, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return calls, replies


def _listen(pipe: IO[bytes], calls: SimpleQueue[bytes]) -> None:
    try:
        while call := pickle.load(pipe):
            calls.put(call)
    except (EOFError, pickle.UnpicklingError):  # the parent has gone
        os._exit(1)
    calls.put(b"")


def _answer(call: bytes) -> bytes:
    """A result and no error, or the reverse."""
    try:
        with missing_libraries_explained():
            return pickle.dumps((pickle.loads(call)(), None, ""))
    except Exception as error:
        return pickle.dumps((None, error, traceback.format_exc()))


def main() -> None:
    spare_collections()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C for everyone
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    pipe, replies = _take_over_pipes()
    calls: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(pipe, calls), daemon=True).start()
    while call := calls.get():
        replies.write(_answer(call))
        replies.flush()


if __name__ == "__main__":
    main()
