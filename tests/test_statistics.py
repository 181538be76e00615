"""The statistics against independent oracles."""

import doctest

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import optimize, stats
from sklearn.metrics import accuracy_score, confusion_matrix, f1_score
from statsmodels.stats.proportion import binom_test

from streamcut.data import fusion, systems
from streamcut.data.protocol import Protocol
from streamcut.data.samples import Grouping
from streamcut.queries import bounds
from streamcut.queries.estimating import cautious_bound, estimate
from streamcut.queries.pairs import PairedDecisions, confusion_difference, transitions
from streamcut.queries.slices import chance_band
from streamcut.queries.verdict import samples_needed

ENDPOINTS = [
    {"name": "top1", "metric": "accuracy", "margin_pp": -5},
    {"name": "rare", "metric": "accuracy", "classes": [0], "margin_pp": -5},
    {"name": "f1", "metric": "macro_f1", "margin_pp": -5},
]


def random_pair(seed, samples, classes):
    rng = np.random.default_rng(seed)
    labels = rng.integers(0, classes - 1, samples)  # the last class has no sample
    labels[0] = 0
    reference, candidate = [
        np.where(rng.random(samples) < 0.7, labels, rng.integers(0, classes, samples))
        for _ in range(2)
    ]
    return PairedDecisions(labels=labels, reference=reference, candidate=candidate, classes=classes)


def estimates(pair, codes, endpoints=ENDPOINTS, *, replicates=100, stored=True):
    protocol = Protocol.parse(
        {"reference": "a", "candidate": "b", "endpoints": endpoints, "replicates": replicates}
    )
    clusters = Grouping.of(codes)
    draws = protocol.draw(pair.labels, clusters, pair.classes) if stored else None
    return estimate(pair, clusters, protocol, draws)


def literal_differences(pair, rows):
    def metrics(said):
        true, said = pair.labels[rows], said[rows]
        f1 = f1_score(true, said, labels=np.unique(pair.labels), average="macro", zero_division=0)
        rare = (said[true == 0] == 0).mean() if (true == 0).any() else np.nan
        return np.array([accuracy_score(true, said), rare, f1])

    return metrics(pair.candidate) - metrics(pair.reference)


@settings(max_examples=10, phases=[Phase.generate])  # shrinking a failure takes minutes
@given(st.integers(0, 10**6), st.integers(12, 90), st.integers(3, 9), st.integers(2, 11))
def test_fast_bootstrap_equals_literal_resampling(seed, samples, classes, count):
    pair, codes = random_pair(seed, samples, classes), np.arange(samples) % count
    members = [np.flatnonzero(codes == cluster) for cluster in range(count)]
    pool = np.random.default_rng(223_607).integers(0, count, (1000, count))
    resamples = (np.concatenate([members[cluster] for cluster in row]) for row in pool)
    kept = [rows for rows in resamples if (pair.labels[rows] == 0).any()][:100]
    literal = np.array([literal_differences(pair, rows) for rows in kept])
    whole = literal_differences(pair, np.arange(samples))
    without = np.array(
        [literal_differences(pair, np.flatnonzero(codes != c)) for c in range(count)]
    )
    for index, estimated in enumerate(estimates(pair, codes)):
        delta = whole[index]
        assert estimated.delta == approx(delta, abs=1e-12)
        assert estimated.replicates == approx(literal[:, index], abs=1e-12)
        assert estimated.bootstrap_bound == approx(
            2 * delta - np.sort(literal[:, index])[98], abs=1e-12
        )
        supports = [index != 1 or (pair.labels[rows] == 0).any() for rows in members]
        if (g := sum(supports)) > 1:
            error = np.sqrt((g - 1) / g * ((without[supports, index] - delta) ** 2).sum())
            t, z = stats.t.ppf(1 - 0.05 / 3, g - 1), stats.norm.ppf(1 - 0.05 / 3)
            assert estimated.jackknife_bound == approx(delta - t * error)
            for_skew = delta - (t + (2 * z**2 + 1) / (3 * np.sqrt(g))) * error
            assert estimated.cautious_bound == approx(min(for_skew, estimated.score_bound))
        else:
            assert (estimated.cautious_bound, estimated.verdict(-0.9)) == (None, "inconclusive")


