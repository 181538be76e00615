"""Validation scores, and names for many models."""

import numpy as np
import pytest

import streamcut
from streamcut import InputError
from streamcut.data.imports.naming import named_files, stream_names
from streamcut.views.words.about_study import some_of
from tests.support.files import ensemble, write_scores


def halves(scores, labels):
    middle = len(labels) // 2
    return [
        ({name: s[part] for name, s in scores.items()}, labels[part])
        for part in (slice(middle), slice(middle, None))
    ]


def test_validation_labels_find_the_stream_that_is_right_rather_than_typical():
    scores, labels = ensemble(6000, noise=(0.3, 0.3, 0.3))
    scores["own"] = 4.5 * np.eye(8)[labels] + np.random.default_rng(5).normal(size=(6000, 8))
    scores["own"] *= 0.2  # so quiet that the reference hardly hears it
    judged, (validation, validation_labels) = halves(scores, labels)
    plain = streamcut.search(*judged, kind="subset")
    fitted = streamcut.search(
        *judged, kind="subset", validation=validation, validation_labels=validation_labels
    )
    assert plain.search.order[0] != "own" and fitted.system.streams == ["own"]
    assert (fitted.verdict, fitted.to_dict()["samples"]) == ("met", 3000)
    assert fitted.to_dict()["search"]["validation_samples"] == 3000
    assert fitted.study.protocol_key != plain.study.protocol_key


@pytest.mark.parametrize("space", ["logits", "probabilities"])
def test_fitted_weights_leave_the_last_stage_the_reference(space):
    scores, labels = ensemble(6000, noise=(0.9, 0.9, 0.9))
    scores = {name: 5 * (s - 1.2 * np.eye(8)[labels]) for name, s in scores.items()}
    scores["own"] = 0.9 * np.eye(8)[labels] + 0.2 * np.random.default_rng(5).normal(size=(6000, 8))
    judged, (validation, validation_labels) = halves(scores, labels)
    found = streamcut.search(
        *judged, space=space, validation=validation, validation_labels=validation_labels
    )
    cascade = found.search.walk.plan.cascade
    assert found.verdict == "met" and cascade.weights == found.comparison.reference.weights
    assert found.search.order[0] == "own" == max(cascade.exit_weights, key=cascade.exit_weights.get)


@pytest.mark.parametrize(
    ("shared_rows", "digits", "message"),
    [(1, 12, "1 of its samples have the scores"), (40, 3, "40 of its"), (1000, 1, "or nearly")],
)
def test_a_sample_on_both_sides_is_refused_without_ids(shared_rows, digits, message):
    (scores, labels), (validation, validation_labels) = halves(*ensemble(2000))
    for name in scores:
        validation[name][:shared_rows] = scores[name][-shared_rows:].astype(float).round(digits)
    validation_labels[:shared_rows] = labels[-shared_rows:]
    with pytest.raises(InputError, match=message):
        streamcut.search(scores, labels, validation=validation, validation_labels=validation_labels)


def test_two_classes_are_told_apart_when_crowded_and_recognised_when_rounded():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=6000)
    leads = (2 * labels - 1) * 1.5 + rng.normal(size=(3, 6000))
    for scale in (1, 12):  # the second saturates
        scores = dict(zip("abc", 1 / (1 + np.exp(-scale * leads)), strict=True))
        judged, (validation, validation_labels) = halves(scores, labels)
        clean = streamcut.search(
            *judged, validation=validation, validation_labels=validation_labels
        )
        assert clean.to_dict()["search"]["validation_samples"] == 3000
        rows = rng.permutation(3000)
        leaked = {name: s[rows].round(4) for name, s in judged[0].items()}
        with pytest.raises(InputError, match="or nearly"):
            streamcut.search(*judged, validation=leaked, validation_labels=judged[1][rows])


