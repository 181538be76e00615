"""A result's notices: each appears where it applies, and nowhere else."""

import html
import re

import numpy as np
import pytest
from pytest import approx

from streamcut.queries import resampling

STUDY = """\
name = "study"
simulated = true
[scores]
a = "a.npy"
b = "b.npy"
[samples]
labels = "labels.csv"
[systems]
both = {{ a = 1, b = {weight} }}
one = {{ a = 1 }}
[protocol]
reference = "both"
candidate = "one"
cluster = "{cluster}"
endpoints = [{{ name = "top1", metric = "accuracy", margin_pp = {margin} }}]
"""
ROWS = np.arange(12_000)
LABELS = np.random.default_rng(0).integers(0, 5, len(ROWS))
GROUPS = {"subject": ROWS % 12, "camera": ROWS // 3000}


def stream(lead, seed=1):
    noise = np.random.default_rng(seed).normal(size=(len(ROWS), 5))
    return noise + np.eye(5)[LABELS] * np.reshape(lead, (-1, 1))


def write_study(folder, a, b, *, groups=GROUPS, cluster="subject", weight=1, margin=-50):
    np.save(folder / "a.npy", a)
    np.save(folder / "b.npy", b)
    table = np.column_stack([ROWS, LABELS, *groups.values()])
    heading = ",".join(["id", "label", *groups])
    np.savetxt(folder / "labels.csv", table, "%d", ",", header=heading, comments="")
    (folder / "study.toml").write_text(STUDY.format(cluster=cluster, weight=weight, margin=margin))
    return folder / "study.toml"


def write_loss_on_one_camera(folder, **settings):
    """Stream b helps on one camera of four, which every subject shares equally."""
    a = stream(np.where(GROUPS["camera"] == 0, 3, 9))
    return write_study(folder, a, stream(3, seed=2), **{"margin": -3.5} | settings)


@pytest.fixture
def notices(cli):
    def of(study, verdict="met"):
        result = cli("run", study, "--json").json
        assert result["verdict"] == verdict
        return [notice for notice in result["notices"] if "row order" not in notice]

    return of


def test_a_group_with_a_worse_verdict_is_named_in_every_interface(cli, notices, tmp_path):
    study = write_loss_on_one_camera(tmp_path)
    (notice,) = notices(study)
    assert "With camera as the cluster (4 levels), top-1 accuracy would be inconclusive." in notice
    cli("report", "study", "--out", tmp_path / "report.html")
    cli("bundle", "study", "--out", tmp_path / "study.zip")
    opened = cli("open", tmp_path / "study.zip", "--workspace", tmp_path / "other").out
    report = html.unescape((tmp_path / "report.html").read_text())
    for shown in (cli("run", study).out, cli("gate", "study").out, opened, report):
        assert notice in " ".join(shown.split())
    assert notices(write_loss_on_one_camera(tmp_path, cluster="camera"), "inconclusive") == []
    assert notices(write_loss_on_one_camera(tmp_path, margin=-10)) == []


def test_no_cluster_is_said_beside_the_group_that_would_fail(notices, tmp_path):
    none, camera = notices(write_loss_on_one_camera(tmp_path, cluster="none"))
    assert none.startswith("There is no cluster")
    assert camera.startswith("With camera as the cluster")


def test_a_group_of_many_levels_is_resampled_only_where_it_may_fail(notices, tmp_path, monkeypatch):
    monkeypatch.delattr(resampling, "bootstrap_many")
    groups = {"subject": GROUPS["subject"], "visit": ROWS // 4}
    assert notices(write_loss_on_one_camera(tmp_path, groups=groups)) == []
    groups["session"] = np.where(GROUPS["camera"] == 0, 0, ROWS // 50)
    (notice,) = notices(write_loss_on_one_camera(tmp_path, groups=groups))
    assert notice.startswith("With session as the cluster (181 levels)")


@pytest.mark.parametrize(
    ("factor", "offset", "weight", "expected"),
    [
        (10, 0, 1, 1),
        (0.01, 0, 1, 1),
        (3, 0, 1, 0),
        (1, 500, 1, 0),
        (100, 0, 0.01, 0),
        (1, 0, 20, 0),
    ],
)
def test_a_tenfold_scale(notices, tmp_path, factor, offset, weight, expected):
    b = factor * stream(3, seed=2) + offset
    said = notices(write_study(tmp_path, stream(3), b, weight=weight))
    assert len(said) == expected
    for notice in said:
        large, ratio = re.match(r"The scores of (\w) vary about (\d+) times", notice).groups()
        assert large == ("b" if factor > 1 else "a")
        assert int(ratio) == approx(max(factor, 1 / factor), rel=0.03)


def test_a_reference_that_is_worse_than_its_own_stream(notices, tmp_path):
    a, b = stream(3), 3 * stream(1, seed=2)
    alone, fused = ((scores.argmax(axis=1) == LABELS).mean() for scores in (a, a + b))
    (notice,) = notices(write_study(tmp_path, a, b))
    assert f"worse than its stream a alone: {fused:.2%} top-1 against {alone:.2%}" in notice


def test_a_stream_that_leads_by_chance_is_no_notice(notices, tmp_path):
    a, b = stream(3), stream(0.25, seed=2)
    alone, fused = ((scores.argmax(axis=1) == LABELS).sum() for scores in (a, a + 0.2 * b))
    assert alone > fused
    assert notices(write_study(tmp_path, a, b, weight=0.2)) == []
