"""Predicted labels in place of scores. All data here is simulated."""

import pickle

import numpy as np
import pandas as pd
import pytest

import streamcut
from tests.conftest import query

SIZE, NAMES = 300, np.array(["walk", "sit down", "run", "jump", "wave"])
PAIR = {"reference": "old", "candidate": "new"}
FLAGS = "--reference", "old", "--candidate", "new"


def simulated(labels, seed=0):
    rng = np.random.default_rng(seed)
    signal = np.eye(labels.max() + 1)[labels]
    return {n: s * signal + rng.normal(size=signal.shape) for n, s in (("old", 1.5), ("new", 2.5))}


LABELS = np.random.default_rng(9).integers(0, 5, SIZE)
SCORES = simulated(LABELS)
SAID = {name: scores.argmax(axis=1) for name, scores in SCORES.items()}
IDS = np.array([f"clip_{n:03d}.avi" for n in range(SIZE)])
SHUFFLED = np.random.default_rng(1).permutation(SIZE)


def numbers(result):
    return result.paired, result.endpoints[["reference", "candidate"]].round(12).to_numpy().tolist()


@pytest.fixture(scope="module")
def from_scores():
    return streamcut.compare(SCORES, LABELS, **PAIR)


def table(path, shuffle=False, **columns):
    frame = pd.DataFrame(columns)
    (frame.iloc[SHUFFLED] if shuffle else frame).to_csv(path, index=False)


def lines(path, values):
    path.write_text("\n".join(map(str, values)))


