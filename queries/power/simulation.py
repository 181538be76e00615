"""Simulated studies of one population, each judged by the verdict's own bounds."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.random import Generator, default_rng

from streamcut.data.protocol import draw_clusters
from streamcut.data.systems import Integers
from streamcut.queries import bounds
from streamcut.queries.counts import Floats
from streamcut.queries.power.population import Population

_SEED = 141_421
_POOL = 8192  # simulated clusters of one size, from which all studies draw theirs
_MOST_DRAWN = 64  # clusters in a study; more only narrow its noise, by the square root law
_REPLICATES = 200  # enough to see where the bootstrap bound is the lowest, which is seldom
_HALVINGS = 22  # of the score bound's bracket, to 0.00005 pp
_NO_BOUND = -1.0  # it passes no margin


@dataclass(frozen=True, eq=False)
class _Sums:
    """Over the clips of some batches, each (measures, batches). `Population` names the terms."""

    counted: Floats
    change: Floats
    squares: Floats
    samples: Floats
    lost: Floats
    gained: Floats


def _normal(rng: Generator, correlation: Floats, count: int) -> Floats:
    zeros = np.zeros(len(correlation))
    return rng.multivariate_normal(zeros, correlation, count, "ignore", method="eigh").T


def _sums(population: Population, kinds: Floats, spread: Floats, rng: Generator) -> _Sums:
    """`kinds` is (kinds, batches): how many clips of each. A batch has an effect of its own."""
    p, batches = population, kinds.shape[1]
    counted, samples, scatter = p.counted @ kinds, p.samples @ kinds, p.scatter @ kinds
    # A single clip's variance holds its cluster's effect already, hence n(n - 1) for n squared.
    effect = spread[:, None] * np.sqrt(np.maximum(counted - 1, 0) / np.maximum(counted, 1))
    effect *= _normal(rng, p.spread_correlation, batches)
    noise = np.sqrt(scatter) * _normal(rng, p.scatter_correlation, batches)
    lost, gained = p.lost @ p.shares, p.gained @ p.shares
    by_gains = (gained / np.maximum(lost + gained, 1e-12))[:, None]
    return _Sums(
        counted=counted,
        change=p.change @ kinds + noise + effect * counted,
        squares=np.square(p.change) @ kinds + scatter,
        samples=samples,
        lost=p.lost @ kinds - (1 - by_gains) * effect * samples,
        gained=p.gained @ kinds + by_gains * effect * samples,
    )


def _score_distance(lost: Floats, gained: Floats, samples: Floats, alpha: float) -> Floats:
    lost, gained = np.clip(lost, 0, samples), np.clip(gained, 0, samples)
    return (gained - lost) / samples - bounds.score_bound(lost, gained, samples, alpha, _HALVINGS)


class _Judged(NamedTuple):
    """Each (measures, studies): the difference, and how far below it two bounds lie."""

    delta: Floats
    resampled: Floats  # the lower of the bound with skew and the bootstrap's
    score: Floats


def _clip_by_clip(sums: _Sums, alpha: float) -> _Judged:
    """Each batch as a study of independent clips."""
    clips = sums.counted
    delta = sums.change / clips
    error = np.sqrt(np.maximum(sums.squares / clips - delta**2, 0) / (clips - 1))  # the jackknife's
    return _Judged(
        delta,
        error * bounds.jackknife_factor(clips, alpha, for_skew=True),
        _score_distance(sums.lost, sums.gained, sums.samples, alpha),
    )


@lru_cache(maxsize=4)
def _members(studies: int) -> Integers:
    """(clusters, studies), in the pool. A larger study holds a smaller, so curves are smooth."""
    rng, count = default_rng(_SEED + 1), _MOST_DRAWN * studies
    rounds = [rng.permutation(_POOL) for _ in range(count // _POOL + 1)]
    return np.concatenate(rounds)[:count].reshape(_MOST_DRAWN, -1)


class Simulation:
    """Seeded, so a design always gets the same answer. No margin enters it."""

    def __init__(self, population: Population, alpha: float) -> None:
        self._population, self._alpha = population, alpha
        self._pool, self._ranked = lru_cache(2)(self._draw_pool), lru_cache(2)(self._rank_pool)

    def lowest_bounds(self, clusters: int, samples: int, studies: int) -> Floats:
        """(measures, studies). With one sample in each cluster, the samples are independent."""
        with np.errstate(divide="ignore", invalid="ignore"):
            found = (
                self._independent(clusters, studies)
                if samples == 1
                else self._clustered(clusters, samples, studies)
            )
        return np.where(np.isfinite(found), found, _NO_BOUND)

    def _lowest(self, judged: _Judged, clusters: int, samples: int, narrowing: float = 1) -> Floats:
        """Moving the studies' mean to the truth takes away most of the simulation's own noise."""
        population, known = self._population, np.isfinite(judged.delta)
        mean = np.sum(judged.delta, axis=1, where=known) / known.sum(axis=1)
        factors = [c.factors(clusters * samples) if c else (1, 1, 1) for c in population.classes]
        on_truth, on_jackknife, on_score = np.array(factors).T[:, :, None]
        by_noise = population.noise_share(samples)[:, None]
        off = (judged.delta - mean[:, None]) * np.sqrt(1 + by_noise * (on_truth - 1))
        resampled = judged.resampled * np.sqrt(1 + by_noise * (on_jackknife - 1))
        distance = np.maximum(resampled, judged.score * np.sqrt(on_score))
        return np.asarray(population.differences[:, None] + off * narrowing - distance)

    def _independent(self, samples: int, studies: int) -> Floats:
        population, rng = self._population, default_rng(_SEED)
        kinds = rng.multinomial(samples, population.shares, studies).T.astype(np.float64)
        sums = _sums(population, kinds, 0 * population.spread, rng)
        return self._lowest(_clip_by_clip(sums, self._alpha), samples, 1)

    def _draw_pool(self, samples: int) -> _Sums:
        population, rng = self._population, default_rng(_SEED)
        patterns = np.resize(rng.permutation(len(population.sizes)), _POOL)
        sizes = np.floor(samples * population.sizes[patterns] + rng.random(_POOL))
        kinds = rng.multinomial(np.maximum(sizes, 1).astype(int), population.mixes[patterns])
        return _sums(population, kinds.T.astype(np.float64), population.spread, rng)

    def _rank_pool(self, samples: int) -> Floats:
        """Each cluster's bound as a study of its own, from the lowest up."""
        pool = self._pool(samples)
        own = self._lowest(_clip_by_clip(pool, self._alpha), 1, samples)
        return np.sort(np.where(pool.counted > 0, np.nan_to_num(own, nan=_NO_BOUND), 1.0), axis=1)

    def _clustered(self, clusters: int, samples: int, studies: int) -> Floats:
        pool, members = self._pool(samples), _members(studies)[:clusters]
        narrowing = np.sqrt(len(members) / clusters)

        def totals(terms: Floats, rate: Floats) -> Floats:
            drawn = np.stack([row[members].sum(axis=0) for row in terms]) / len(members)
            usual = (rate @ self._population.shares * samples)[:, None]
            return np.asarray(clusters * (usual + (drawn - usual) * narrowing))

        rows = [
            self._by_cluster(counted[members], change[members], clusters)
            for counted, change in zip(pool.counted, pool.change, strict=True)
        ]
        delta, distance = np.stack(rows, axis=1)
        p = self._population
        score = _score_distance(
            totals(pool.lost, p.lost),
            totals(pool.gained, p.gained),
            totals(pool.samples, p.samples),
            self._alpha,
        )
        lowest = self._lowest(_Judged(delta, distance, score), clusters, samples, narrowing)
        if (chosen := p.in_every_cluster).any():
            lowest[chosen] = self._worst_cluster(clusters, samples, studies)[chosen]
        return lowest

    def _by_cluster(self, counted: Floats, change: Floats, clusters: int) -> tuple[Floats, Floats]:
        """One measure's difference in each study, and the larger of two bounds' distances."""
        drawn, clips, total = len(counted), counted.sum(axis=0), change.sum(axis=0)
        delta, supports = total / clips, counted > 0
        left_out = (total - change) / (clips - counted)
        error = bounds.jackknife_error(delta, left_out, supports) * np.sqrt(drawn / clusters)
        supporting = supports.sum(axis=0) * clusters // drawn
        distance = error * bounds.jackknife_factor(supporting, self._alpha, for_skew=True)
        if drawn < clusters:  # resamples are then near normal, and their bound is never the lowest
            return delta, distance
        draws = draw_clusters(drawn, _REPLICATES, _SEED)
        times = (draws[:, :, None] == np.arange(drawn)).sum(axis=1, dtype=np.float32).T
        resampled = np.matmul(change.T, times, dtype=np.float32)
        resampled /= np.matmul(counted.T, times, dtype=np.float32)
        np.copyto(resampled, delta[:, None], where=np.isnan(resampled))
        return delta, np.maximum(distance, bounds.bootstrap_distance(delta, resampled, self._alpha))

    def _worst_cluster(self, clusters: int, samples: int, studies: int) -> Floats:
        """The lowest of so many clusters' own bounds, drawn from the law of a minimum."""
        chances = (default_rng(_SEED).permutation(studies) + 0.5) / studies
        return self._ranked(samples)[:, ((1 - chances ** (1 / clusters)) * _POOL).astype(int)]
