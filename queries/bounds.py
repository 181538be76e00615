"""The three lower bounds on a difference. docs/statistics.md gives the formulas."""

import math

import numpy as np
from scipy.special import ndtri, stdtrit

from data.protocol import Endpoint
from queries.counts import Floats
from queries.pairs import Pair


def bootstrap_bound(estimate: float, replicates: Floats, alpha: float) -> float:
    """The paper's one-sided basic bound.

    >>> bootstrap_bound(1.0, np.array([0.0, 1.0, 3.0]), alpha=0.05)
    -1.0
    """
    return estimate - float(np.quantile(replicates - estimate, 1 - alpha, method="higher"))


def jackknife_distance(estimate: float, left_out: Floats, alpha: float) -> float | None:
    """How far the jackknife bound lies from the estimate. None with fewer than two clusters."""
    values = left_out[~np.isnan(left_out)]
    if (count := len(values)) < 2:
        return None
    error = math.sqrt((count - 1) / count * np.square(values - estimate).sum())
    return float(stdtrit(count - 1, 1 - alpha)) * error


def score_bound(lost: float, gained: float, samples: float, alpha: float) -> float:
    """Tango's (1998) lower bound on a paired difference of proportions.

    >>> round(score_bound(0, 0, 60, alpha=0.05 / 3), 4)
    -0.0702
    """
    z, n = float(ndtri(1 - alpha)), samples
    low, high = -1.0, (gained - lost) / n
    for _ in range(60):
        delta = (low + high) / 2
        b = (2 * n - gained + lost) * delta - lost - gained
        q = (math.sqrt(max(b * b + 8 * n * lost * delta * (1 - delta), 0)) - b) / (4 * n)
        rejected = gained - lost - n * delta > z * math.sqrt(
            max(n * (2 * q + delta * (1 - delta)), 0)
        )
        low, high = (delta, high) if rejected else (low, delta)
    return low


def score_distances(pair: Pair, endpoint: Endpoint, alpha: float) -> tuple[float, float]:
    """How far the score bounds lie below and above the estimate."""
    by_class = pair.by_class
    samples, lost, gained = (by_class[name].to_numpy() for name in ("samples", "lost", "gained"))
    if endpoint.metric == "accuracy":
        covered = endpoint.covered(pair.classes)
        n, down, up = (float(column[covered].sum()) for column in (samples, lost, gained))
    else:
        sizes = np.maximum(samples, pair.repeats)
        n = pair.classes**2 / (1 / sizes).sum()
        down, up = n * (lost / sizes).mean(), n * (gained / sizes).mean()
    # A clip that is scored under several seeds is still one clip.
    n, down, up = n / pair.repeats, down / pair.repeats, up / pair.repeats
    change = (up - down) / n
    return change - score_bound(down, up, n, alpha), -change - score_bound(up, down, n, alpha)
