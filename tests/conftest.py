import json
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import duckdb
import numpy as np
import pytest
from filelock import FileLock
from hypothesis import settings

from streamcut.data.processes import cores
from tests.support import driving, files
from tests.support.driving import Finished

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def require(present, reason):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than the cores, since tests often wait for a process or a page."""
    return cores() + 1


def pytest_collection_modifyitems(items):
    """The longest go first, so that workers end together. The browser's share their servers."""
    items.sort(
        key=lambda item: (item.path.parent.name != "browser", item.path.name != "test_manual.py")
    )


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("needs a CUDA device")


@pytest.fixture(scope="session")
def shared():
    require(driving.SHARED.is_dir(), "needs the real data in ../shared")
    return driving.SHARED


@pytest.fixture(scope="session")
def built_once(tmp_path_factory):
    """The folder that `build(folder)` has filled, in whichever worker came first. Only read it."""
    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root

    def folder_of(name, build):
        folder, done = root / name, root / f"{name}.done"
        with FileLock(root / f"{name}.lock"):
            if not done.exists():
                folder.mkdir(exist_ok=True)
                build(folder)
                done.touch()
        return folder

    return folder_of


@pytest.fixture(scope="session")
def twin(shared, built_once):
    return built_once("twin", files.paper_sized) / "study.toml"


@pytest.fixture
def workspace(tmp_path):
    return tmp_path / "workspace"


@pytest.fixture
def cli(workspace, monkeypatch, capsys):
    """The command line within this process, for the many small cases."""
    from streamcut.__main__ import main

    monkeypatch.setenv("STREAMCUT_WORKSPACE", str(workspace))
    # Training stays here too, on one thread, unless a test passes --workers.
    monkeypatch.setattr("streamcut.pipeline.execution.executors.cores", lambda: 1)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["streamcut", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return Finished(stopped.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def refused(cli):
    def run(*arguments):
        finished = cli(*arguments)
        assert (finished.code, finished.out) == (2, ""), finished.err
        assert "Traceback" not in finished.err
        return finished.err

    return run


@pytest.fixture
def timed_here(monkeypatch):
    """Each trial's own process would load torch. test_latency.py runs those."""
    monkeypatch.setattr("streamcut.pipeline.latency.launching.process_pool", ThreadPoolExecutor)


@pytest.fixture
def scores(tmp_path):
    return files.write_scores(tmp_path / "scores")


@pytest.fixture
def clips(tmp_path):
    return files.write_clips(tmp_path / "clips")


@pytest.fixture(scope="session")
def trained_once(built_once):
    def train(folder):
        finished = driving.command(folder / "workspace", "run", files.write_clips(folder), "--json")
        (folder / "result.json").write_text(json.dumps(finished.json))

    folder = built_once("trained", train)
    return folder / "study.toml", json.loads((folder / "result.json").read_text())


@pytest.fixture
def trained(trained_once, workspace):
    """A copy of a workspace with the study `clips`: its study file and its result."""
    shutil.copytree(trained_once[0].parent / "workspace", workspace)
    return trained_once


def edited(study, old, new):
    text = study.read_text()
    assert old in text
    study.write_text(text.replace(old, new))
    return study


def query(workspace, sql):
    with duckdb.connect(workspace / "streamcut.duckdb", read_only=True) as connection:
        return connection.sql(sql).fetchall()


def logits(workspace):
    return np.array(
        [
            row
            for (row,) in query(workspace, "select logits from sample_scores order by stream, row")
        ]
    )
