"""A workspace folder, and short connections to its database.

Any open DuckDB connection locks out writers in other processes. So a connection lasts for one
operation, under a file lock, and is never kept.
"""

import atexit
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection as Connection
from filelock import FileLock, Timeout

from streamcut.data.errors import InputError
from streamcut.data.files import discard_partials, may_write, staged
from streamcut.data.store import migrations
from streamcut.data.store.database import connect, copy_afresh, is_pinned

UPLOADED_SCORES = "scores-"  # how the upload page's copy of a score file, or its folder, begins


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def locate(cls, option: str | os.PathLike[str] | None = None) -> "Workspace":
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
    def uploads(self) -> Path:
        """Uploads that are not stored yet, and the outcomes of the latest that are."""
        return self.root / "uploads"

    @property
    def work(self) -> Path:
        """Unfinished training, and finished scores that are not yet in the database."""
        return self.root / "work"

    @property
    def submissions(self) -> Path:
        return self.root / "submitit"

    @property
    def checkpoints(self) -> Path:
        return self.root / "weights"

    def checkpoint(self, key: str) -> Path:
        return self.checkpoints / f"{key}.safetensors"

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
        writable = may_write(self.root)
        with self.lock("database") if writable else nullcontext():
            with connect(self.database, read_only=True) as connection:
                if migrations.is_current(connection, self.database):
                    yield connection
                    return
            if writable and os.access(self.database, os.W_OK):
                upgraded = self._upgrade(self.database)
            else:
                upgraded = _upgraded_copy(self, self.revision)
            with connect(upgraded, read_only=True) as connection:
                yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction."""
        self.require_writable()
        with self.lock("database"):
            if not self.database.exists():
                with staged(self.database) as partial, connect(partial) as connection:
                    with _transaction(connection):
                        migrations.create(connection)
                        migrations.upgrade(connection, self.database, self.clips)
                    connection.execute("checkpoint")
            with connect(self.database) as connection:
                if migrations.is_current(connection, self.database):
                    with _transaction(connection):
                        yield connection
                    return
            with connect(self._upgrade(self.database)) as connection, _transaction(connection):
                yield connection

    def _upgrade(self, path: Path) -> Path:
        with connect(path) as connection:
            needs_copy = path == self.database and not is_pinned(connection)
        if needs_copy:
            # Without room for a copy the workspace must still open, if only to remove a study.
            with suppress(OSError, duckdb.Error):
                copy_afresh(path)
        with connect(path) as connection, _transaction(connection):
            migrations.upgrade(connection, self.database, self.clips)
        return path

    def require_writable(self) -> None:
        self.root.mkdir(parents=True, exist_ok=True)
        if not may_write(self.root):
            raise InputError(f"{self.root}: is read-only. Make it writable or use --workspace.")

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


@contextmanager
def _transaction(connection: Connection) -> Iterator[None]:
    """After an error, closing the connection rolls it back."""
    connection.begin()
    yield
    connection.commit()
