"""The allowance for skew, and the clusters that may have been missed."""

import numpy as np
from pytest import approx
from scipy import stats

from streamcut.queries.pairs import PairedDecisions
from tests.conftest import edited
from tests.test_statistics import estimates

LOSSES = np.array([2, 4, 6, 8, 10, 14, 40])  # of 2,000 samples in each cluster


def skewed_pair():
    rows = np.arange(2000 * len(LOSSES))
    labels, codes = rows % 3, rows // 2000
    candidate = np.where(rows % 2000 < LOSSES[codes], (labels + 1) % 3, labels)
    return PairedDecisions(labels=labels, reference=labels, candidate=candidate, classes=3), codes


def test_a_loss_in_few_clusters_is_not_met_on_the_t_quantile_alone():
    top1 = estimates(*skewed_pair())[0]
    differences = -LOSSES / 2000
    t_test = stats.ttest_1samp(differences, 0, alternative="greater")
    assert top1.jackknife_bound == approx(t_test.confidence_interval(1 - 0.05 / 3).low)
    allowance = 1.26707  # (2 · 2.12805² + 1) / (3 · √7)
    assert top1.cautious_bound == approx(
        top1.jackknife_bound - allowance * stats.sem(differences), abs=1e-7
    )
    assert min(top1.bootstrap_bound, top1.jackknife_bound, top1.score_bound) > -0.014
    assert (top1.verdict(-0.014), top1.verdict(-0.017)) == ("inconclusive", "met")


def test_the_upper_bound_is_the_lower_bound_of_the_swapped_pair():
    pair, codes = skewed_pair()
    swapped = PairedDecisions(
        labels=pair.labels, reference=pair.candidate, candidate=pair.reference, classes=3
    )
    for loss, gain in zip(estimates(pair, codes), estimates(swapped, codes), strict=True):
        assert gain.upper_bound == approx(-min(loss.bootstrap_bound, loss.cautious_bound))


def test_the_share_that_may_have_been_missed_is_stated(cli, scores, tmp_path):
    printed = cli("run", edited(scores, "[protocol]", "[protocol]\nalpha = 0.1")).out
    for endpoint in cli("gate", "scores", "--json").json["endpoints"]:
        assert stats.binom.pmf(0, 8, endpoint["missed_share"]) == approx(0.05)
    cli("report", "scores", "--out", tmp_path / "report.html")
    sentence = "With 8 clusters, a kind of cluster that makes up less than 31% of all may have been"
    assert sentence in " ".join(printed.split())
    assert sentence in (tmp_path / "report.html").read_text()
