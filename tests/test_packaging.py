"""Each way of installing, as a project with its own `data` and `pipeline` meets it."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from functools import cache
from pathlib import Path

import pytest

from tests.support.driving import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
SHIPPED = PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
CLEAN = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}

SCRIPT = """
import json, multiprocessing, sys
path_before = list(sys.path)
{imports}
from streamcut.data.processes import in_child

def work():
    return data.mine.NAME, pipeline.mine.NAME, streamcut.__file__

if __name__ == "__main__":
    import numpy as np
    labels = np.arange(600) % 3
    noise = np.random.default_rng(0).normal(0, 0.1, (2, 600, 3))
    scores = dict(zip(["joint", "bone"], 4 * np.eye(3)[labels] + noise))
    result = streamcut.compare(scores, labels, drop="bone", groups=dict(subject=np.arange(600) % 5))
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        theirs = pool.apply(work)
    ours = in_child(eval, "__import__('streamcut').__file__")
    correct = result.to_dict()["paired"]["both_correct"]
    print(json.dumps([correct, work(), theirs, ours, path_before, sys.path]))
"""


def output(*line, cwd):
    done = subprocess.run(line, cwd=cwd, env=CLEAN, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone")
    for name in (*SHIPPED, "pyproject.toml", "hatch_build.py", "README.md", "LICENSE"):
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    shutil.copy(ROOT / ".gitignore", folder)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for arguments in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "All"]):
        output("git", *arguments, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def install(clone, tmp_path_factory):
    @cache
    def python_with(way):
        """A fresh environment, which borrows this one's libraries to need no network."""
        folder = tmp_path_factory.mktemp(way)
        venv.create(folder, symlinks=True)
        python = folder / "bin/python"
        borrowed = [path for path in sys.path if Path(path).name == "site-packages"]
        site = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
        (site / "libraries.pth").write_text("\n".join(borrowed))
        offline = ["--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir"]
        if way == "wheel":  # by way of the source archive
            output(python, "-m", "build", "--no-isolation", "--outdir", folder, cwd=clone)
        source = {
            "wheel": folder.glob("*.whl"),
            "git": [f"git+{clone.as_uri()}"],
            "editable": ["-e", clone],
        }[way]
        pip = [python, "-m", "pip", "install", "--ignore-installed", "--no-compile", *offline]
        output(*pip, *source, cwd=folder)
        return python, site

    return python_with


@pytest.mark.parametrize(
    ("way", "ours_first", "with_init"),
    [
        ("wheel", True, True),
        ("wheel", False, False),
        ("git", False, True),
        ("editable", True, False),
    ],
)
def test_a_project_keeps_its_own_modules(install, clone, tmp_path, way, ours_first, with_init):
    python, site = install(way)
    for name in ("data", "pipeline"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "mine.py").write_text(f"NAME = 'my {name}'")
        if with_init:
            (tmp_path / name / "__init__.py").touch()
    (tmp_path / "streamcut").mkdir()  # as a clone within the project would be called
    imports = ["import streamcut", "import data.mine, pipeline.mine"][:: 1 if ours_first else -1]
    (tmp_path / "script.py").write_text(SCRIPT.format(imports="\n".join(imports)))
    files = set(tmp_path.rglob("*"))

    printed = output(python, "script.py", cwd=tmp_path)

    correct, here, in_their_worker, in_ours, path_before, path = json.loads(printed)
    package = str((clone if way == "editable" else site) / "streamcut/__init__.py")
    assert (correct, in_ours) == (600, package)
    assert here == in_their_worker == ["my data", "my pipeline", package]
    assert path == path_before
    assert not [entry for entry in path if Path(entry).is_relative_to(clone)]
    assert {file for file in tmp_path.rglob("*") if "__pycache__" not in file.parts} == files


def test_the_wheel_has_one_name_and_all_its_files(install, clone):
    _, site = install("wheel")
    assert {path.name for path in site.iterdir() if not path.suffix} == {"streamcut"}
    tracked = [Path(name) for name in output("git", "ls-files", *SHIPPED, cwd=clone).splitlines()]
    assert Path("streamcut/py.typed") in tracked
    for file in tracked:
        assert (site / SHIPPED[file.parts[0]]).joinpath(*file.parts[1:]).is_file()


@pytest.mark.parametrize("way", ["wheel", "editable"])
def test_the_command_runs_beside_a_users_modules(install, tmp_path, way):
    python, _ = install(way)
    (tmp_path / "data.py").write_text("raise SystemExit('the module of a user was loaded')")
    assert "[training]" in output(python.with_name("streamcut"), "example", "demo", cwd=tmp_path)
    assert "streamcut" in output(python, "-m", "streamcut", "--version", cwd=tmp_path)


def test_review_pins_every_library_but_those_that_run_networks():
    def names(file):
        lines = (ROOT / file).read_text().splitlines()
        return {line.partition("==")[0] for line in lines if line[0].isalpha()}

    whole, review = names("requirements.txt"), names("requirements-review.txt")
    assert review == whole - {"torch", "openvino", "onnx"}


def test_help_loads_no_heavy_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "streamcut", "--help"],
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    loaded = {line.rpartition(" ")[2] for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"torch", "numpy", "pandas", "streamlit", "duckdb", "pydantic"}
