"""The subsets that are best with hindsight, against trying each one in full."""

from itertools import combinations

import numpy as np
import pytest
from pytest import approx
from scipy.special import softmax
from sklearn.metrics import f1_score

import streamcut
from streamcut.data.costs import COUNTED, Costs
from streamcut.data.systems import System
from streamcut.queries import front
from streamcut.queries.contests import Contests
from streamcut.views.words import about_front


def ensemble(streams, samples=300, classes=6):
    rng = np.random.default_rng(streams)
    labels = np.arange(samples) % classes
    common = 1.6 * np.eye(classes)[labels] + 0.5 * rng.normal(size=(samples, classes))
    scores = {
        f"m{i}": np.float32(common + rng.uniform(0.7, 1.6) * rng.normal(size=common.shape))
        for i in range(streams)
    }
    return scores, labels, streamcut.compare(scores, labels, drop="m0")


def every_subset(names):
    return [kept for size in range(len(names)) for kept in combinations(names, size + 1)]


def front_of(result, costs=COUNTED, endpoint=0):
    evidence = result.evidence
    endpoint = evidence.protocol.endpoints[endpoint]
    found = front.best_subsets(evidence, result.comparison.reference, endpoint, costs)
    return found, found.table[found.table["pareto"]].sort_values("cost")


@pytest.mark.parametrize("space", ["logits", "probabilities"])
def test_every_subset_gets_the_decisions_of_its_whole_sum(space):
    rng, names = np.random.default_rng(0), list("abcde")
    # Small whole numbers tie often and never round.
    scores = {name: np.float32(rng.integers(0, 4, (700, 110))) for name in names}
    terms = scores
    if space == "probabilities":
        scores = {name: np.float32(3 * rng.normal(size=(700, 110))) for name in names}
        terms = {name: softmax(values.astype(float), axis=1) for name, values in scores.items()}
    system = System(weights=dict(zip(names, (1, 2, 1, 4, 0.5), strict=True)), space=space)
    contests = Contests.of(system, scores, dict.fromkeys(names, "logits"))
    subsets = every_subset(names)
    members = np.array([[name in kept for name in names] for kept in subsets])
    for kept, decisions in zip(subsets, contests.decisions(members), strict=True):
        whole = sum(system.weights[name] * terms[name] for name in kept)
        assert decisions.tolist() == whole.argmax(axis=1).tolist()


@pytest.mark.parametrize(("streams", "endpoint"), [(4, 0), (7, 1), (9, 0)])
def test_the_front_is_that_of_all_subsets(streams, endpoint):
    scores, labels, result = ensemble(streams)
    costs = Costs(basis="declared", by_stream={n: 1 + i * 7 % 5 for i, n in enumerate(scores)})

    def quality(kept):
        said = sum(scores[name].astype(float) for name in kept).argmax(axis=1)
        return f1_score(labels, said, average="macro") if endpoint else (said == labels).mean()

    points = {(costs.of(kept), quality(kept)) for kept in every_subset(scores)}
    best = [p for p in points if not any(o != p and o[0] <= p[0] and o[1] >= p[1] for o in points)]
    found, shown = front_of(result, costs, endpoint)
    assert shown[["cost", "quality"]].to_numpy() == approx(np.array(sorted(best)))
    assert "exact" in about_front.coverage(found)
    assert {len(kept) for kept in found.table["streams"]} == set(range(1, streams + 1))

    evidence = result.evidence
    effects = front.contributions(
        evidence, result.comparison.reference, evidence.protocol.endpoints[endpoint]
    )
    assert effects["alone"].tolist() == approx([quality([name]) for name in scores])
    assert effects["marginal"][0] == approx(quality(scores) - quality(list(scores)[1:]))


def test_a_front_that_is_too_dear_to_enumerate_is_close_and_says_so(monkeypatch):
    exact = front_of(ensemble(12)[2])[0].table
    monkeypatch.setattr(front, "WORK", front.WORK // 20)
    found = front_of(ensemble(12)[2])[0]
    assert found.tried < found.possible / 3
    assert "best found" in about_front.coverage(found)
    best, ours = (table.groupby("cost")["quality"].max() for table in (exact, found.table))
    assert ours.tolist() == approx(best.tolist(), abs=0.01)
