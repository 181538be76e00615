"""How much less a cascade may save on other samples, which would stop elsewhere."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from streamcut.queries import bounds
from streamcut.queries.counts import Floats


@dataclass(frozen=True, eq=False)
class Spending:
    """What one system costs."""

    by_cluster: Floats  # summed over the cluster's samples
    possible: Floats  # for one sample, wherever it stops


def stopping_distance(
    reference: Spending, candidate: Spending, samples: int, seeds: int, alpha: float
) -> float | None:
    """From the saving down to its bound, which has the two parts of a cautious bound."""
    if len(reference.by_cluster) < 2:
        return None
    whole, cut = (float(side.by_cluster.sum()) for side in (reference, candidate))
    saving = 1 - cut / whole
    left_out = 1 - (cut - candidate.by_cluster) / (whole - reference.by_cluster)
    distance = bounds.jackknife_distance(saving, left_out, alpha, for_skew=True)
    assert distance is not None
    z, clips = float(ndtri(1 - alpha)), samples / seeds
    most = _wilson(cut / samples, candidate.possible, clips, z)
    least = _wilson(whole / samples, reference.possible, clips, -z)
    return max(distance, saving - (1 - most / least))


def _wilson(mean: float, possible: Floats, samples: float, z: float) -> float:
    """Wilson's bound on a mean, as if every value were the least or the greatest possible."""
    least, span = float(possible.min()), float(np.ptp(possible))
    share, pull = np.clip((mean - least) / span, 0, 1) if span else 0, z * z / samples
    spread = z * np.sqrt((share * (1 - share) + pull / 4) / samples)
    return least + span * float(share + pull / 2 + spread) / (1 + pull)
