"""How much clusters really differ, once sampling noise is taken out."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri, ndtr

from streamcut.queries.counts import Floats

ONE_ERROR = float(ndtr(-1))  # the chance of being too high by a standard error or more


@dataclass(frozen=True, kw_only=True)
class Spread:
    """Standard deviations of a cluster's difference."""

    real: float
    real_high: float  # an upper limit, exceeded as often as one standard error is


def spread_between(clips: Floats, sums: Floats, squares: float) -> Spread | None:
    """By analysis of variance. None unless two clusters have clips, and one has several.

    `sums` are each cluster's, and `squares` all clips', of the changes less their mean.

    >>> round(spread_between(np.array([2.0, 2.0]), np.array([2.0, -2.0]), 4.0).real, 3)
    1.414
    """
    sums, clips = sums[clips > 0], clips[clips > 0]
    total, freedom = clips.sum(), len(clips) - 1
    if freedom < 1 or total == len(clips):
        return None
    between = (sums**2 / clips).sum()
    within = (squares - between) / (total - len(clips))
    typical_size = (total - (clips**2).sum() / total) / freedom

    def beyond_noise(mean_square: float) -> float:
        return float(np.sqrt(max(mean_square - within, 0) / typical_size))

    return Spread(
        real=beyond_noise(between / freedom),
        real_high=beyond_noise(between / chdtri(freedom, 1 - ONE_ERROR)),
    )
