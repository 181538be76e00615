"""Browser sessions that try what-ifs on one study while runs write to its workspace.

python -m tests.stress.load [--sessions 10] [--seconds 120] [--out FILE]
"""

import argparse
import itertools
import tempfile
import threading
import time
from pathlib import Path

import numpy as np

from benchmarks.timing import publish
from tests.support.driving import THRIFTY, chromium, command, errors_on, serving, settle
from tests.support.files import paper_sized, write_clips, write_scores

PAGES = ("Search", "Decisions", "Classes", "Setups", "Robustness", "Clips", "Explore", "Studies")


def run_load(
    root: Path, study: Path, sessions: int, seconds: float, *, training: bool = True
) -> dict[str, object]:
    workspace, stop, written = root / "workspace", threading.Event(), []
    name = command(workspace, "run", study, "--json").json["study"]

    def keep_writing() -> None:
        for seed in itertools.takewhile(lambda _: not stop.is_set(), itertools.count(1)):
            other = (
                write_clips(root / "clips")
                if training and seed == 2
                else write_scores(root / "other", seed=seed)
            )
            written.append(command(workspace, "run", other, "--set", f"name=other{seed}"))

    writer, rng = threading.Thread(target=keep_writing), np.random.default_rng(0)
    memory, actions = [], 0
    with serving(workspace) as server, chromium(*THRIFTY) as browser:
        pages = [browser.new_context(reduced_motion="reduce").new_page() for _ in range(sessions)]
        # Each session has a margin of its own, which no other may ever show.
        for number, page in enumerate(pages):
            page.set_default_timeout(120_000)
            page.goto(f"{server.url}/?study={name}&margin.top1={-2 - number / 4}")
            settle(page)
        writer.start()
        try:
            started = time.monotonic()
            while time.monotonic() - started < seconds:
                for target in (None, "Verdict"):
                    for page in pages:
                        page.locator(".st-key-menu").get_by_text(
                            target or rng.choice(PAGES), exact=True
                        ).click()
                    for number, page in enumerate(pages):
                        slider = page.get_by_role("slider").first
                        page.get_by_text("Is the candidate good enough?").wait_for(
                            state="visible" if target else "hidden"
                        )
                        settle(page)
                        assert (
                            not errors_on(page) and not page.get_by_text("cannot be shown").count()
                        )
                        assert not target or float(slider.input_value()) == -2 - number / 4
                        actions += 1
                    memory.append(round(server.process.memory_info().rss / 2**20))
        finally:
            stop.set()
            writer.join()
    assert written and all(run.code == 0 for run in written), written
    return {
        "sessions": sessions,
        "page_views": actions,
        "runs_written": len(written),
        "server_mb": memory,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=10)
    parser.add_argument("--seconds", type=float, default=120)
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        publish(
            run_load(root, paper_sized(root / "paper"), options.sessions, options.seconds),
            options.out,
        )


if __name__ == "__main__":
    main()
