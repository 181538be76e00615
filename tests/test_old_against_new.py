"""Any two sets of streams, and when the candidate is called better or worse."""

import numpy as np
import pytest
from statsmodels.stats.contingency_tables import SquareTable, mcnemar

import streamcut

SIZE = 2000


def models(lost, gained, size=SIZE):
    """Simulated predictions of two models that differ in so many samples."""
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 4, size)
    old, new, rows = labels.copy(), labels.copy(), rng.permutation(size)
    for said, wrong in ((new, rows[:lost]), (old, rows[lost : lost + gained])):
        said[wrong] = (labels[wrong] + rng.integers(1, 4, len(wrong))) % 4
    return {"old": old, "new": new}, labels


def judged(lost, gained, **options):
    return streamcut.compare(*models(lost, gained), reference="old", candidate="new", **options)


def test_two_real_models_give_mcnemars_counts_and_a_direction(shared, cli):
    folder = shared / "data/uav-contest-scores"
    files = {"weak": folder / "ctrgcn_jm_3d.npy", "strong": folder / "ctrgcn_j.npy"}
    labels = np.loadtxt(folder / "labels.txt", dtype=int)
    weak, strong = (np.load(file).argmax(axis=1) == labels for file in files.values())
    table = SquareTable.from_data(np.stack([weak, strong], axis=1)).table
    given = [*(f"{name}={file}" for name, file in files.items()), "--labels", folder / "labels.txt"]

    up = cli("compare", *given, "--reference", "weak", "--candidate", "strong", "--json").json
    paired = up["paired"]
    ours = [[paired["both_wrong"], paired["gained"]], [paired["lost"], paired["both_correct"]]]
    assert ours == table.tolist()
    assert mcnemar(table).statistic == paired["lost"] and mcnemar(table).pvalue < 1e-10
    top1 = up["endpoints"][0]
    assert top1["delta"] == pytest.approx(0.0875) and up["interval_level"] == pytest.approx(0.95)
    # With this many samples the interval is close to Wald's, and the guards only widen it.
    half = 1.96 * np.std(strong.astype(int) - weak, ddof=1) / np.sqrt(len(labels))
    assert top1["interval"] == pytest.approx([0.0875 - half, 0.0875 + half], abs=0.0015)
    assert (up["verdict"], up["better"], up["worse"]) == ("met", True, False)
    assert [(e["better"], e["worse"]) for e in up["endpoints"]] == [(True, False)] * 2
    assert cli("gate", up["study"], "--better").code == 0

    down = streamcut.compare(files, labels, reference="strong", candidate="weak").to_dict()
    assert (down["verdict"], down["better"], down["worse_than_margin"]) == ("not_met", False, True)
    assert [(e["better"], e["worse"]) for e in down["endpoints"]] == [(False, True)] * 2


@pytest.mark.parametrize(
    ("lost", "gained", "margin", "found", "words"),
    [
        (20, 120, 1, ("met", True, False, False), "shown to be better on every endpoint"),
        (5, 8, 1, ("met", False, False, False), "rules out a loss"),
        (60, 10, 5, ("met", False, True, False), "worse, but within the margin"),
        (100, 95, 1, ("not_met", False, False, False), "too little data"),
        (60, 10, 2.5, ("not_met", False, True, False), "Whether by more than the margin"),
        (120, 20, 1, ("not_met", False, True, True), "worse, by more than the margin"),
    ],
)
def test_a_shown_loss_is_told_from_too_little_data(lost, gained, margin, found, words):
    result = judged(lost, gained, margin=margin)
    assert (result.verdict, result.better, result.worse, result.worse_than_margin) == found
    assert words in repr(result) and "95% interval" in repr(result)
    assert ("worse" in repr(result)) == result.worse


def test_one_cluster_shows_nothing():
    result = judged(0, 300, groups={"site": ["a"] * SIZE}, cluster="site")
    assert (result.verdict, result.better) == ("inconclusive", False)
    assert result.to_dict()["endpoints"][0]["interval"] is None


def test_gate_asks_for_better_only_when_told(cli, workspace):
    judged(5, 8).save("level", workspace)
    assert cli("gate", "level").code == 0
    strict = cli("gate", "level", "--better")
    assert strict.code == 1 and "Better: not shown" in strict.out
    assert cli("gate", "level", "--better", "--json").json["better"] is False


@pytest.fixture
def three():
    rng = np.random.default_rng(1)
    labels = rng.integers(0, 5, 600)
    return {name: 2 * np.eye(5)[labels] + rng.normal(size=(600, 5)) for name in "abc"}, labels


@pytest.mark.parametrize(
    ("reference", "candidate", "saving", "words"),
    [
        ("ab", "bc", 0, "Each system takes 2"),
        ("a", "bc", -1, "100.0% more"),
        ("bc", "a", 0.5, "50"),
    ],
)
def test_any_two_sets_are_fused_with_their_own_weights(three, reference, candidate, saving, words):
    (scores, labels), weights = three, {"a": 1, "b": 3, "c": 0.5}
    result = streamcut.compare(
        scores, labels, reference=list(reference), candidate=list(candidate), weights=weights
    )
    right = [
        (sum(weights[name] * scores[name] for name in side).argmax(axis=1) == labels).mean()
        for side in (reference, candidate)
    ]
    assert result.endpoints.loc[0, ["reference", "candidate"]].tolist() == pytest.approx(right)
    assert result.cost.saving == saving and words in str(result)


def test_a_subset_is_the_same_protocol_however_it_is_asked_for(three):
    named = streamcut.compare(*three, reference=list("abc"), candidate=list("ab"))
    assert named.study.protocol_key == streamcut.compare(*three, drop="c").study.protocol_key


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"candidate": "b"}, "needs a reference"),
        ({"reference": "a"}, "name a reference and a candidate"),
        ({"reference": "a", "keep": "b"}, "name them as the candidate"),
        ({"reference": "a", "candidate": "a"}, "the same streams"),
        ({"reference": "a", "candidate": "b", "drop": "c"}, "not both"),
        ({"reference": "a", "candidate": "d"}, "stream 'd'"),
        ({"reference": "c", "candidate": ["a", "b"], "weights": [1, 2, 3]}, "List the files as"),
        ({"reference": "a", "candidate": ["b", "c"], "weights": [1, 0, 3]}, "above 0"),
    ],
)
def test_unclear_systems_are_refused(three, options, message):
    with pytest.raises(streamcut.InputError, match=message):
        streamcut.compare(*three, **options)


def test_dropping_one_of_two_files_names_the_fusion_and_the_other_form(three, cli, tmp_path):
    for name, stream in (("old", "a"), ("new", "b")):
        np.savez(tmp_path / name, scores=three[0][stream], labels=three[1])
    done = cli("compare", tmp_path / "old.npz", tmp_path / "new.npz", "--drop", "old")
    assert "Dropping old from the fusion of old and new" in done.out
    assert "--reference old --candidate new" in done.err

    study = tmp_path / "study.toml"
    study.write_text(
        'name = "two"\n[scores]\nold = "old.npz"\nnew = "new.npz"\n'
        '[protocol]\nreference = "old"\ncandidate = "new"\n'
    )
    result = cli("run", study, "--json").json
    assert result["endpoints"][0]["reference"] == result["streams"]["old"]["accuracy"]
