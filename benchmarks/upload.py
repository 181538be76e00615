"""Seconds on the Upload page, beside the command on the same simulated files.

python -m benchmarks.upload
"""

import json
import tempfile
import time
from pathlib import Path

from tests.support.driving import chromium, measured, serving, settle
from tests.support.files import STREAMS, paper_sized, write_scores


def upload_times(study: Path) -> dict[str, float]:
    files, times = [study.with_name(f"{stream}.npz") for stream in STREAMS], {}
    times["command"], _ = measured(study.parent / "by-command", "compare", *files, "--drop", "bone")
    with serving(study.parent / "by-page") as server, chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.set_default_timeout(300_000)
        page.goto(f"{server.url}/upload")
        page.locator("input[type=file]").first.set_input_files(files)
        page.get_by_text("Stream in").nth(len(files) - 1).wait_for()
        settle(page)
        page.get_by_role("combobox", name="Streams to drop").click()
        page.get_by_role("option", name="bone", exact=True).click()
        page.keyboard.press("Escape")
        steps = {"Read the files": "Store and compare", "Store and compare": "Dropping bone"}
        for button, outcome in steps.items():
            settle(page)
            started = time.perf_counter()
            page.get_by_role("button", name=button).click()
            page.get_by_text(outcome).first.wait_for()
            times[button] = time.perf_counter() - started
    return times


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        studies = {
            "4,000 samples": write_scores(Path(folder, "small")),
            "the paper's size": paper_sized(Path(folder, "large")),
        }
        print(json.dumps({name: upload_times(study) for name, study in studies.items()}, indent=2))


if __name__ == "__main__":
    main()
