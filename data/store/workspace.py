"""A workspace folder, and short connections to its database.

Any open DuckDB connection locks out writers in other processes. So a connection lasts for one
operation, under a file lock, and is never kept.
"""

import atexit
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection as Connection
from filelock import FileLock, Timeout

from streamcut.data.errors import DISK_FULL, InputError
from streamcut.data.files import discard_partials, staged
from streamcut.data.store import migrations
from streamcut.data.tables import OFFLINE

UPLOADED_SCORES = "scores-"  # before a stream's name, in the file that the upload page writes
_WAIT_FOR_OTHER_PROGRAM_S = 5


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def locate(cls, option: Path | None = None) -> "Workspace":
        root = Path(option or os.environ.get("STREAMCUT_WORKSPACE") or "workspace").resolve()
        if root.is_file():
            raise InputError(f"{root}: is a file, and a workspace is a folder. Check --workspace.")
        return cls(root)

    @property
    def database(self) -> Path:
        return self.root / "streamcut.duckdb"

    @property
    def clips(self) -> Path:
        return self.root / "clips"

    @property
    def engines(self) -> Path:
        return self.root / "engines"

    @property
    def jobs(self) -> Path:
        return self.root / "jobs"

    @property
    def studies(self) -> Path:
        """The study files that `compare` and the upload page write."""
        return self.root / "studies"

    @property
    def work(self) -> Path:
        """Unfinished training, and finished scores that are not yet in the database."""
        return self.root / "work"

    @property
    def submissions(self) -> Path:
        return self.root / "submitit"

    @property
    def all_weights(self) -> Path:
        return self.root / "weights"

    def weights(self, key: str) -> Path:
        return self.all_weights / f"{key}.safetensors"

    @property
    def revision(self) -> tuple[int, ...]:
        """Changes with every write, and costs no connection."""
        if not self.database.exists():
            return ()
        stat = self.database.stat()
        log = self.database.with_suffix(".duckdb.wal")
        return stat.st_ino, stat.st_mtime_ns, stat.st_size, log.exists()

    def lock(self, name: str) -> FileLock:
        return FileLock(self.root / f"{name}.lock", poll_interval=0.01, mode=0o666)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        if not self.database.exists():
            raise InputError(f"{self.root}: holds no study. Run one, or check --workspace.")
        with self.lock("database") if os.access(self.root, os.W_OK) else nullcontext():
            with self.connect(read_only=True) as connection:
                if migrations.is_current(connection, self.database):
                    yield connection
                    return
            if all(os.access(path, os.W_OK) for path in (self.root, self.database)):
                upgraded = self._upgrade(self.database)
            else:
                upgraded = _upgraded_copy(self, self.revision)
            with self.connect(upgraded, read_only=True) as connection:
                yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction."""
        self.require_writable()
        with self.lock("database"):
            if not self.database.exists():
                with staged(self.database) as partial, self.connect(partial) as connection:
                    migrations.create(connection)
                    connection.execute("checkpoint")
            with self._upgraded_transaction() as connection:
                yield connection

    @contextmanager
    def _upgraded_transaction(self, path: Path | None = None) -> Iterator[Connection]:
        with self.connect(path) as connection:
            connection.begin()
            migrations.upgrade(connection, self.database, self.clips)
            yield connection
            connection.commit()

    def _upgrade(self, path: Path) -> Path:
        with self._upgraded_transaction(path):
            return path

    def require_writable(self) -> None:
        self.root.mkdir(parents=True, exist_ok=True)
        if not os.access(self.root, os.W_OK):
            raise InputError(f"{self.root}: is read-only. Make it writable or use --workspace.")

    @contextmanager
    def connect(self, path: Path | None = None, *, read_only: bool = False) -> Iterator[Connection]:
        """A bare connection, for callers that hold the lock. Its SQL can reach no other file."""
        config = {**OFFLINE, "enable_external_access": False}
        deadline = time.monotonic() + _WAIT_FOR_OTHER_PROGRAM_S
        try:
            while True:
                try:
                    connection = duckdb.connect(path or self.database, read_only, config)
                    break
                except duckdb.IOException as error:
                    if "Could not set lock" not in str(error) or time.monotonic() > deadline:
                        raise
                    time.sleep(0.1)
            with connection:
                yield connection
        except (duckdb.OperationalError, duckdb.FatalException) as error:
            raise InputError(f"{self.database}: {_explain(error)}") from None

    @contextmanager
    def computing(self, waiting: Callable[[], None]) -> Iterator[None]:
        """Training, timing and removal take turns, so that none disturbs another."""
        self.require_writable()
        lock = self.lock("compute")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            waiting()
            lock.acquire(poll_interval=0.2)
        try:
            discard_partials(self.clips, self.engines)
            yield
        finally:
            lock.release()


@cache
def _upgraded_copy(workspace: Workspace, revision: tuple[int, ...]) -> Path:
    """A read-only workspace of an earlier format is read from a copy that ends with the process."""
    folder = Path(tempfile.mkdtemp(prefix="streamcut-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    for file in workspace.root.glob(f"{workspace.database.name}*"):  # with its log
        shutil.copyfile(file, folder / file.name)
    return workspace._upgrade(folder / workspace.database.name)


def _explain(error: duckdb.Error) -> str:
    message = str(error).partition("\n")[0]
    if "Could not set lock" in message:
        return "is open in another program. Close it there, then try again."
    if "No space left" in message or "File too large" in message:
        return DISK_FULL
    return f"cannot be used ({message}). Check the disk and the file's permissions."
