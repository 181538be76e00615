"""What simulated studies are drawn from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from streamcut.data.systems import Integers
from streamcut.queries.counts import Floats
from streamcut.queries.power.class_counts import ClassCounts


@dataclass(frozen=True, eq=False, kw_only=True)
class Population:
    """Clips of a few kinds, in clusters that differ.

    A measure is an endpoint, or one level of an endpoint that takes levels in turn. Its difference
    is the mean change of the clips that count towards it.
    """

    endpoint: Integers  # (measures,): its place in the protocol
    in_every_cluster: NDArray[np.bool_]  # (measures,): each cluster alone must pass it
    sizes: Floats  # (patterns of cluster,), with a mean of 1
    mixes: Floats  # (patterns, kinds): the share of each kind of clip
    # What one clip adds, each (measures, kinds):
    counted: Floats
    change: Floats
    scatter: Floats  # the variance of `change` within the kind
    # The same in the score bound's terms:
    samples: Floats
    lost: Floats
    gained: Floats
    scatter_correlation: Floats  # (measures, measures)
    spread: Floats  # (measures,): the SD of the clusters' true differences
    spread_correlation: Floats
    classes: list[ClassCounts | None]  # for each measure that weighs them equally

    @property
    def shares(self) -> Floats:
        """(kinds,), over all clusters."""
        return np.asarray(self.sizes @ self.mixes / len(self.sizes))

    @property
    def differences(self) -> Floats:
        return np.asarray((self.change @ self.shares) / (self.counted @ self.shares))

    def noise_share(self, samples: int) -> Floats:
        """The part of the variance between clusters of this size that comes from sampling."""
        counted = self.counted @ self.shares
        squares = (np.square(self.change) + self.scatter) @ self.shares / counted
        noise = np.maximum(squares - self.differences**2, 1e-30)
        return np.asarray(noise / (noise + np.maximum(samples * counted - 1, 0) * self.spread**2))


def assumed(lost: float, gained: float, spread: float, endpoints: int) -> Population:
    """Equal clusters and equally frequent classes, with which macro-F1 moves as accuracy does."""

    def for_all(by_kind: list[float]) -> Floats:
        return np.tile(np.array(by_kind, np.float64), (endpoints, 1))

    return Population(
        endpoint=np.arange(endpoints),
        in_every_cluster=np.zeros(endpoints, bool),
        sizes=np.ones(1),
        mixes=np.array([[lost, gained, max(1 - lost - gained, 0)]]),
        counted=for_all([1, 1, 1]),
        change=for_all([-1, 1, 0]),
        scatter=for_all([0, 0, 0]),
        samples=for_all([1, 1, 1]),
        lost=for_all([1, 0, 0]),
        gained=for_all([0, 1, 0]),
        scatter_correlation=np.eye(endpoints),
        spread=np.full(endpoints, spread),
        spread_correlation=np.ones((endpoints, endpoints)),
        classes=[None] * endpoints,
    )
