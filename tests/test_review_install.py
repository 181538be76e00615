"""An installation without PyTorch, OpenVINO and ONNX, as `make review` leaves it."""

import json
import os
import subprocess
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.support.driving import ROOT


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("review")
    venv.create(folder, symlinks=True)
    site = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    for library in Path(sysconfig.get_path("purelib")).iterdir():
        if not library.name.startswith(("torch", "openvino", "onnx", "streamcut")):
            (site / library.name).symlink_to(library)
    return folder / "bin/python"


@pytest.fixture
def run(python, workspace):
    def run_python(*arguments):
        environment = os.environ | {"STREAMCUT_WORKSPACE": str(workspace)}
        return subprocess.run(
            [python, *arguments], cwd=ROOT, env=environment, capture_output=True, text=True
        )

    return run_python


def test_saved_scores_reach_a_verdict(run, scores):
    done = run("-m", "streamcut", "run", scores, "--json")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["status"] == "imported"


@pytest.mark.parametrize(
    "arguments",
    ["demo --no-serve", "latency clips", "predict . --study clips", "export clips --out {out}"],
)
def test_a_command_says_how_to_get_the_libraries(run, trained, tmp_path, arguments):
    clip = next(trained[0].parent.glob("clips/*.npy"))
    words = [clip if word == "." else word.format(out=tmp_path / "a") for word in arguments.split()]
    done = run("-m", "streamcut", *words)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1), done.stderr
    assert "PyTorch, OpenVINO, ONNX" in done.stderr and "make install" in done.stderr


def test_python_says_how_to_get_the_libraries(run):
    code = (
        "import streamcut\ntry: streamcut.run('demo')\nexcept streamcut.InputError as e: print(e)"
    )
    done = run("-c", code)
    assert ("make install" in done.stdout, done.stderr) == (True, "")
