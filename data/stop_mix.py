"""Where the test samples stop in two timed systems, and which of them each clip stands for."""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from streamcut.data import limits
from streamcut.data.systems import Integers
from streamcut.data.validated import Validated

EVERY_STAGE = ", every stage"  # ends the name of a regime in which no clip may stop early


class StopMix(Validated):
    """A stratum is the samples with one last stage in the reference and one in the candidate."""

    strata: tuple[tuple[NonNegativeInt, NonNegativeInt], ...] = Field(min_length=1)
    stages: tuple[PositiveInt, PositiveInt]  # how many each system has
    of_clip: tuple[NonNegativeInt, ...]  # each timed clip's stratum
    # A cluster's samples by stratum. Clusters with equal counts are listed once, with their number.
    counts: tuple[tuple[NonNegativeInt, ...], ...] = Field(min_length=1)
    clusters: tuple[PositiveInt, ...]
    seeds: PositiveInt = 1  # how many samples each clip makes

    @model_validator(mode="after")
    def _check(self) -> Self:
        sizes = {len(row) for row in self.counts}
        if sizes != {len(self.strata)} or len(self.clusters) != len(self.counts):
            raise ValueError("each cluster needs a count for each stratum.")
        samples = [sum(row) * n for row, n in zip(self.counts, self.clusters, strict=True)]
        if min(samples) < 1 or sum(samples) > limits.SAMPLES:
            raise ValueError(f"each cluster needs a sample, and all at most {limits.SAMPLES:,}.")
        if set(self.of_clip) != set(range(len(self.strata))):
            raise ValueError("each stratum needs a timed clip.")
        return self

    @property
    def by_cluster(self) -> Integers:
        """(clusters, strata)"""
        return np.repeat(np.array(self.counts, np.int64), self.clusters, axis=0)

    @property
    def shares(self) -> NDArray[np.float64]:
        samples = np.array(self.clusters) @ np.array(self.counts, np.float64)
        return np.asarray(samples / samples.sum())
