"""Side-by-side timing, and the results' file."""

import json
import platform
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import Any

from streamcut.data.processes import cores


def interleaved(
    contenders: Mapping[str, Callable[[Any], object]],
    items: Sequence[Any],
    rounds: int = 3,
    *,
    warm_up: Any = None,
) -> dict[str, float]:
    """Milliseconds for an item: the mean over items of the median over rounds, after a warm-up.

    The contenders take turns on each item, so that a drift in the machine's speed meets them all.
    """
    for run in contenders.values():
        run(warm_up or items[0])
    seconds: dict[str, list[list[float]]] = {name: [[] for _ in items] for name in contenders}
    for _ in range(rounds):
        for index, item in enumerate(items):
            for name, run in contenders.items():
                started = time.perf_counter()
                run(item)
                seconds[name][index].append(time.perf_counter() - started)
    return {
        name: 1000 * sum(map(median, laps_by_item)) / len(items)
        for name, laps_by_item in seconds.items()
    }


def publish(results: dict[str, Any], out: Path | None) -> None:
    results = results | {"cores": cores(), "python": platform.python_version()}
    text = json.dumps(
        json.loads(json.dumps(results), parse_float=lambda n: float(f"{float(n):.4g}")), indent=1
    )
    print(text)
    if out:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_text(text + "\n")
