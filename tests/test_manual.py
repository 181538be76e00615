"""Runs the commands and examples of the README and the manual."""

import os
import re
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from streamcut.library.study_source import find_source
from tests.conftest import query
from tests.support.driving import ROOT
from tests.support.files import write_clips, write_scores

DOCUMENTS = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(<!-- not run[^\n]*\n)?```(\w+)\n(.*?)```", re.DOTALL)
QUOTED_OUTPUT = re.compile(r"<!-- printed[^\n]*\n```text\n(.*?)```", re.DOTALL)


def anchors(document):
    """As GitHub derives them from the headings."""
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", document.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_reach_their_files_and_headings():
    broken = []
    for document in sorted({*DOCUMENTS, *ROOT.glob("*.md")}):
        for link in re.findall(r"\]\((?!http)([^)]+)", BLOCK.sub("", document.read_text())):
            path, _, anchor = link.partition("#")
            target = document.parent / path if path else document
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{document.name}: {link}")
    assert broken == []


@pytest.mark.parametrize("document", DOCUMENTS, ids=lambda path: path.stem)
def test_examples_run_and_print_what_is_quoted(document, tmp_path):
    text = document.read_text()
    write_scores(tmp_path)
    write_clips(tmp_path)
    environment = {
        **os.environ,
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    }
    environment.pop("STREAMCUT_WORKSPACE", None)
    printed = []
    for skipped, language, code in BLOCK.findall(text):
        if language == "toml" and (name := tomllib.loads(code).get("name")):
            (tmp_path / f"{name}.toml").write_text(code)
        elif language == "sql":
            assert query(tmp_path / "workspace", code)
        elif language in ("bash", "python") and not skipped:
            program = ["bash", "-ec"] if language == "bash" else [sys.executable, "-c"]
            done = subprocess.run(
                [*program, code], cwd=tmp_path, env=environment, capture_output=True, text=True
            )
            assert (done.returncode, "error:" in done.stderr) == (0, False), done.stderr
            printed += done.stdout.split()
    for quoted in QUOTED_OUTPUT.findall(text):
        assert " ".join(quoted.split()) in " ".join(printed)


def test_the_demo_trains_searches_and_times(cli, monkeypatch):
    """With networks too small to pass. `make stress` checks what the real ones learn."""
    tiny = {"epochs": 1, "channels": [8], "strides": [2], "allow_chance": True}
    smaller = find_source("demo").changed({"training": tiny})
    monkeypatch.setattr("streamcut.library.demo.find_source", lambda _: smaller)
    monkeypatch.setattr("streamcut.pipeline.latency.launching.process_pool", ThreadPoolExecutor)
    finished = cli("demo", "--no-serve")
    assert (finished.code, "Simulated data" in finished.out) == (0, True), finished.err
    result, found = (cli("gate", name, "--json").json for name in ("demo", "demo-search"))
    assert result["endpoints"][0]["clusters"] == 12
    assert result["latency"]["protocol"] == "quick"
    assert (result["status"], result["earlier_looks"]) == ("prespecified", 0)
    assert (found["search"]["kind"], found["status"]) == ("cascade", "prespecified")
