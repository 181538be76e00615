"""Child processes: what they load, what they report, and whom their end affects."""

import multiprocessing
import os
import signal
import threading
import time

import psutil
import pytest

import streamcut
from streamcut.data import limits
from streamcut.data.errors import InputError
from streamcut.data.processes import in_child, process_pool


def test_a_child_runs_this_copy_and_nothing_from_the_working_folder(tmp_path, monkeypatch):
    for folder, module in (("work", "pickle"), ("work", "streamcut"), ("other", "streamcut")):
        (tmp_path / folder).mkdir(exist_ok=True)
        (tmp_path / folder / f"{module}.py").write_text("raise SystemExit('the wrong module')")
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "other"))
    file, path = in_child(eval, "__import__('streamcut').__file__, __import__('sys').path")
    assert file == streamcut.__file__
    assert not {"", str(tmp_path / "work"), *streamcut.__path__[:1]} & set(path)


def test_output_and_errors_reach_the_parent(capsys):
    with process_pool(1) as pool:
        assert pool.submit(print, "naïve", flush=True).result() is None
        with pytest.raises(InputError, match="2 rows is past the limit"):
            pool.submit(limits.enforce, "rows", 2, 1).result()
        bug = pool.submit(divmod, 1, 0).exception()
        assert isinstance(bug, ZeroDivisionError) and "Traceback" in str(bug.__cause__)
        with pytest.raises(InputError, match="was stopped"):
            pool.submit(os._exit, 9).result()
    assert capsys.readouterr() == ("", "naïve\n")


def test_a_notebook_gets_no_terminal_codes(monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    in_child(exec, "import rich; rich.print('[bold]done')", {})
    assert capsys.readouterr().err == "done\n"


def test_a_failure_ends_our_workers_and_no_other_child():
    bystander = multiprocessing.get_context("spawn").Process(target=time.sleep, args=[60])
    bystander.start()
    try:
        with pytest.raises(KeyError), process_pool(1) as pool:
            worker = pool.submit(os.getpid).result()
            pool.submit(time.sleep, 600)
            raise KeyError
        assert not psutil.pid_exists(worker)
        assert bystander.is_alive()
    finally:
        bystander.kill()


def test_an_interrupt_lets_the_child_clean_up(tmp_path):
    mark = tmp_path / "mark"
    work = f"""
import pathlib, time
try:
    pathlib.Path({str(mark)!r}).write_text("started")
    time.sleep(600)
finally:
    pathlib.Path({str(mark)!r}).write_text("cleaned up")
"""

    def interrupt():
        while not (mark.exists() and mark.read_text()):
            time.sleep(0.01)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    usual = signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's & turns it off
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        in_child(exec, work, {})
    signal.signal(signal.SIGINT, usual)
    assert mark.read_text() == "cleaned up"
