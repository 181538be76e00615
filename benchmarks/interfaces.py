"""Times every command and page, on small and large inputs.

python -m benchmarks.interfaces [--only small paper tenfold clips search] [--out FILE]
"""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from benchmarks.timing import interleaved, publish
from streamcut import load
from streamcut.data.systems import System
from tests.support.driving import SHARED, chromium, measured, serving, settle
from tests.support.files import STREAMS, paper_sized, write_clips, write_scores

PAGES = (
    "Search",
    "Decisions",
    "Classes",
    "Setups",
    "Latency",
    "Frames",
    "Robustness",
    "Plan",
    "Clips",
    "Explore",
    "Studies",
    "Upload",
    "Verdict",
)
# Milliseconds from an action until the frame after `selector`'s content has changed.
_UNTIL_CHANGED = """async ([selector, act]) => {
    const text = () => document.querySelector(selector)?.innerHTML, before = text();
    const frame = () => new Promise(requestAnimationFrame);
    window.changed = new Promise(done => document.addEventListener(act, async () => {
        const start = performance.now();
        const busy = () => !document.querySelector('[data-test-script-state=notRunning]');
        while (text() === before || !text() || busy()) {
            if (performance.now() - start > 30000) return done(null);
            await frame();
        }
        await frame();
        done(performance.now() - start);
    }, {once: true, capture: true}));
}"""


def score_commands(study: Path, workspace: Path) -> dict[str, tuple[float, float]]:
    out, files = study.parent, [study.with_name(f"{stream}.npz") for stream in STREAMS]
    lines = {
        "run": ("run", study, "--set", "name=scores"),
        "compare": ("compare", *files, "--drop", "bone", "--name", "other"),
        "gate": ("gate", "scores"),
        "plan": ("plan", "scores"),
        "list": ("list",),
        "report": ("report", "scores", "--out", out / "report.html"),
        "bundle": ("bundle", "scores", "--out", out / "bundle.zip"),
        "open": ("open", out / "bundle.zip", "--workspace", out / "opened"),
        "remove": ("remove", "other"),
    }
    return {name: measured(workspace, *line) for name, line in lines.items()}


def clip_commands(folder: Path, count: int) -> dict[str, tuple[float, float]]:
    study = write_clips(folder, clips=count)
    table = ("--table", folder / "clips.csv", "--layout", "coco-17")
    lines = {
        "data check": ("data", "check", folder / "clips", "--format", "arrays", *table),
        "run --dry-run": ("run", study, "--dry-run"),
        "run": ("run", study),
        "run again": ("run", study),
        "predict all": ("predict", folder / "clips", "--study", "clips"),
        "export": ("export", "clips", "--out", folder / "system.onnx"),
        "latency": ("latency", "clips"),
    }
    return {name: measured(folder / "workspace", *line) for name, line in lines.items()}


def until_changed(page: Any, selector: str, event: str, act: Any) -> float:
    page.evaluate(_UNTIL_CHANGED, [selector, event])
    act()
    ms = page.evaluate("window.changed")
    assert ms is not None, f"{selector} did not change"
    settle(page)
    page.wait_for_timeout(400)
    return ms


def nudged(page: Any, selector: str, keys: tuple[str, ...] = ("ArrowRight",) * 7) -> list[float]:
    slider = page.get_by_role("slider").first
    return [until_changed(page, selector, "keyup", partial(slider.press, key)) for key in keys]


def search_times(workspace: Path) -> dict[str, float]:
    """Milliseconds on the Search page, after a fresh server's Verdict. No margin is shown twice."""
    with serving(workspace) as server, chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.set_default_timeout(120_000)
        page.goto(server.url)
        settle(page)
        on_verdict = median(nudged(page, ".scatterlayer"))  # a yardstick for a busy machine
        started = time.perf_counter()
        page.locator(".st-key-menu").get_by_text("Search", exact=True).click()
        page.locator(".st-key-answer").wait_for()
        times = {"first answer": 1000 * (time.perf_counter() - started)}
        page.get_by_text("Certified saving (%)").wait_for()
        settle(page)
        times["whole page"] = 1000 * (time.perf_counter() - started)
        keys = ("ArrowLeft",) * 4 + ("End",) + ("ArrowLeft",) * 5
        moves = nudged(page, ".st-key-answer", keys)
    return times | {
        "margin, median": median(moves),
        "margin, slowest": max(moves),
        "margin on Verdict, median": on_verdict,
    }


def search_pages(folder: Path) -> dict[str, dict[str, float]]:
    """On the real ensembles in ../shared, and at the paper's size."""
    contest = SHARED / "data" / "uav-contest-scores"
    eleven = (*sorted(contest.glob("*.npy")), "--labels", contest / "labels.txt")
    lines = {
        "autsl": ("run", SHARED / "studies" / "autsl.toml"),
        "eleven models": ("compare", *eleven, "--drop", "tdgcn_j"),
        "paper": ("run", paper_sized(folder / "scores")),
    }
    for name, line in lines.items():
        measured(folder / name, *line)
    return {name: search_times(folder / name) for name in lines}