@pytest.mark.parametrize("size", [1, 2, 20])
def test_cautious_bound_needs_no_bootstrap_whatever_the_clusters_size(size):
    pair = random_pair(4, 40, 6)
    codes = np.random.default_rng(0).permutation(40) // size
    rest = [np.flatnonzero(codes != cluster) for cluster in range(40 // size)]
    without = np.array([literal_differences(pair, rows) for rows in rest])
    without[np.bincount(codes, pair.labels == 0) == 0, 1] = np.nan
    for expected, estimated in zip(without.T, estimates(pair, codes), strict=True):
        assert estimated.left_out == approx(expected, abs=1e-12, nan_ok=True)
        alone = cautious_bound(pair, estimated.endpoint, Grouping.of(codes), 0.05 / 3)
        assert alone == estimated.cautious_bound


def test_drawing_by_kind_has_the_same_distribution():
    pair, codes = random_pair(1, 900, 6), np.arange(900)
    both = (estimates(pair, codes, replicates=6000, stored=stored) for stored in (True, False))
    for one_by_one, by_kind in zip(*both, strict=True):
        assert stats.ks_2samp(one_by_one.replicates, by_kind.replicates).pvalue > 0.01
        assert by_kind.jackknife_bound == approx(one_by_one.jackknife_bound)


@given(st.integers(1, 40), st.integers(1, 40), st.integers(1, 500))
def test_score_bound_inverts_the_score_test(lost, gained, same):
    n, bound = lost + gained + same, bounds.score_bound(lost, gained, lost + gained + same, 0.025)

    def deviance(q):  # q is the chance of a loss, given the difference
        return -(lost * np.log(q) + gained * np.log(q + bound) + same * np.log(1 - 2 * q - bound))

    limits = max(0, -bound) + 1e-12, (1 - bound) / 2 - 1e-12
    q = optimize.minimize_scalar(deviance, bounds=limits, options={"xatol": 1e-12}).x
    z = (gained - lost - n * bound) / np.sqrt(n * (2 * q + bound * (1 - bound)))
    assert z == approx(stats.norm.ppf(0.975), abs=1e-4)


def test_macro_f1_score_bound_uses_the_harmonic_sample_size():
    labels = np.repeat([0, 1], [100, 25])
    candidate = labels.copy()
    candidate[:4], candidate[100] = 1, 0
    macro_f1 = estimates(
        PairedDecisions(labels=labels, reference=labels, candidate=candidate, classes=2),
        np.arange(125) % 5,
    )[2]
    n, lost = 80, 80 * 0.04
    assert macro_f1.score_bound == approx(
        macro_f1.delta + bounds.score_bound(lost, 0, n, 0.05 / 3) + lost / n
    )


def test_no_change_in_few_samples_is_not_proof():
    labels = np.arange(60) % 3
    top1 = estimates(
        PairedDecisions(labels=labels, reference=labels, candidate=labels, classes=3),
        np.arange(60) % 4,
    )[0]
    assert top1.cautious_bound == approx(-0.0702, abs=5e-5)
    assert [top1.verdict(margin) for margin in (0, -0.01, -0.08)] == [
        "not_met",
        "inconclusive",
        "met",
    ]
    assert not top1.shown_worse(0)
    needed = samples_needed(-0.01, 0.05 / 3)
    assert (
        bounds.score_bound(0, 0, needed - 1, 0.05 / 3)
        <= -0.01
        < bounds.score_bound(0, 0, needed, 0.05 / 3)
    )


def test_a_clear_loss_is_shown_to_be_worse():
    labels = np.arange(2000) % 3
    top1 = estimates(
        PairedDecisions(
            labels=labels,
            reference=labels,
            candidate=np.where(np.arange(2000) < 400, 0, labels),
            classes=3,
        ),
        np.arange(2000) % 7,
    )[0]
    assert (top1.verdict(-0.01), top1.shown_worse(-0.01), top1.p_adjusted(-0.01)) == (
        "not_met",
        True,
        1,
    )


def test_repeating_the_clips_under_more_seeds_adds_no_certainty():
    once, codes = random_pair(3, 200, 5), np.arange(200) % 8
    thrice = PairedDecisions(
        labels=np.tile(once.labels, 3),
        reference=np.tile(once.reference, 3),
        candidate=np.tile(once.candidate, 3),
        classes=5,
        repeats=3,
    )
    for a, b in zip(estimates(once, codes), estimates(thrice, np.tile(codes, 3)), strict=True):
        assert (b.bootstrap_bound, b.score_bound) == approx((a.bootstrap_bound, a.score_bound))


@pytest.mark.parametrize("classes", [1, 120])
def test_chance_band_is_the_adjusted_sign_test(classes):
    for flips, band in enumerate(chance_band(np.arange(40), classes)):
        for lost in range(flips + 1 if flips else 0):
            assert (abs(flips - 2 * lost) > band) == (binom_test(lost, flips) <= 0.05 / classes)


def test_transitions_and_confusions_match_scikit_learn():
    pair = random_pair(5, 500, 7)
    moves, cells = transitions(pair), confusion_difference(pair)
    expected = confusion_matrix(pair.reference, pair.candidate)
    assert expected[moves["source"], moves["target"]].tolist() == moves["samples"].tolist()
    assert moves["samples"].sum() == 500 - expected.trace()
    difference = np.zeros((7, 7), int)
    difference[cells["true"], cells["predicted"]] = cells["change"]
    assert (
        difference
        == confusion_matrix(pair.labels, pair.candidate)
        - confusion_matrix(pair.labels, pair.reference)
    ).all()


def test_clusters_sort_naturally():
    assert Grouping.of(["signer14", "signer6", "10", "2"]).levels == [
        "2",
        "10",
        "signer6",
        "signer14",
    ]


def test_fusion_is_float32_in_the_listed_order_and_ties_go_low():
    scores = {
        name: np.float32([[0, value]]) for name, value in {"a": 1e8, "b": 1, "c": -1e8}.items()
    }
    spaces = dict.fromkeys(scores, "logits")
    decided = [
        fusion.decide(systems.System.parse(dict.fromkeys(order, 1)), scores, spaces)[0]
        for order in ("abc", "acb")
    ]
    assert decided == [0, 1]


@pytest.mark.parametrize("module", [fusion, bounds])
def test_examples_in_docstrings(module):
    outcome = doctest.testmod(module)
    assert outcome.attempted
    assert not outcome.failed
