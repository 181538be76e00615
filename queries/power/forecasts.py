"""A design's chance of the verdict `met`, from a pilot or from assumptions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from streamcut.data.errors import InputError
from streamcut.data.protocol import Protocol
from streamcut.queries.counts import Floats
from streamcut.queries.evidence import Comparison
from streamcut.queries.power import pilot
from streamcut.queries.power.pilot import Measure
from streamcut.queries.power.population import Population
from streamcut.queries.power.simulation import Simulation

ENOUGH = 0.8  # the power that counts as settling it
_STUDIES, _FEWEST_STUDIES, _FULL_MEASURES = 1000, 250, 8
_MORE_IF_INDEPENDENT = 4  # such studies are cheaper, and their few flips make power noisier


class Design(NamedTuple):
    clusters: int
    samples: int  # in each cluster, on average. With 1 the samples are independent.


class Forecaster:
    """`named` has the endpoints about one of the pilot's own clusters, which others do not help."""

    def __init__(
        self,
        protocol: Protocol,
        population: Population | None,
        named: Population | None = None,
        pilot_clusters: int = 1,
    ) -> None:
        self._protocol, self._pilot_clusters = protocol, pilot_clusters
        populations = [p for p in (population, named) if p]
        measures = sum(len(p.endpoint) for p in populations)
        self._studies = max(_FEWEST_STUDIES, min(_STUDIES, _STUDIES * _FULL_MEASURES // measures))
        self.needs_clusters = bool(named or (population and population.in_every_cluster.any()))
        self._parts = [
            (p.endpoint, Simulation(p, protocol.endpoint_alpha), p is named) for p in populations
        ]
        self.lowest_bounds = lru_cache(maxsize=256)(self._lowest_bounds)

    def studies(self, design: Design) -> int:
        return self._studies * (_MORE_IF_INDEPENDENT if design.samples == 1 else 1)

    def _lowest_bounds(self, design: Design) -> Floats:
        """(endpoints, studies). A study is met if all of its are above their margins."""
        if design.samples == 1 and self.needs_clusters:
            raise InputError(
                "an endpoint of this study is about single clusters, so its samples cannot be "
                "independent. Plan for clusters of 2 samples or more."
            )
        studies = self.studies(design)
        lowest = np.ones((len(self._protocol.endpoints), studies))
        for endpoints, simulation, is_named in self._parts:
            drawn = Design(self._pilot_clusters * design.samples, 1) if is_named else design
            by_measure = simulation.lowest_bounds(*drawn, studies)
            for place, found in zip(endpoints, by_measure, strict=True):
                np.minimum(lowest[place], found, out=lowest[place])
        return lowest

    def power(self, design: Design, margins: Sequence[float]) -> float:
        return float((margins < self.lowest_bounds(design).T).all(axis=1).mean())


def smallest_margin(lowest_bounds: Floats) -> float | None:
    """The margin nearest to 0 that enough studies pass. None if too many have no bound."""
    reached = np.quantile(lowest_bounds, 1 - ENOUGH, method="lower")
    return None if reached <= -1 else min(float(reached), 0.0)


@dataclass(frozen=True, eq=False)
class Pilot:
    """A comparison's figures, taken for the truth. `spread` stands in for what they show of it."""

    comparison: Comparison
    spread: float | None = None

    @classmethod
    def of(cls, comparison: Comparison, spread: float | None = None) -> "Pilot":
        systems = repr(comparison.reference), repr(comparison.candidate)
        key = "pilot", *systems, comparison.is_frozen, comparison.search_bounds, spread
        return comparison.evidence.remember(key, lambda: cls(comparison, spread))

    @property
    def protocol(self) -> Protocol:
        return self.comparison.evidence.protocol

    @cached_property
    def design(self) -> Design:
        clips = self.comparison.pair.clips
        if (column := self.protocol.cluster) is None:
            return Design(clips, 1)
        count = len(self.comparison.evidence.samples.groups[column].levels)
        return Design(count, max(2, round(clips / count)))

    @property
    def measure_count(self) -> int:
        """At no cost. The clusters in turn are one measure."""
        estimates = self.comparison.estimates
        return sum(
            1 if e.endpoint.each in (None, self.protocol.cluster) else len(e.levels)
            for e in estimates
        )

    @cached_property
    def measures(self) -> list[Measure]:
        """A search's answer is flattered by having been chosen. It loses what its bounds lose."""
        comparison, column = self.comparison, self.protocol.cluster
        clusters = None if column is None else comparison.evidence.samples.groups[column]
        flattery = [
            0.0
            if e.search_bound is None or e.cautious_bound is None
            else max(e.cautious_bound - e.search_bound, 0.0)
            for e in comparison.estimates
        ]
        return [
            replace(m, difference=m.difference - flattery[m.endpoint])
            for m in pilot.measures(comparison.pair, self.protocol.endpoints, clusters)
        ]

    @property
    def knows_spread(self) -> bool:
        return self.spread is not None or all(m.spread or m.of_named_cluster for m in self.measures)

    @cached_property
    def _populations(self) -> list[tuple[list[Measure], Population | None]]:
        """Of the endpoints on all clusters, then of those on a named one."""
        clips, column = self.comparison.pair.clips, self.protocol.cluster
        cluster_of_clip = np.zeros(clips, np.int64)
        if column is not None:
            cluster_of_clip = self.comparison.evidence.samples.groups[column].codes[:clips]
        parts = [[m for m in self.measures if m.of_named_cluster == n] for n in (False, True)]
        return [(ms, pilot.population_of(ms, cluster_of_clip) if ms else None) for ms in parts]

    def _forecaster(self, *, was_lucky: bool) -> Forecaster:
        def truth(measures: list[Measure], population: Population) -> Population:
            if was_lucky:
                errors = np.array([[m.error] for m in measures])
                population = replace(
                    population,
                    change=population.change - errors * population.counted,
                    spread=np.array([m.spread.real_high if m.spread else 0.0 for m in measures]),
                )
            if self.spread is None:
                return population
            alike = np.ones_like(population.spread_correlation)
            return replace(population, spread=self.spread * alike[0], spread_correlation=alike)

        usual, named = (p and truth(measures, p) for measures, p in self._populations)
        return Forecaster(self.protocol, usual, named, self.design.clusters)

    @cached_property
    def forecaster(self) -> Forecaster:
        return self._forecaster(was_lucky=False)

    @cached_property
    def if_lucky(self) -> Forecaster:
        """For a truth that is a standard error worse, in its differences and in its spreads."""
        return self._forecaster(was_lucky=True)
