"""The three lower bounds on a difference. docs/statistics.md gives the formulas.

A plan judges many simulated studies at once, so the formulas take arrays too.
"""

import math
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri, stdtrit

from streamcut.data.endpoints import Endpoint
from streamcut.queries.counts import ClassMask, Floats
from streamcut.queries.pairs import PairedDecisions

Numbers = TypeVar("Numbers", float, Floats)


def bootstrap_distance(estimate: Floats | float, replicates: Floats, alpha: float) -> Floats:
    """How far the bootstrap bound lies from the estimate. The last axis has the replicates."""
    place = math.ceil((replicates.shape[-1] - 1) * (1 - alpha))  # the "higher" quantile's
    return np.asarray(np.partition(replicates, place)[..., place] - estimate)


def bootstrap_bound(estimate: float, replicates: Floats, alpha: float) -> float:
    """The paper's one-sided basic bound.

    >>> bootstrap_bound(1.0, np.array([0.0, 1.0, 3.0]), alpha=0.05)
    -1.0
    """
    return estimate - float(bootstrap_distance(estimate, replicates, alpha))


def skew_allowance(clusters: Numbers, alpha: float) -> Numbers:
    """What the t quantile lacks if a loss sits in few clusters: Edgeworth's term at skewness 2.

    >>> round(skew_allowance(16, alpha=0.05 / 3), 4)
    0.8381
    """
    allowance: Numbers = (2 * float(ndtri(1 - alpha)) ** 2 + 1) / (3 * clusters**0.5)
    return allowance


def missed_share(clusters: int, alpha: float) -> float:
    """A kind of cluster that is rarer than this is absent from more than `alpha` of all studies.

    >>> round(missed_share(16, alpha=0.05 / 3), 2)
    0.23
    """
    return -math.expm1(math.log(alpha) / clusters)


def jackknife_error(
    estimate: Floats | float, left_out: Floats, supports: NDArray[np.bool_]
) -> Floats:
    """The first axis has the clusters. Those that do not support the endpoint are passed over."""
    count = supports.sum(axis=0)
    squares = np.square(left_out - estimate).sum(axis=0, where=supports)
    return np.asarray(np.sqrt((count - 1) / count * squares))


def jackknife_factor(clusters: NDArray[np.number], alpha: float, *, for_skew: bool) -> Floats:
    """By how many standard errors the bound lies from the estimate. NaN below two clusters."""
    counts, places = np.unique(clusters.astype(np.float64), return_inverse=True)
    factors = stdtrit(counts - 1, 1 - alpha) + (skew_allowance(counts, alpha) if for_skew else 0)
    return np.asarray(factors[places].reshape(clusters.shape))


def jackknife_distance(
    estimate: float, left_out: Floats, alpha: float, *, for_skew: bool = False
) -> float | None:
    """How far the jackknife bound lies from the estimate. None with fewer than two clusters."""
    values = left_out[~np.isnan(left_out)]
    if len(values) < 2:
        return None
    error = jackknife_error(estimate, values, np.ones(len(values), bool))
    return float(error * jackknife_factor(np.array(len(values)), alpha, for_skew=for_skew))


def _root(number: Any) -> Any:
    """Of 0 where rounding has left it below. Plain operators are quick on a single number too."""
    return ((number + abs(number)) / 2) ** 0.5


def score_bound(
    lost: Numbers, gained: Numbers, samples: Numbers, alpha: float, halvings: int = 60
) -> Numbers:
    """Tango's (1998) lower bound on a paired difference of proportions.

    >>> round(score_bound(0, 0, 60, alpha=0.05 / 3), 4)
    -0.0702
    """
    z, n = float(ndtri(1 - alpha)), samples
    step = (gained - lost) / n + 1
    low = 0 * step - 1
    for _ in range(halvings):
        step = step / 2
        delta = low + step
        b, variance = (2 * n - gained + lost) * delta - lost - gained, delta * (1 - delta)
        q = (_root(b * b + 8 * n * lost * variance) - b) / (4 * n)
        is_rejected = gained - lost - n * delta > z * _root(n * (2 * q + variance))
        low = low + step * is_rejected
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
    return float(down / pair.repeats), float(up / pair.repeats), float(n / pair.repeats)


@lru_cache(4096)  # a search meets the same counts at many steps
def score_distances(down: float, up: float, n: float, alpha: float) -> tuple[float, float]:
    """How far the score bounds lie below and above the estimate."""
    change = (up - down) / n
    return change - score_bound(down, up, n, alpha), -change - score_bound(up, down, n, alpha)