def page_times(workspace: Path) -> dict[str, Any]:
    with serving(workspace) as server, chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.set_default_timeout(120_000)
        started = time.perf_counter()
        page.goto(f"{server.url}/?study=scores")
        page.get_by_text("Dropping").wait_for()
        times = {"first verdict": 1000 * (time.perf_counter() - started)}
        page.get_by_text("Cheapest certified").wait_for()
        times["whole first screen"] = 1000 * (time.perf_counter() - started)
        settle(page)
        times["margin"] = median(nudged(page, ".scatterlayer"))
        for visit in ("first visit", "again"):
            for title in PAGES:
                link = page.locator(".st-key-menu").get_by_text(title, exact=True)
                times[f"{title}, {visit}"] = until_changed(
                    page, "[data-testid=stMain] h2", "click", link.click
                )
        page.goto(f"{server.url}/explore?study=scores&explore=Weights")
        settle(page)
        times["weights"] = median(nudged(page, ".st-key-_explored"))
        peak = next(
            line
            for line in Path(f"/proc/{server.process.pid}/status").read_text().splitlines()
            if "VmHWM" in line
        )
    return {"ms": times, "server_peak_mb": int(peak.split()[1]) / 1024}


def new_weights(workspace: Path) -> dict[str, float]:
    """Milliseconds from new weights to all bounds, against whole-array NumPy."""
    evidence = load("scores", workspace).evidence
    reference, protocol = evidence.study.systems["full4"], evidence.protocol
    scores, labels, k = evidence.scores(STREAMS), evidence.samples.labels, evidence.classes
    clusters, drawn = evidence.clusters(protocol.cluster)
    draws = np.array([np.bincount(row, minlength=len(row)) for row in drawn], np.float64)

    def plain_numpy(weights: dict[str, float]) -> list[float]:
        def per_setup(classes: np.ndarray, counted: np.ndarray | None = None) -> np.ndarray:
            counts = np.bincount(clusters.codes * k + classes, counted, draws.shape[1] * k)
            return np.vstack([np.ones(draws.shape[1]), draws]) @ counts.reshape(-1, k)

        true, sides = per_setup(labels), []
        for fusion_weights in (reference.weights, weights):
            said = sum(np.float32(w) * scores[name] for name, w in fusion_weights.items()).argmax(
                axis=1
            )
            right, predicted = per_setup(labels, said == labels), per_setup(said)
            covered = [e.covered(k) for e in protocol.endpoints if e.metric == "accuracy"]
            accuracy = [right[:, c].sum(1) / true[:, c].sum(1) for c in covered]
            sides.append(
                np.array([*accuracy, (2 * right / np.maximum(true + predicted, 1)).mean(1)])
            )
        delta = sides[1] - sides[0]
        return 2 * delta[:, 0] - np.quantile(
            delta[:, 1:], 1 - protocol.endpoint_alpha, 1, method="higher"
        )

    def ours(weights: dict[str, float]) -> list[float]:
        return [
            e.bootstrap_bound
            for e in evidence.estimates(reference, System(weights=weights), protocol.cluster)
        ]

    tried = [
        dict(zip(STREAMS, row, strict=True))
        for row in np.random.default_rng(0).random((31, 4)).tolist()
    ]
    np.testing.assert_allclose(ours(tried[0]), plain_numpy(tried[0]), atol=1e-12)
    return interleaved({"plain_numpy": plain_numpy, "ours": ours}, tried[1:], 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path)
    parser.add_argument(
        "--only", nargs="*", default=["small", "paper", "tenfold", "clips", "search"]
    )
    options, results = parser.parse_args(), {}
    makers = {
        "small": lambda folder: write_scores(folder, samples=1000, classes=20),
        "paper": paper_sized,
        "tenfold": lambda folder: write_scores(folder, samples=594_770, classes=120, setups=16),
    }
    for size in options.only:
        with tempfile.TemporaryDirectory() as name:
            folder, workspace = Path(name), Path(name, "workspace")
            if size == "search":
                results["search page, ms"] = search_pages(folder)
                continue
            if size == "clips":
                results["seconds and MB"] = {
                    "--help": measured(workspace, "--help"),
                    "example": measured(workspace, "example"),
                    "demo": measured(workspace, "demo", "--no-serve"),
                }
                results |= {f"{n} clips": clip_commands(folder / str(n), n) for n in (100, 3000)}
                continue
            results[size] = {"seconds and MB": score_commands(makers[size](folder), workspace)}
            results[size] |= {
                "pages": page_times(workspace),
                "new_weights_ms": new_weights(workspace),
            }
    publish(results, options.out)


if __name__ == "__main__":
    main()
