"""The bootstrap's ways for many clusters, classes and replicates."""

from itertools import islice

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from sklearn.metrics import f1_score

import streamcut
from streamcut.data.protocol import Protocol, draw_clusters
from streamcut.data.samples import Grouping
from streamcut.data.store import publishing
from streamcut.queries import catalogue, kinds
from streamcut.queries.estimating import estimate
from streamcut.queries.kinds import Kinds
from streamcut.queries.pairs import PairedDecisions
from streamcut.queries.rules import RELEASE_0_2, TODAY
from tests.test_statistics import estimates, random_pair

PROTOCOL = Protocol(reference="a", candidate="b", replicates=100)


def lasting_pair(samples, classes):
    rng, labels = np.random.RandomState(0), np.arange(samples) % classes
    reference, candidate = (
        np.where(rng.rand(samples) < 0.6, labels, rng.randint(classes, size=samples))
        for _ in range(2)
    )
    return PairedDecisions(labels=labels, reference=reference, candidate=candidate, classes=classes)


def test_poisson_counts_with_the_rest_made_up_are_multinomial():
    sizes = np.array([1, 3, 1, 2])
    few = Kinds(np.arange(4), np.repeat(np.arange(4), sizes), sizes)
    drawn = np.hstack(list(islice(few.drawn_by_poisson(0), 100))).T
    drawn = drawn[~np.isnan(drawn[:, 0])].astype(int)
    assert (drawn.sum(axis=1) == 7).all()
    outcomes, seen = np.unique(drawn, axis=0, return_counts=True)
    expected = len(drawn) * stats.multinomial.pmf(outcomes, 7, sizes / 7)
    often = expected > 10
    cells = (np.append(each[often], len(drawn) - each[often].sum()) for each in (seen, expected))
    assert stats.chisquare(*cells).pvalue > 0.01


@pytest.mark.parametrize("mean", [0.99, 40, 3e6])
def test_the_table_draws_from_the_poisson_distribution(mean):
    drawn = kinds._Poisson(mean).draw(np.random.RandomState(0), 1_000_001)
    edges = np.unique(stats.poisson.ppf([1e-4, *np.arange(0.05, 1, 0.05), 1 - 1e-4], mean))
    shares = np.diff(stats.poisson.cdf(edges, mean), prepend=0, append=1)
    assert (
        stats.chisquare(np.bincount(np.searchsorted(edges, drawn)), shares * len(drawn))[1] > 0.01
    )


def test_drawing_by_poisson_has_the_same_distribution_on_any_number_of_cores(monkeypatch):
    pair, codes = random_pair(1, 900, 6), np.arange(900)
    stored = estimates(pair, codes, replicates=4000)
    monkeypatch.setattr(kinds, "_QUICK_DRAWS", 0)
    by_cores = []
    for cores in (1, 3):
        monkeypatch.setattr(kinds, "cores", lambda cores=cores: cores)
        by_cores.append(estimates(pair, codes, replicates=4000, stored=False))
    for one_by_one, alone, threaded in zip(stored, *by_cores, strict=True):
        assert alone.replicates.tolist() == threaded.replicates.tolist()
        assert stats.ks_2samp(one_by_one.replicates, alone.replicates).pvalue > 0.01


@pytest.mark.parametrize(
    ("samples", "classes", "rules", "expected"),
    [
        (2000, 20, TODAY, [-0.0055, -0.001297429427]),
        (20_000, 300, RELEASE_0_2, [-0.01895, -0.018986015183]),
    ],
)
def test_bounds_without_stored_draws_are_those_of_release_0_2(samples, classes, rules, expected):
    pair, clusters = lasting_pair(samples, classes), Grouping.of(np.arange(samples))
    found = estimate(pair, clusters, PROTOCOL, None, rules=rules)
    assert [e.bootstrap_bound for e in found] == approx(expected, abs=1e-11)


@pytest.mark.parametrize(
    ("classes", "codes"),
    [(300, np.arange(600) % 200), (2, np.minimum(np.arange(20_000)[::-1], 999))],
    ids=["sparse counts", "sums past float32"],
)
def test_replicates_equal_weighted_scikit_learn(classes, codes):
    pair, count = lasting_pair(len(codes), classes), codes.max() + 1
    draws = draw_clusters(count, 2, seed=0)
    draws[0, 1:] = count - 1
    macro_f1 = estimate(pair, Grouping.of(codes), PROTOCOL, draws)[1]
    for row, replicate in zip(draws, macro_f1.replicates, strict=True):
        weights = np.bincount(row, minlength=count)[codes]
        reference, candidate = (
            f1_score(pair.labels, said, average="macro", sample_weight=weights, zero_division=0)
            for said in (pair.reference, pair.candidate)
        )
        assert replicate == approx(candidate - reference, abs=1e-12)


def test_draws_that_are_written_and_read_in_parts_come_back_whole(scores, workspace, monkeypatch):
    monkeypatch.setattr(publishing, "_DRAWS_IN_MEMORY", 0)
    monkeypatch.setattr(catalogue, "_DRAWS_AT_ONCE", 8 * 3000)
    evidence = streamcut.run(scores, workspace=workspace).evidence
    expected = np.random.default_rng(223_607).integers(0, 8, (10_000, 8))
    assert np.array_equal(evidence.source.frozen_draws(8), expected)
