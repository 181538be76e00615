"""The wheel, and what a command loads."""

import os
import subprocess
import sys
import zipfile

from tests.support.driving import ROOT


def test_the_wheel_has_one_top_level_name_and_runs_elsewhere(tmp_path, scores):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    wheel = zipfile.ZipFile(next(tmp_path.glob("*.whl")))
    assert {name.split("/")[0] for name in wheel.namelist() if ".dist-info" not in name} == {
        "streamcut"
    }
    assert {"streamcut/lib/app.py", "streamcut/lib/.streamlit/config.toml"} <= set(wheel.namelist())
    wheel.extractall(site := tmp_path / "site")
    (tmp_path / "data.py").write_text("raise SystemExit('the module of a user was loaded')")
    code = (
        "from streamcut.__main__ import main; import data, sys; print(data.__file__, "
        "file=sys.stderr); main()"
    )
    for arguments in (
        ["run", scores],
        ["report", "scores", "--out", "r.html"],
        ["example", "demo"],
    ):
        environment = {**os.environ, "PYTHONPATH": str(site)}
        done = subprocess.run(
            [sys.executable, "-c", code, *arguments],
            cwd=tmp_path,
            env=environment,
            capture_output=True,
            text=True,
        )
        assert (done.returncode, done.stderr) == (0, f"{site}/streamcut/lib/data/__init__.py\n")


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
