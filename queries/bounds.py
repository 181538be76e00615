"""The three lower bounds on a difference. docs/statistics.md gives the formulas."""

import math

import numpy as np
from scipy.special import ndtri, stdtrit

from streamcut.data.endpoints import Endpoint
from streamcut.queries.counts import ClassMask, Floats
from streamcut.queries.pairs import PairedDecisions


def bootstrap_bound(estimate: float, replicates: Floats, alpha: float) -> float:
    """The paper's one-sided basic bound.

    >>> bootstrap_bound(1.0, np.array([0.0, 1.0, 3.0]), alpha=0.05)
    -1.0
    """
    return estimate - float(np.quantile(replicates - estimate, 1 - alpha, method="higher"))


def skew_allowance(clusters: int, alpha: float) -> float:
    """What the t quantile lacks if a loss sits in few clusters: Edgeworth's term at skewness 2.

    >>> round(skew_allowance(16, alpha=0.05 / 3), 4)
    0.8381
    """
    return (2 * float(ndtri(1 - alpha)) ** 2 + 1) / (3 * math.sqrt(clusters))


def missed_share(clusters: int, alpha: float) -> float:
    """A kind of cluster that is rarer than this is absent from more than `alpha` of all studies.

    >>> round(missed_share(16, alpha=0.05 / 3), 2)
    0.23
    """
    return -math.expm1(math.log(alpha) / clusters)


def jackknife_distance(
    estimate: float, left_out: Floats, alpha: float, *, for_skew: bool = False
) -> float | None:
    """How far the jackknife bound lies from the estimate. None with fewer than two clusters."""
    values = left_out[~np.isnan(left_out)]
    if (count := len(values)) < 2:
        return None
    error = math.sqrt((count - 1) / count * np.square(values - estimate).sum())
    allowance = skew_allowance(count, alpha) if for_skew else 0
    return (float(stdtrit(count - 1, 1 - alpha)) + allowance) * error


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


def score_counts(
    pair: PairedDecisions, endpoint: Endpoint, classes: ClassMask
) -> tuple[float, float, float]:
    """The lost, the gained and all samples, as the score bound weighs them."""
    outcomes = pair.class_outcomes[classes]
    samples, (_, lost, gained, *_) = outcomes.sum(axis=1), outcomes.T
    if not endpoint.weighs_classes_equally:
        n, down, up = (float(column.sum()) for column in (samples, lost, gained))
    else:
        sizes = np.maximum(samples, pair.repeats)
        n = len(sizes) ** 2 / (1 / sizes).sum()
        down, up = n * (lost / sizes).mean(), n * (gained / sizes).mean()
    # A clip that is scored under several seeds is still one clip.
    return down / pair.repeats, up / pair.repeats, n / pair.repeats


def score_distances(down: float, up: float, n: float, alpha: float) -> tuple[float, float]:
    """How far the score bounds lie below and above the estimate."""
    change = (up - down) / n
    return change - score_bound(down, up, n, alpha), -change - score_bound(up, down, n, alpha)
