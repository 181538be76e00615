"""The smallest designs that would settle a question, and the designs worth showing around them."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from streamcut.data import limits
from streamcut.queries.power.forecasts import ENOUGH, Design, Forecaster

MOST_CLUSTERS = 10_000
MOST_GROWTH = 100  # of a cluster's samples
_STEPS = (10, 12, 14, 16, 18, 20, 23, 26, 30, 35, 40, 45, 50, 60, 70, 80, 90)
_ROUND = (*range(2, 10), *(step * 10**power for power in range(7) for step in _STEPS))
_SHOWN = 8  # numbers of clusters


@dataclass(frozen=True, kw_only=True)
class Needs:
    """What gives enough power. None where nothing within the limits does."""

    start: Design
    clusters: int | None  # of the size of `start`'s
    samples: int | None = None  # in each of as many clusters as `start` has
    tried_samples: bool = False

    @property
    def start_suffices(self) -> bool:
        return self.clusters is not None and self.clusters <= self.start.clusters


def _round_numbers(above: int, up_to: int) -> list[int]:
    return [number for number in _ROUND if above < number <= up_to]


def _first(numbers: Sequence[int], is_enough: Callable[[int], bool]) -> int | None:
    """In strides that grow, since the answer is mostly near and power may fall again far out."""
    low, stride = 0, 4
    while low < len(numbers):
        high = min(low + stride, len(numbers)) - 1
        if is_enough(numbers[high]):
            return numbers[bisect_left(numbers, True, low, high, key=is_enough)]
        low, stride = high + 1, 2 * stride
    return None


def needs(
    forecaster: Forecaster, margins: Sequence[float], start: Design, *, is_pilot: bool
) -> Needs:
    """For a pilot that is too small, also whether larger clusters would do instead."""

    def is_enough(clusters: int, samples: int) -> bool:
        return forecaster.power(Design(clusters, samples), margins) >= ENOUGH

    is_short = is_pilot and not (start.clusters > 1 and is_enough(*start))
    most = limits.SAMPLES if start.samples == 1 else MOST_CLUSTERS
    counts = _round_numbers(start.clusters if is_short else 1, most)
    if is_pilot and not is_short:
        counts = [*_round_numbers(1, start.clusters - 1), start.clusters]
    clusters = _first(counts, lambda count: is_enough(count, start.samples))
    if not is_short or start.samples == 1:
        return Needs(start=start, clusters=clusters)
    sizes = _round_numbers(start.samples, MOST_GROWTH * start.samples)[::-2][::-1]
    samples = None
    if sizes and start.clusters > 1 and is_enough(start.clusters, sizes[-1]):
        samples = _first(sizes, lambda size: is_enough(start.clusters, size))
    return Needs(start=start, clusters=clusters, samples=samples, tried_samples=True)


def counts_around(found: Needs, *, is_pilot: bool) -> list[int]:
    """Numbers of clusters that show the power rising."""
    own = found.start.clusters if is_pilot else None
    is_independent = found.start.samples == 1
    middle = found.clusters or (own or 16) * 8
    low = min(middle // 8, own or middle) if is_independent else min(max(middle // 8, 3), own or 3)
    high = min(max(2 * middle, own or 0, 16), limits.SAMPLES)
    spaced = np.geomspace(max(low, 2), high, _SHOWN)
    rounded = {_ROUND[bisect_left(_ROUND, round(number))] for number in spaced}
    return sorted(count for count in {*rounded, own, found.clusters} if count and count > 1)