def test_validation_that_does_not_fit_is_refused():
    (scores, labels), (validation, validation_labels) = halves(*ensemble(1000))

    def search(scores, labels, validation, validation_labels):
        streamcut.search(scores, labels, validation=validation, validation_labels=validation_labels)

    def keyed(values, start):
        return {f"S{row % 7}_take{row}": value for row, value in enumerate(values, start)}

    with pytest.raises(InputError, match=r"ids are those of judged samples \('S2_take499'"):
        search(
            {name: keyed(s, 0) for name, s in scores.items()},
            keyed(labels, 0),
            {name: keyed(s, 499) for name, s in validation.items()},
            keyed(validation_labels, 499),
        )
    with pytest.raises(InputError, match="s1 has no validation scores"):
        search(scores, labels, {"s0": validation["s0"]}, validation_labels)
    with pytest.raises(InputError, match="Give validation_labels"):
        search(scores, labels, validation, None)
    softened = np.exp(validation["s0"]) / np.exp(validation["s0"]).sum(axis=1, keepdims=True)
    with pytest.raises(InputError, match="s0 holds probabilities here"):
        search(scores, labels, validation | {"s0": softened}, validation_labels)


def test_validation_files_from_the_command(cli, refused, tmp_path):
    test, val = (write_scores(tmp_path / side, seed=len(side)).parent for side in ("test", "val"))
    for file in val.glob("*.npz"):  # other clips, under other names
        np.savez(file, **dict(np.load(file)) | {"sample_ids": [f"v{row}" for row in range(4000)]})
    files = sorted(test.glob("*.npz"))
    found = cli("search", *files, "--validation", val / "*.npz", "--name", "fitted", "--json").json
    assert (found["verdict"], found["search"]["validation_samples"]) == ("met", 4000)
    assert cli("run", tmp_path / "workspace/studies/fitted/study.toml", "--json").json == found
    again = cli("search", "--study", "fitted", "--margin", "2", "--json").json
    assert again["search"]["validation_samples"] == 4000
    assert "Keep each sample on one side" in refused(
        "search", *files, "--validation", test / "*.npz"
    )


@pytest.mark.parametrize(
    ("files", "names"),
    [
        (["a/joint.pkl", "b/bone.csv.gz"], ["joint", "bone"]),
        (["w/ctr_j/eval/s.pkl", "w/ctr_b/eval/s.pkl"], ["ctr_j", "ctr_b"]),
        (["w/j/1/s.pkl", "w/j/2/s.pkl", "w/b/1/s.pkl"], ["j_1", "j_2", "b_1"]),
        (["w/j/e1.pkl", "w/b/e1.pkl", "w/m/e7.pkl"], ["j", "b", "m"]),
        (["w/x/j.pkl", "w/x/b.pkl", "w/y/j.pkl"], ["x_j", "x_b", "y_j"]),
        (["w/s.pkl", "w/new/s.pkl"], ["s", "new"]),
    ],
)
def test_streams_are_named_after_what_differs(files, names):
    assert stream_names(files) == names


def test_one_file_twice_has_no_name():
    with pytest.raises(InputError, match="two streams would be named"):
        named_files(["a/s.pkl", "a/s.pkl"])


def test_many_models_keep_short_labels(cli, tmp_path):
    scores, labels = ensemble(500, noise=(0.5,) * 11)
    names = [f"some_long_model_name_{number}" for number in range(11)]
    for name, values in zip(names, scores.values(), strict=True):
        (tmp_path / "runs" / name).mkdir(parents=True)
        np.savez(tmp_path / "runs" / name / "epoch1_test_score.npz", logits=values, labels=labels)
    files = sorted(tmp_path.glob("runs/*/*.npz"))
    finished = cli("compare", *files, "--keep", ",".join(names[:4]))
    assert "runs-4-of-11-streams" in finished.out and "Keeping only 4 of 11 streams" in finished.out
    assert max(len(line) for line in finished.out.splitlines() if "4_of_11" in line) < 140
    assert streamcut.load("runs-4-of-11-streams").system.streams == names[:4]
    assert some_of(names[1:], names) == f"all but {names[0]}"
