"""Each endpoint seed by seed, and a bound on its mean difference over all possible trainings."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from streamcut.data.samples import SEED
from streamcut.queries.counts import Floats
from streamcut.queries.pairs import PairedDecisions
from streamcut.queries.scopes import values
from streamcut.queries.verdict import Estimate

FEWEST_SEEDS = 3  # two say too little about how trainings vary


@dataclass(frozen=True, eq=False, kw_only=True)
class EndpointBySeed:
    """Of levels in turn, it has the values of the estimate's level and the lowest bound."""

    estimate: Estimate
    reference: Floats
    candidate: Floats
    retraining_bound: float | None

    @property
    def differences(self) -> Floats:
        return self.candidate - self.reference


def retraining_bound(estimate: float, bound: float, by_seed: Floats, alpha: float) -> float:
    """Seeds and clusters are crossed, so their distances add in squares. `bound` has the clusters'.

    What varies with both is in both distances, which errs on the safe side.

    >>> round(retraining_bound(0.0, -0.01, np.array([-0.01, 0.0, 0.01]), alpha=0.025), 4)
    -0.0268
    """
    seeds = len(by_seed)
    of_seeds = float(stdtrit(seeds - 1, 1 - alpha) * by_seed.std(ddof=1)) / math.sqrt(seeds)
    # The macro-F1 of pooled seeds is not quite the mean of theirs.
    centre = min(estimate, float(by_seed.mean()))
    return max(centre - math.hypot(max(estimate - bound, 0), of_seeds), -1.0)


def by_seed(
    pair: PairedDecisions, estimates: Sequence[Estimate], alpha: float
) -> list[EndpointBySeed]:
    """An endpoint that chooses seeds is left out."""
    rows = np.arange(len(pair.labels)).reshape(pair.repeats, -1)
    seeds = [pair.take(of_seed) for of_seed in rows]

    def of(estimate: Estimate) -> EndpointBySeed:
        levels = list(estimate.levels.values()) or [estimate]
        table = np.array([values(seed, estimate.endpoint) for seed in seeds])  # (seeds, levels, 2)
        bounds = [
            retraining_bound(level.delta, lowest, differences, alpha)
            for level, differences in zip(levels, np.diff(table)[..., 0].T, strict=True)
            if (lowest := replace(level, search_bound=estimate.search_bound).lower_bound)
            is not None
        ]
        has_bound = pair.repeats >= FEWEST_SEEDS and len(bounds) == len(levels)
        reference, candidate = table[:, [level.level for level in levels].index(estimate.level)].T
        return EndpointBySeed(
            estimate=estimate,
            reference=reference,
            candidate=candidate,
            retraining_bound=min(bounds) if has_bound else None,
        )

    return [of(estimate) for estimate in estimates if SEED not in estimate.endpoint.groups]
