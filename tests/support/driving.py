"""Drives the product as a user does: real commands, a real server, a real browser."""

import json
import os
import shutil
import socket
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from streamcut.data.processes import python_command

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
CHROMIUM = (
    os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
)
STREAMCUT = [*python_command(), "-m", "streamcut"]
# An emulated GPU, a process for each tab, optimised scripts and early collections of garbage cost
# more than brief visits gain.
THRIFTY = (
    "--disable-gpu",
    "--process-per-site",
    "--js-flags=--max-optimized-bytecode-size=0 --no-flush-bytecode --no-memory-reducer"
    " --min-semi-space-size=64 --max-semi-space-size=64 --initial-old-space-size=1000",
)


def environment(workspace: Path) -> dict[str, str]:
    return {**os.environ, "STREAMCUT_WORKSPACE": str(workspace)}


def start(workspace: Path, *arguments: object, **options: Any) -> subprocess.Popen[str]:
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [*STREAMCUT, *map(str, arguments)]
    return subprocess.Popen(command, env=environment(workspace), text=True, **(pipes | options))


@dataclass(frozen=True)
class Finished:
    code: int
    out: str
    err: str

    @property
    def json(self) -> Any:
        assert self.code in (0, 1, 3), self.err
        return json.loads(self.out)


def finish(process: subprocess.Popen[str]) -> Finished:
    out, err = process.communicate(timeout=3000)
    return Finished(process.returncode, out, err)


def command(workspace: Path, *arguments: object, **options: Any) -> Finished:
    return finish(start(workspace, *arguments, **options))


def measured(workspace: Path, *arguments: object, code: int = 0) -> tuple[float, float]:
    """A command's seconds, and the peak megabytes of it and its workers together."""
    started, peak = time.perf_counter(), 0
    process = start(workspace, *arguments, stdout=subprocess.DEVNULL)
    while True:
        with suppress(psutil.Error):
            parent = psutil.Process(process.pid)
            peak = max(peak, sum(p.memory_info().rss for p in (parent, *parent.children(True))))
        with suppress(subprocess.TimeoutExpired):
            _, err = process.communicate(timeout=0.1)
            break
    assert process.returncode in (code, 1, 3), err
    return time.perf_counter() - started, peak / 2**20


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@dataclass(frozen=True)
class Server:
    url: str
    process: psutil.Process


@contextmanager
def serving(
    workspace: Path, *arguments: object, program: list[str] | None = None
) -> Iterator[Server]:
    """`program` must end with the option that takes the port."""
    port = free_port()
    line = [*(program or [*STREAMCUT, "serve", *map(str, arguments), "--port"]), str(port)]
    process = subprocess.Popen(line, env=environment(workspace), cwd=workspace.parent)
    url, deadline = f"http://127.0.0.1:{port}", time.monotonic() + 60
    try:
        while True:
            try:
                urllib.request.urlopen(f"{url}/_stcore/health", timeout=2).close()
                break
            except OSError:
                assert process.poll() is None and time.monotonic() < deadline, "no server came up"
                time.sleep(0.1)
        yield Server(url, psutil.Process(process.pid))
    finally:
        process.kill()
        process.wait()


@contextmanager
def chromium(*more_flags: str) -> Iterator[Any]:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--enable-unsafe-swiftshader", *more_flags]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


def settle(page: Any) -> None:
    """Wait until the page's script has finished and its charts are drawn."""
    page.wait_for_function(
        """() => document.querySelector('[data-testid=stMain] h2')
            && document.querySelector('[data-test-script-state=notRunning]')
            && !document.querySelector('[data-stale=true], [data-testid=stSkeleton]')
            && [...document.querySelectorAll('[data-testid=stPlotlyChart]')]
                .every(chart => chart.querySelector('.main-svg'))""",
        timeout=120_000,
    )


def errors_on(page: Any) -> list[str]:
    return page.get_by_test_id("stException").all_inner_texts()