BY_ID = dict(zip(IDS, LABELS, strict=True))
FORMS = {
    "list": (lines, LABELS, {}),
    "floats": (lambda p, d: np.savetxt(p, d), LABELS, {}),
    "names": (lambda p, d: lines(p, NAMES[d]), NAMES[LABELS], {}),
    "headed names": (lambda p, d: table(p, prediction=NAMES[d]), NAMES[LABELS], {}),
    "titled": (lambda p, d: lines(p, ["Run 7", "prediction", *NAMES[d]]), NAMES[LABELS], {}),
    "names, numbered labels": (lambda p, d: lines(p, NAMES[d]), LABELS, {"class_names": NAMES}),
    "numbers, named labels": (lines, NAMES[LABELS], {"class_names": NAMES}),
    "from 1": (lambda p, d: lines(p, d + 1), LABELS, {}),
    "labels from 1": (lines, LABELS + 1, {"label_base": 1}),
    "both from 1": (lambda p, d: lines(p, d + 1), LABELS + 1, {"label_base": 1}),
    "codes": (lambda p, d: lines(p, 70_000 * d - 1), 70_000 * LABELS - 1, {}),
    "pandas": (lambda p, d: pd.Series(d).to_csv(p), LABELS, {}),
    "submission": (lambda p, d: table(p, "old" in p.name, id=IDS, label=d), BY_ID, {}),
    "with labels": (lambda p, d: table(p, y_true=LABELS, y_pred=d, correct=d == LABELS), None, {}),
    "with confidence": (
        lambda p, d: table(p, True, id=IDS, label=LABELS, pred=d, score=np.linspace(0, 1, SIZE)),
        None,
        {},
    ),
    "a label and its score": (
        lambda p, d: table(p, id=IDS, label=NAMES[d], score=np.linspace(0.2, 1, SIZE) ** 0.5),
        dict(zip(IDS, NAMES[LABELS], strict=True)),
        {},
    ),
    "both ways": (lambda p, d: table(p, label=NAMES[LABELS], pred=d, pred_name=NAMES[d]), None, {}),
    "one table": (lambda p, d: table(p, id=IDS, label=LABELS, **SAID), None, {}),
    "stated": (
        lambda p, d: table(p, a=LABELS, b=d),
        None,
        {"label_column": "a", "prediction_column": "b"},
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_of_predictions_gives_what_the_scores_give(form, from_scores, tmp_path):
    write, labels, options = FORMS[form]
    files = [tmp_path / f"{name}.csv" for name in SAID]
    for file, said in zip(files, SAID.values(), strict=True):
        write(file, said)
    result = streamcut.compare(files, labels, **PAIR, **options)
    assert numbers(result) == numbers(from_scores)
    assert result.evidence.protocol.cluster is None and not result.study.has_scores("old")


def records(said):
    return [{"pred_label": int(d), "gt_label": int(t)} for d, t in zip(said, LABELS, strict=True)]


@pytest.mark.parametrize("held", [pd.Series, records, lambda d: d[:, None], lambda d: d + 1])
def test_predictions_against_scores_have_the_same_bounds(held, from_scores):
    result = streamcut.compare({"old": held(SAID["old"]), "new": SCORES["new"]}, LABELS, **PAIR)
    pd.testing.assert_frame_equal(result.endpoints, from_scores.endpoints)
    assert result.study.has_scores("new") and not result.study.has_scores("old", "new")


def test_two_classes_are_no_probabilities():
    said = {name: np.minimum(decided, 1) for name, decided in SAID.items()}
    result = streamcut.compare(said, np.minimum(LABELS, 1), **PAIR)
    assert result.endpoints["reference"][0] == (said["old"] == np.minimum(LABELS, 1)).mean()
    assert not result.study.has_scores("old")


@pytest.mark.parametrize(("names", "stray"), [(np.arange(5), 9000), (NAMES, "Abstain")])
def test_a_predicted_class_without_samples_is_wrong_and_takes_no_room(names, stray):
    new = names[SAID["new"]].astype(object)
    new[::20] = stray
    result = streamcut.compare({"old": names[SAID["old"]], "new": list(new)}, names[LABELS], **PAIR)
    assert result.endpoints["candidate"][0] == (new == names[LABELS]).mean()
    assert any("no sample has" in notice and str(stray) in notice for notice in result.notices)
    assert str(stray) in result.study.class_names[-1]
    assert result.evidence.held(["new"])["new"].shape == (SIZE, 1)


SORTED = np.sort(LABELS)
STACKED = {name: np.tile(s.argmax(axis=1), 3) for name, s in simulated(SORTED).items()}
SLIPPED = np.concatenate([SAID["old"][:200], np.roll(SAID["old"][200:], 1)])


@pytest.mark.parametrize(
    ("old", "labels", "message"),
    [
        (SAID["old"][SHUFFLED], LABELS, "at chance"),
        (SLIPPED, LABELS, "out of step"),
        (np.array([1, 0, 2, 3, 4])[SAID["old"]], LABELS, "nearly always takes"),
        (SAID["old"], LABELS + 1, "count from 1"),
        (NAMES[SAID["old"]], LABELS, "class_names"),
        (SAID["old"], NAMES[LABELS], "class_names"),
        (np.where(np.arange(SIZE) == 7, -1, SAID["old"]), LABELS, "predicts -1 in column 1"),
        ([None, *NAMES[SAID["old"][1:]]], NAMES[LABELS], "row 1 has no predicted label"),
        (pd.DataFrame({"label": LABELS}), LABELS, "true label in every row"),
        (pd.DataFrame({"pred_a": SAID["old"], "pred_b": SAID["new"]}), LABELS, "several columns"),
    ],
)
def test_predictions_that_would_mislead_are_refused(old, labels, message):
    new = NAMES[SAID["new"]] if labels.dtype.kind == "U" else SAID["new"]
    with pytest.raises(streamcut.InputError, match=message):
        streamcut.compare({"old": old, "new": new}, labels, **PAIR)


def test_a_class_under_another_name_and_a_stacked_run_are_refused():
    misspelt = np.where(SAID["old"] == 0, "walking", NAMES[SAID["old"]])
    with pytest.raises(streamcut.InputError, match="never predicts 'walk'"):
        streamcut.compare({"old": misspelt, "new": NAMES[SAID["new"]]}, NAMES[LABELS], **PAIR)
    with pytest.raises(streamcut.InputError, match="several times over"):
        streamcut.compare(STACKED, np.tile(SORTED, 3), **PAIR)


@pytest.mark.parametrize(
    ("names", "mark"),
    [*((np.arange(5), mark) for mark in ("NA", "-1", "-100", "255")), (NAMES, "Unlabeled")],
)
def test_a_missing_label_is_no_class_unless_it_is_listed(names, mark):
    said = {name: names[decided] for name, decided in SAID.items()}
    labels = [mark, *map(str, names[LABELS[1:]])]
    with pytest.raises(streamcut.InputError, match=f"true label '{mark}', which no model predicts"):
        streamcut.compare(said, labels, **PAIR)
    listed = streamcut.compare(said, labels, class_names=[*map(str, names), mark], **PAIR)
    assert listed.endpoints["reference"][0] == (SAID["old"] == LABELS)[1:].sum() / SIZE


def test_each_seed_takes_the_column_that_is_named_after_its_stream(tmp_path):
    runs = [simulated(LABELS, seed)["new"].argmax(axis=1) for seed in (1, 2)]
    files = [tmp_path / f"seed{n}.csv" for n in (1, 2)]
    for file, run in zip(files, runs, strict=True):
        table(file, label=LABELS, prediction=SAID["old"], new=run)
    result = streamcut.compare({"old": files[0], "new": files}, **PAIR)
    assert result.endpoints["candidate"][0] == np.mean(runs == LABELS)


def test_predictions_that_are_not_the_highest_score_need_a_choice():
    labels = LABELS % 2
    scores = simulated(labels)
    chance = 1 / (1 + np.exp(-np.diff(scores["old"])[:, 0]))

    def reference(threshold, **options):
        old = pd.DataFrame({"pred": np.where(chance > threshold, "yes", "no"), "prob": chance})
        given = {"old": old, "new": scores["new"]}
        result = streamcut.compare(given, labels, class_names=["no", "yes"], **options)
        return result.endpoints["reference"][0]

    with pytest.raises(streamcut.InputError, match="pred is not the class with the highest score"):
        reference(0.3, **PAIR)
    assert reference(0.3, prediction_column="pred", **PAIR) == np.mean((chance > 0.3) == labels)
    by_score = np.mean((chance > 0.5) == labels)
    assert reference(0.3, score_columns="prob", **PAIR) == reference(0.5, **PAIR) == by_score
    fusing = {"drop": "new", "space": "logits"}
    assert reference(0.3, **fusing) == reference(0.5, **fusing)


def test_whatever_needs_scores_says_so():
    mixed = {"old": SCORES["old"], "new": SAID["new"]}
    result = streamcut.compare(mixed, LABELS, **PAIR)
    for attempt in (
        lambda: streamcut.compare(mixed, LABELS, drop="old"),
        lambda: streamcut.search(mixed, LABELS),
        lambda: streamcut.search(SCORES, LABELS, validation=mixed, validation_labels=LABELS),
        lambda: result.what_if(search="cascade").verdict,
        lambda: result.what_if(candidate={"old": 1, "new": 1}).verdict,
        lambda: result.evidence.ranks(result.comparison.candidate),
        lambda: result.system.predict({"new": SCORES["new"]}),
    ):
        with pytest.raises(streamcut.InputError, match="needs scores, but new has predicted"):
            attempt()
    with pytest.raises(streamcut.InputError, match="Applying a system needs a logit"):
        result.what_if(candidate="old").system.predict({"old": SAID["old"]})


def test_the_workspace_and_a_bundle_keep_decisions_and_no_scores(cli, workspace, tmp_path):
    (tmp_path / "old.pkl").write_bytes(pickle.dumps(dict(zip(IDS, SAID["old"], strict=True))))
    np.savez(tmp_path / "new.npz", ids=IDS, labels=LABELS, scores=SCORES["new"])
    files = tmp_path / "old.pkl", tmp_path / "new.npz"
    first = cli("compare", *files, *FLAGS, "--name", "two", "--json").json
    rows = "select prediction, len(logits) from sample_scores where stream = '{}' order by row"
    for name, width in (("old", None), ("new", 5)):
        assert query(workspace, rows.format(name)) == [(d, width) for d in SAID[name].tolist()]
    assert cli("gate", "two", "--json").json["endpoints"] == first["endpoints"]
    copied = streamcut.load("two", workspace).save("copy", tmp_path / "other")
    assert copied.to_dict()["endpoints"] == first["endpoints"]
    assert cli("bundle", "two", "--out", tmp_path / "two.zip").code == 0
    assert cli("open", tmp_path / "two.zip", "--json").json["endpoints"] == first["endpoints"]
    copied.report(tmp_path / "report.html")
    assert "predicted labels" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_second_look_is_known_by_the_mistakes_and_other_data_is_not(workspace):
    labels = np.repeat(np.arange(5), 120)  # sorted and without ids, so they tell nothing

    def status(name, seed, rows):
        said = {n: s.argmax(axis=1)[rows] for n, s in simulated(labels, seed).items()}
        return streamcut.compare(said, labels[rows], **PAIR).save(name, workspace).status

    assert status("first", 0, slice(None)) == "imported"
    assert status("other", 1, slice(3, None)) == "imported"
    assert status("part", 0, slice(50, 550)) == "post_hoc"
