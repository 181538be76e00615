"""Windows' ways with open files, played by stand-ins. None of this has run on Windows."""

import errno
import os
from pathlib import Path

import duckdb
import psutil
import pytest

from streamcut.data import files
from streamcut.data.errors import InputError, explain, reading
from streamcut.data.store.removal import remove_unused
from streamcut.data.store.workspace import Workspace
from streamcut.pipeline.execution.jobs import list_jobs, new_job

# DuckDB's text, around Windows' own in the user's language. The last finds no other program.
HELD = [
    'Cannot open file "a": Zugriff nicht möglich.\r\n\nFile is already open in \nb.exe (PID 7)',
    'Cannot open file "a": The process cannot access the file because it is being used by another '
    "process.\r\n",
]


@pytest.fixture
def store(workspace):
    with Workspace(workspace).write():
        return Workspace(workspace)


@pytest.fixture
def windows(monkeypatch):
    """No file that this process has open can be replaced, renamed or deleted."""

    def refusing_open_files(change):
        def changed(*paths, **options):
            open_files = {file.path for file in psutil.Process().open_files()}
            if open_files & {str(path) for path in paths if not str(path).endswith(".lock")}:
                raise PermissionError(errno.EACCES, "Access is denied", str(paths[0]))
            return change(*paths, **options)

        return changed

    monkeypatch.setattr(files, "ON_WINDOWS", True)
    monkeypatch.setattr(files, "WAIT_FOR_OTHER_PROGRAM_S", 0.1)
    for name in ("replace", "unlink"):
        monkeypatch.setattr(os, name, refusing_open_files(getattr(os, name)))


def failing(function, *errors):
    """`function`, once it has raised each of the errors."""
    remaining = list(errors)

    def stand_in(*arguments, **options):
        if remaining:
            raise remaining.pop()
        return function(*arguments, **options)

    return stand_in


@pytest.mark.parametrize("text", HELD)
def test_a_held_database_is_waited_for_and_then_named(store, monkeypatch, text):
    monkeypatch.setattr(duckdb, "connect", failing(duckdb.connect, duckdb.IOException(text)))
    with store.read() as connection:
        assert connection.sql("from studies").fetchall() == []
    monkeypatch.setattr(files, "WAIT_FOR_OTHER_PROGRAM_S", 0)
    monkeypatch.setattr(duckdb, "connect", failing(duckdb.connect, duckdb.IOException(text)))
    with pytest.raises(InputError, match="is open in another program"), store.write():
        pass


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('Cannot open file "a": Access is denied.\r\n', "permissions"),
        ("Could not write file: There is not enough space on the disk.\r\n", "the disk is full"),
    ],
)
def test_other_database_errors_are_told_at_once(store, monkeypatch, text, message):
    monkeypatch.setattr(duckdb, "connect", failing(duckdb.connect, duckdb.IOException(text)))
    with pytest.raises(InputError, match=message), store.write():
        pass


def test_a_connection_of_the_callers_is_named(store):
    refusal = pytest.raises(InputError, match="Close your DuckDB connection")
    with duckdb.connect(store.database, read_only=True), refusal, store.write():
        pass


@pytest.mark.parametrize("new", [b"new", None], ids=["replaced", "deleted"])
def test_a_file_changes_once_its_reader_has_gone(windows, tmp_path, monkeypatch, new):
    def change():
        files.write_whole(path, new) if new else files.delete(path)

    (path := tmp_path / "status.json").write_bytes(b"old")
    with path.open("rb") as reader:
        with pytest.raises(OSError) as refusal:
            change()
        assert explain(refusal.value).startswith(f"{path}: is open in another program")
        assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]
        monkeypatch.setattr(files, "WAIT_FOR_OTHER_PROGRAM_S", 60)
        monkeypatch.setattr(files.time, "sleep", lambda _: reader.close())
        change()
    assert [file.read_bytes() for file in tmp_path.iterdir()] == ([new] if new else [])


def test_a_job_is_listed_while_its_status_is_being_replaced(store, windows, monkeypatch):
    job = new_job(store, "run", "study")
    denied = PermissionError(errno.EACCES, "Permission denied")
    monkeypatch.setattr(Path, "read_bytes", failing(Path.read_bytes, denied))
    assert list_jobs(store) == [(job, "running")]


@pytest.mark.parametrize(("name", "message"), [("", "is a folder"), ("a.csv", "may not read")])
def test_a_folder_is_not_taken_for_a_forbidden_file(tmp_path, name, message):
    with pytest.raises(InputError, match=message), reading("a table"):
        raise PermissionError(errno.EACCES, "Permission denied", str(tmp_path / name))


def test_the_database_is_closed_before_it_is_replaced(windows, workspace):
    with (store := Workspace(workspace)).write():
        pass
    before = store.database.stat().st_ino
    remove_unused(store)
    assert store.database.stat().st_ino != before
    with store.database.open("rb"), pytest.raises(InputError, match="open in another program"):
        remove_unused(store)
    assert not list(workspace.glob(".partial*"))


def test_a_folder_that_only_looks_writable(store, windows, monkeypatch):
    denied = PermissionError(errno.EACCES, "Permission denied")
    monkeypatch.setattr(Path, "touch", failing(Path.touch, denied))
    with pytest.raises(InputError, match="is read-only"):
        store.require_writable()
    store.require_writable()
