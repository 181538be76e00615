"""What few samples in each class cost an endpoint that weighs classes equally."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expi

from streamcut.queries.counts import Floats

_MANY = 200  # samples in a class, from which the mean of 1/n is 1/(mean - 1) to four digits


@dataclass(frozen=True, eq=False)
class ClassCounts:
    counts: Floats  # the pilot's clips in each class that the endpoint covers
    clips: int  # all of the pilot's

    def inflation(self, clips: int) -> float:
        """By how much chance in the classes' sizes raises the variance, in a study of this size.

        It is the mean of 1/n over Poisson counts, against its value at the expected counts.
        Classes that are more equal than chance would make them were filled by quota.
        """
        means = self.counts * clips / self.clips
        few, seen = np.minimum(means, _MANY), -np.expm1(-means)
        inverse = np.exp(-few) * (expi(few) - np.log(few) - np.euler_gamma)
        inverse = np.where(means > _MANY, 1 / np.maximum(means - 1, 1), inverse)
        by_chance = (inverse.sum() / seen.sum() ** 2) / ((1 / means).sum() / len(means) ** 2)
        dispersion = min(1, self.counts.var() / self.counts.mean())
        return float(1 + dispersion * (by_chance - 1))
