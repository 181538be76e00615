"""The verdict without a cluster is that of a study that never had it."""

from dataclasses import replace

import numpy as np
import pytest

import streamcut
from streamcut.queries.influence import clustered_by, most_influential, with_least_room
from streamcut.views.words import about_influence


def compared(lost_by_site, keep=lambda site: site >= 0, **options):
    site = np.repeat(np.arange(len(lost_by_site)), 300)
    labels, place = np.arange(len(site)) % 3, np.arange(len(site)) % 300
    new = np.where(place < np.array(lost_by_site)[site], (labels + 1) % 3, labels)
    rows = keep(site)
    return streamcut.compare(
        {"old": 9 * np.eye(3)[labels[rows]] - 1, "new": 3 * np.eye(3)[new[rows]] - 1},
        labels[rows],
        drop="old",
        groups={"site": site[rows], "lab": 0 * site[rows]},
        cluster="site",
        **options,
    )


def extremes_of(result):
    comparison = result.comparison
    return most_influential(comparison, "site", with_least_room(clustered_by(comparison, "site")))


def test_one_cluster_can_carry_the_verdict():
    lost = [1, 0, 1, 40, 1, 2, 1, 1]
    result = compared(lost)
    extremes = extremes_of(result)
    assert [(each.cluster, each.ties) for each in extremes] == [("3", 0), ("1", 0)]
    for each in extremes:
        alone = compared(lost, lambda site, each=each: site != int(each.cluster))
        assert result.verdict_on(each.estimates) == alone.verdict
        assert [(e.bootstrap_bound, e.cautious_bound) for e in each.estimates] == [
            pytest.approx((e.bootstrap_bound, e.cautious_bound)) for e in alone.comparison.estimates
        ]
    judged = [(each, result.verdict_on(each.estimates)) for each in extremes]
    assert about_influence.without_each(judged, result.verdict, "site", 2) == (
        "The cluster that matters most is site 3. Without it, the difference in top-1 accuracy "
        "goes from −1.96 pp to −0.33 pp, and the verdict does not survive: not met becomes met. "
        "Without site 1, at the other extreme, it is −2.24 pp, and the verdict survives: it is "
        "still not met."
    )


def test_an_endpoint_on_each_cluster_points_to_the_one_that_fails():
    result = compared([0, 0, 0, 0, 9, 0, 1, 0], margin=3, endpoints=["top1,each=site,margin=3"])
    first, _ = extremes_of(result)
    assert (first.cluster, first.delta) == ("4", pytest.approx(-1 / 300))
    assert (result.verdict, result.verdict_on(first.estimates)) == ("not_met", "met")


def test_few_clusters():
    result = compared([0, 0])
    assert with_least_room(clustered_by(result.comparison, "lab")) is None
    (either,) = extremes_of(result)
    assert (result.verdict, result.verdict_on(either.estimates)) == ("met", "inconclusive")


def test_a_searched_answer_passes_no_more_easily_by_another_cluster_or_without_one():
    rng, place = np.random.default_rng(4), np.arange(900)
    labels = rng.integers(4, size=900)
    scores = {name: 2 * np.eye(4)[labels] + rng.normal(size=(900, 4)) for name in "abcd"}
    groups = {"site": place // 100, "day": place % 30}
    found = streamcut.search(scores, labels, groups=groups, cluster="site", margin=3)
    own, *_ = found.comparison.estimates
    by_day, *_ = clustered_by(found.comparison, "day")
    margin = own.search_bound + 1e-4
    for top1 in (by_day, *(each.estimates[0] for each in extremes_of(found))):
        assert replace(top1, search_bound=None).verdict(margin) == "met"
        assert (top1.lower_bound, top1.verdict(margin)) == (own.search_bound, "inconclusive")
