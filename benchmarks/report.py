"""The report's size, and how long it takes to write and to open, on simulated scores.

python -m benchmarks.report [ROW ...] [--out FILE]
"""

import argparse
import statistics
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.timing import publish
from tests.support.driving import chromium, command, measured
from tests.support.files import write_scores

ROWS = {
    "small": {"samples": 2_000, "classes": 20, "setups": 8},
    "paper_size": {"samples": 59_477, "classes": 120, "setups": 16},
    "larger": {"samples": 200_000, "classes": 120, "setups": 200},
}
_ROUNDS = 5
_NOW = "() => performance.now() / 1000"
_MOVE = """async () => {
    const slider = document.querySelector('#margins input'), started = performance.now();
    slider.stepDown();
    slider.dispatchEvent(new Event('input', {bubbles: true}));
    await new Promise(shown => requestAnimationFrame(() => setTimeout(shown)));
    return (performance.now() - started) / 1000;
}"""


def _opening(browser: Any, report: Path) -> dict[str, float]:
    """In a fresh context, so that no script is compiled already."""
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.goto(report.as_uri())
        page.wait_for_selector("th button")
        usable = page.evaluate(_NOW)
        page.locator(".plot").first.scroll_into_view_if_needed()
        page.wait_for_selector(".plot .main-svg")
        return {
            "usable_s": usable,
            "first_figure_s": page.evaluate(_NOW),
            "margin_s": page.evaluate(_MOVE),
        }


def measure(browser: Any, size: dict[str, int]) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as name:
        workspace, report = Path(name, "workspace"), Path(name, "report.html")
        assert command(workspace, "run", write_scores(Path(name), **size)).code == 0
        seconds, megabytes = measured(workspace, "report", "scores", "--out", report)
        rounds = [_opening(browser, report) for _ in range(_ROUNDS)]
        return {
            "file_mb": report.stat().st_size / 1e6,
            "write_s": seconds,
            "write_peak_mb": megabytes,
            **{key: statistics.median(each[key] for each in rounds) for key in rounds[0]},
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of {', '.join(ROWS)}")
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    with chromium() as browser:
        publish({name: measure(browser, ROWS[name]) for name in options.rows or ROWS}, options.out)


if __name__ == "__main__":
    main()
