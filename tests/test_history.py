"""The verdicts of a study's earlier versions."""

import numpy as np

import streamcut
from streamcut.queries import catalogue


def test_each_version_has_its_own_verdict_and_no_scores_are_read(workspace, monkeypatch):
    labels, rows = np.arange(1200) % 4, np.arange(1200)
    right = np.eye(4)[labels]
    slipping = 2 * np.eye(4)[np.where(rows % 25 == 0, (labels + 1) % 4, labels)]
    versions = [
        ("met", {"drop": "slipping"}),
        ("not_met", {"drop": "right"}),
        ("met", {"drop": "right", "margin": 10}),
        ("inconclusive", {"drop": "right", "margin": 10, "groups": rows % 25 // 7}),
        ("met", {"drop": "right", "margin": 10, "groups": rows // 100}),
    ]
    for verdict, options in versions:
        result = streamcut.compare({"right": 9 * right, "slipping": slipping}, labels, **options)
        assert result.save("study", workspace).verdict == verdict
    newest = streamcut.load("study", workspace)
    what_if = newest.what_if(margin=0, candidate={"right": 1})
    assert (newest.verdict, what_if.verdict) == ("met", "not_met")
    monkeypatch.delattr(catalogue, "load_scores")
    for result in (newest, what_if):
        assert [verdict for _, verdict in result.history()] == [v for v, _ in versions[::-1]]
