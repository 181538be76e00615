"""Top-k, mean class accuracy, levels of a group and the cap, against independent oracles."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from scipy.special import softmax
from sklearn.metrics import accuracy_score, f1_score, recall_score, top_k_accuracy_score
from statsmodels.stats.proportion import proportion_confint

import streamcut
from streamcut.data.systems import System
from streamcut.queries import front
from streamcut.queries.cost import stream_costs
from streamcut.queries.estimating import estimate

CLASSES, SAMPLES, SUBJECTS = 8, 480, 6
rng = np.random.default_rng(5)
LABELS = rng.choice(CLASSES, SAMPLES, p=np.array([1, 1, 4, 9, 15, 20, 20, 30]) / 100)
SCORES = {
    name: (strength * np.eye(CLASSES)[LABELS] + rng.normal(size=(SAMPLES, CLASSES))).astype("f4")
    for name, strength in (("a", 2.0), ("b", 1.5), ("c", 1.0))
}
SUBJECT = np.arange(SAMPLES) % SUBJECTS
# Only the first two subjects have the third camera, and only the first the fourth.
CAMERA = rng.integers(0, np.select([SUBJECT == 0, SUBJECT == 1], [4, 3], 2))
GROUPS = {"subject": SUBJECT, "camera": CAMERA}
OLD, NEW = SCORES["a"], SCORES["b"]


def judged(*endpoints, **options):
    options = {"reference": "a", "candidate": "b", "cluster": "subject"} | options
    return streamcut.compare(SCORES, LABELS, groups=GROUPS, endpoints=endpoints, **options)


def top3(scores, rows):
    return top_k_accuracy_score(LABELS[rows], scores[rows], k=3, labels=range(CLASSES))


def top1(scores, rows):
    return accuracy_score(LABELS[rows], scores[rows].argmax(1))


def mean_recall(scores, rows):
    present = np.unique(LABELS[rows])
    return recall_score(LABELS[rows], scores[rows].argmax(1), labels=present, average="macro")


def not_newly_wrong(scores, rows):
    return 1 - np.mean(
        (OLD[rows].argmax(1) == LABELS[rows]) & (scores[rows].argmax(1) != LABELS[rows])
    )


def f1_on_camera_2(scores, rows):
    classes = np.unique(LABELS[CAMERA == 2])
    said = scores[rows].argmax(1)
    return f1_score(LABELS[rows], said, labels=classes, average="macro", zero_division=0)


@pytest.mark.parametrize(
    ("spec", "metric", "counted"),
    [
        ("top3", top3, True),
        ("mean_class_accuracy", mean_recall, True),
        ("mean_class_accuracy,classes=0-2", mean_recall, LABELS <= 2),
        ("newly_wrong,cap=5", not_newly_wrong, True),
        ("top3,camera=1,camera=2", top3, (CAMERA == 1) | (CAMERA == 2)),
        ("macro_f1,camera=2", f1_on_camera_2, CAMERA == 2),
        ("top1,subject=2,subject=4,camera=0", top1, np.isin(SUBJECT, [2, 4]) & (CAMERA == 0)),
    ],
)
def test_values_and_bounds_are_those_of_literal_resampling(spec, metric, counted):
    comparison = judged(spec).comparison
    protocol, (clusters, draws) = (
        comparison.evidence.protocol,
        comparison.evidence.clusters("subject"),
    )
    found = estimate(comparison.pair, clusters, protocol, draws[:25])[2]
    by_subject = [np.flatnonzero(counted & np.equal(SUBJECT, s)) for s in range(SUBJECTS)]

    def difference(subjects):
        rows = np.concatenate([by_subject[s] for s in subjects])
        return metric(NEW, rows) - metric(OLD, rows)

    every = np.concatenate(by_subject)
    assert (found.reference, found.candidate) == approx((metric(OLD, every), metric(NEW, every)))
    held = [s for s in range(SUBJECTS) if len(by_subject[s])]
    literal = np.array([difference(row) for row in draws[:25] if set(row) & set(held)])
    assert found.replicates == approx(literal, abs=1e-9)
    delta, alpha, count = difference(held), 0.05 / 3, len(held)
    assert found.bootstrap_bound == approx(
        2 * delta - np.quantile(literal, 1 - alpha, method="higher")
    )
    left_out = np.array([difference([s for s in held if s != gone]) for gone in held])
    assert found.left_out[held] == approx(left_out)
    error = np.sqrt((count - 1) / count * np.square(left_out - delta).sum())
    assert found.jackknife_bound == approx(delta - stats.t.ppf(1 - alpha, count - 1) * error)
    assert (found.clusters, found.samples) == (count, len(every))
    assert found.cautious_bound <= found.score_bound < delta < found.upper_bound


def test_the_cap_has_wilsons_bound_and_is_neither_better_nor_worse():
    result = judged("newly_wrong,cap=20", reference="c", candidate="a", margin=3)
    cap = result.to_dict()["endpoints"][2]
    _, most = proportion_confint(result.paired.lost, SAMPLES, 2 * 0.05 / 3, "wilson")
    assert (cap["margin"], cap["delta"]) == approx((-0.2, -result.paired.lost / SAMPLES))
    assert cap["score_bound"] == approx(-most)
    assert (cap["better"], cap["worse"], result.better, result.verdict) == (
        False,
        False,
        True,
        "met",
    )
    assert result.what_if(margin={"newly_wrong": 2}).verdict == "not_met"


def test_one_named_cluster_is_judged_by_its_own_samples():
    result = judged("top1,Subject=03", "top1,camera=3", margin=90)
    named, by_chance = result.comparison.estimates[2:]
    rows = np.flatnonzero(SUBJECT == 3)
    changes = 1.0 * (NEW.argmax(1) == LABELS)[rows] - (OLD.argmax(1) == LABELS)[rows]
    t = stats.t.ppf(1 - 0.05 / 4, len(rows) - 1)
    assert named.jackknife_bound == approx(changes.mean() - t * stats.sem(changes))
    assert named.replicates.std() == approx(stats.sem(changes, ddof=0), rel=0.03)
    assert (named.verdict(-0.9), by_chance.verdict(-0.9)) == ("met", "inconclusive")
    assert any("count as independent" in notice for notice in result.notices)


@pytest.mark.parametrize("cluster", ["subject", "none"])
def test_every_level_in_turn_is_the_worst_of_its_levels(cluster):
    family = judged("top1,each=subject", cluster=cluster).comparison.estimates[2]
    alone = [judged(f"top1,subject={s}", cluster=cluster).comparison.estimates[2] for s in range(6)]
    for name in ("delta", "bootstrap_bound", "cautious_bound"):
        assert getattr(family, name) == min(getattr(level, name) for level in alone)
    assert list(family.levels) == list("012345")
    assert all(
        a.upper_bound < b.upper_bound for a, b in zip(alone, family.levels.values(), strict=True)
    )
    lowest = min(level.lower_bound for level in alone)
    assert (family.verdict(lowest - 1e-9), family.verdict(lowest) != "met") == ("met", True)


def test_a_level_that_pays_fails_a_study_that_passes_on_average():
    labels, subject = np.arange(6000) % 3, np.arange(6000) // 3 % 20
    old, new = (
        np.eye(3)[labels],
        np.eye(3)[np.where(np.arange(6000) % 600 < 3, (labels + 1) % 3, labels)],
    )
    noise = np.random.default_rng(0).normal(0, 0.01, (2, 6000, 3))
    given = {"old": old + noise[0], "new": new + noise[1]}, labels
    pair = {"reference": "old", "candidate": "new", "groups": {"subject": subject}, "margin": 3}
    assert streamcut.compare(*given, **pair).verdict == "met"
    guarded = streamcut.compare(*given, **pair, endpoints="top1,each=subject")
    endpoint = guarded.to_dict()["endpoints"][2]
    assert (guarded.verdict, endpoint["level"], endpoint["delta"]) == ("not_met", "0", -0.1)
    assert endpoint["worse_than_margin"]
    assert [level["verdict"] for level in endpoint["levels"]] == ["not_met"] + 19 * ["met"]


@pytest.mark.parametrize("kind", ["cascade", "subset"])
@pytest.mark.parametrize(
    "spec",
    [
        "top3,margin=3.5",
        "mean_class_accuracy,margin=15",
        "newly_wrong,cap=5",
        "top1,each=subject,margin=14",
    ],
)
def test_the_search_respects_each(kind, spec):
    options = {"groups": GROUPS, "cluster": "subject", "margin": 60, "kind": kind}
    free = streamcut.search(SCORES, LABELS, **options)
    held = streamcut.search(SCORES, LABELS, **options, endpoints=spec)
    assert held.cost.saving < free.cost.saving
    walk = held.search.walk
    for step in walk.steps[:: max(1, len(walk.steps) // 3)]:
        found = held.evidence.estimates(walk.reference, walk.plan.system(step.index), "subject")
        assert step.bounds[2] <= found[2].cautious_bound
    assert held.verdict == ("met" if held.search.found else "not_met")


def test_a_cascades_top_k_is_that_of_the_sum_where_a_sample_stopped():
    result = judged("top3", reference=["a", "b"], candidate="a")
    cascade = {"weights": {"a": 1, "b": 1}, "exits": [{"after": ["a"], "lead": 1.0}]}
    found = result.what_if(candidate=System.parse(cascade))
    best_two = np.sort(OLD, axis=1)[:, -2:]
    scores = np.where(2 * np.diff(best_two) >= 1, OLD, OLD + NEW)
    assert found.comparison.estimates[2].candidate == approx(top3(scores, slice(None)))


ERASED = {
    "votes": np.eye(CLASSES)[OLD.argmax(axis=1)],
    "rounded probabilities": softmax(8 * OLD, axis=1).round(2),
    "whole logits": OLD.round(),
}


@pytest.mark.parametrize("erased", ERASED.values(), ids=ERASED)
@pytest.mark.parametrize("sides", ["ab", "ba"])
def test_top_k_is_refused_where_ties_would_decide_it(erased, sides):
    options = {"reference": sides[0], "candidate": sides[1]}
    with pytest.raises(streamcut.InputError, match="of b cannot tell whether the true class"):
        streamcut.compare({"a": OLD, "b": erased}, LABELS, endpoints="top3", **options)


def test_top_k_is_refused_over_stored_or_saturating_scores_but_not_in_half_precision(workspace):
    votes = {"a": ERASED["votes"], "b": softmax(NEW, axis=1)}
    streamcut.compare(votes, LABELS, drop="b").save("votes", workspace)
    with pytest.raises(streamcut.InputError, match="of a cannot tell"):
        streamcut.search(study="votes", workspace=workspace, endpoints="top7")
    options = {"drop": "b", "endpoints": "top3"}
    with pytest.raises(streamcut.InputError, match="probabilities of a cannot tell"):
        streamcut.compare({"a": 500 * OLD, "b": NEW}, LABELS, space="probabilities", **options)
    halves = streamcut.compare({"a": OLD.astype("f2"), "b": NEW}, LABELS, **options)
    assert halves.endpoints["candidate"][2] == approx(top3(OLD, slice(None)))


def test_one_margin_for_all_leaves_a_cap_as_it_is():
    result = judged("newly_wrong,cap=1%", "newly_wrong,k=3,cap=2")
    assert result.endpoints["candidate"][3] == approx(1 - np.mean(in_top3(OLD) & ~in_top3(NEW)))
    wide = result.what_if(margin=60)
    assert wide.endpoints["margin"].tolist() == [-0.6, -0.6, -0.01, -0.02]
    assert wide.verdict == "not_met"
    caps = dict.fromkeys(result.endpoints["name"][2:], 60)
    assert wide.what_if(margin=caps).verdict == "met"


def in_top3(scores):
    return (np.argsort(-scores)[:, :3] == LABELS[:, None]).any(axis=1)


def test_subsets_are_rated_by_top_k():
    comparison = judged("top3", reference=list("abc"), candidate="a").comparison
    evidence = comparison.evidence
    endpoint, costs = evidence.protocol.endpoints[2], stream_costs(comparison)
    table = front.best_subsets(evidence, comparison.reference, endpoint, costs).table
    expected = [top3(sum(SCORES[s] for s in kept), slice(None)) for kept in table["streams"]]
    assert table["quality"].tolist() == approx(expected)


def test_a_changed_group_is_a_new_protocol_and_an_unused_one_is_not():
    def key(camera, *endpoints):
        groups = {"subject": SUBJECT, "camera": camera}
        options = {"drop": "a", "groups": groups, "cluster": "subject", "endpoints": endpoints}
        return streamcut.compare(SCORES, LABELS, **options).study.protocol_key

    assert key(CAMERA) == key(CAMERA[::-1])
    assert key(CAMERA, "top1,camera=1") != key(CAMERA[::-1], "top1,camera=1")


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("top8", "every sample is in the top 8"),
        ("top0", "greater than or equal to 1"),
        ("mean_clas_accuracy", "mean_class_accuracy"),
        ("newly_wrong", "needs a cap"),
        ("top1,cap=2", "only for newly_wrong"),
        ("top1,camra=1", "camera"),
        ("top1,camera=9", "level of camera"),
        ("top1,camera=1,2", "Repeat the key"),
        ("top1,margin=nan", "finite"),
        ("top1,camera=3,subject=5", "no sample"),
        ("top3,name=top1", "another endpoint"),
        ({"metric": "macro_f1", "k": 2}, "takes no k"),
        ({"metric": "accuracy", "where": {"camera": []}}, "at least 1"),
    ],
)
def test_an_endpoint_that_cannot_be_judged_is_refused(spec, message):
    with pytest.raises(streamcut.InputError, match=message):
        judged(spec)


def test_titles_tell_endpoints_apart():
    specs = "top3,each=camera", "macro_f1,subject=1,subject=2", "top1,classes=3", "top1,margin=2"
    protocol = judged(*specs).study.protocol
    assert [(e.title, e.margin_pp) for e in protocol.endpoints] == [
        ("Top-1 accuracy", -2),
        ("Macro-F1", -1.5),
        ("Top-3 accuracy, each camera", -1),
        ("Macro-F1, subject 1 or subject 2", -1.5),
        ("Top-1 accuracy, class 3", -1),
    ]


def test_windows_of_one_video_add_no_certainty_within_a_named_cluster():
    video = np.arange(SAMPLES) % (5 * SUBJECTS)
    options = {"reference": "a", "candidate": "b", "endpoints": "top1,subject=3"}
    groups = {"subject": SUBJECT, "video": video}
    within, by_video = (
        streamcut.compare(SCORES, LABELS, groups=groups, cluster=cluster, **options)
        for cluster in groups
    )
    found, expected = within.comparison.estimates[2], by_video.comparison.estimates[2]
    assert (found.clusters, found.cautious_bound) == (5, approx(expected.cautious_bound))
    assert any("levels of video" in notice for notice in within.notices)
