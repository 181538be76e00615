"""What few samples in each class cost an endpoint that weighs classes equally."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expi

from streamcut.queries.counts import Floats

# F1 also divides by the predictions. Simulated accurate systems with 4 to 16 samples a class follow
# this power of the inflation, and less accurate ones stay below it.
_F1_POWER = 1.5
_MANY = 200  # samples in a class, from which the mean of 1/n is 1/(mean - 1) to four digits


@dataclass(frozen=True, eq=False)
class ClassCounts:
    counts: Floats  # the pilot's clips in each class that the endpoint covers
    clips: int  # all of the pilot's
    is_f1: bool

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

    def factors(self, clips: int) -> tuple[float, float, float]:
        """On the true variance, the jackknife's and the score bound's, against the pilot's clips.

        The jackknife's grows as the square of the true one. The pilot's clips, being left out one
        by one, bear that square for the pilot's own size.
        """
        now, then = self.inflation(clips), self.inflation(self.clips)
        power = _F1_POWER if self.is_f1 else 1
        return (now / then**2) ** power, (now / then) ** (2 * power), now / then
