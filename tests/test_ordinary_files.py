"""Files as people save them: each gives the clean result, or a refusal that names the cure."""

import gzip
import pickle
import re
import sys
import unicodedata

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, softmax

from streamcut.data.errors import InputError
from streamcut.data.imports.clip_tables import read_clip_table
from streamcut.data.pickles import read_pickle, read_torch_file
from streamcut.data.samples import Grouping, natural_key, natural_order
from streamcut.data.study_file.columns import StatedColumns
from tests.support.reading import (
    CLASSES,
    COUNT,
    IDS,
    LABELS,
    NAMES,
    SHUFFLED,
    SUBJECTS,
    TABLE,
    A,
    B,
    expected,
    noisy_scores,
    read,
    result,
    save,
)


def wide(scores, headings=NAMES, **sides):
    return pd.concat([pd.DataFrame(sides), pd.DataFrame(scores, columns=headings)], axis=1)


def by_id(scores, ids=IDS):
    return dict(zip(ids.tolist(), scores, strict=True))


def headless(table, **options):
    return table.to_csv(index=False, header=False, **options)


LOGITS = [f"logit_{number}" for number in range(CLASSES)]
NOISE = np.random.default_rng(9).random(COUNT) * 5
WORDS = np.array(NAMES)[LABELS]
SWAPPED = ["id", "run", "walk", *NAMES[2:]]
SAME = {
    "confidence beside named classes": {"b": ("b.csv", wide(B, id=IDS, confidence=B.max(1)))},
    "an unknown number beside numbered scores": {"b": ("b.csv", wide(B, LOGITS, gain=NOISE))},
    "an unknown number that class names rule out": {
        "a": ("a.csv", wide(A, gain=NOISE)),
        "b": ("b.csv", wide(B, gain=NOISE)),
        "class_names": NAMES,
    },
    "an unknown number that another file rules out": {
        "a": ("a.csv", wide(A, [f"logit {name}" for name in NAMES])),
        "b": ("b.csv", wide(B, gain=NOISE)),
    },
    "classes swapped in the first file": {
        "a": ("a.csv", wide(A, id=IDS)[SWAPPED]),
        "b": ("b.csv", wide(B, id=IDS)),
    },
    "labels as the names of the columns": {
        "a": ("a.csv", wide(A, id=IDS)[SWAPPED]),
        "b": ("b.csv", wide(B, id=IDS)),
        "labels": ("y.csv", TABLE.assign(label=np.char.upper(WORDS))),
    },
    "classes called 3, 7, 12 and so on": {
        "a": ("a.csv", wide(A, [3, 7, 12, 13, 20, 31])),
        "b": ("b.csv", wide(B, [3, 7, 12, 13, 20, 31]).iloc[:, ::-1]),
        "labels": ("y.csv", TABLE.assign(label=np.array([3, 7, 12, 13, 20, 31])[LABELS])),
    },
    "headings and labels from 1": {
        "a": ("a.csv", wide(A, range(1, 7))),
        "labels": ("y.csv", TABLE.assign(label=LABELS + 1)),
    },
    "a prediction under label, beside the truth": {
        "b": ("b.csv", wide(B, label=B.argmax(1), true_label=LABELS))
    },
    "predictions under any heading": {"b": ("b.csv", wide(B, model_says=B.argmax(1)))},
    "the label as a number and as a name": {"labels": ("y.csv", TABLE.assign(class_name=WORDS))},
    "a label that only the scores single out": {"labels": ("y.csv", headless(TABLE))},
    "subject before an unusual label heading": {
        "labels": ("y.csv", pd.DataFrame({"subject": SUBJECTS, "move": LABELS}))
    },
    "a participant under ID, beside real ids": {
        "b": ("b.pkl", by_id(B[SHUFFLED], IDS[SHUFFLED])),
        "labels": ("y.csv", pd.DataFrame({"ID": SUBJECTS, "file": IDS, "label": LABELS})),
    },
    "running numbers beside real ids": {
        "a": ("a.csv", wide(A, id=np.arange(COUNT) + 1000, take=IDS)),
        "b": ("b.csv", wide(B[SHUFFLED], id=np.arange(COUNT) + 1000, take=IDS[SHUFFLED])),
    },
    "an array in the order of the labels, beside ids in another": {
        "a": ("a.pkl", by_id(A[SHUFFLED], IDS[SHUFFLED]))
    },
    "shuffled numbers as ids, beside arrays in the table's order": {
        "labels": ("y.csv", TABLE.assign(id=SHUFFLED + 1))
    },
    "ids that lost their zeros": {
        "a": ("a.pkl", by_id(A, np.char.zfill((SHUFFLED * 2).astype(str), 5))),
        "labels": ("y.csv", TABLE.assign(id=SHUFFLED * 2.0).iloc[::-1]),
    },
    "ids with their accents apart": {
        "a": ("a.pkl", by_id(A[::-1], np.char.add("e\u0301", IDS[::-1]))),
        "labels": ("y.csv", TABLE.assign(id=np.char.add("\u00e9", IDS))),
    },
    "an old index beside a fresh one": {
        "a": (
            "a.csv",
            wide(A)
            .assign(label=LABELS, subject=SUBJECTS)
            .sort_values(["label", "run"])
            .reset_index()
            .to_csv(),
        ),
        "b": (
            "b.csv",
            wide(B).assign(label=LABELS).sort_values(["label", "run"]).reset_index().to_csv(),
        ),
        "labels": None,
    },
    "a subject within a toolkit's records": {
        "a": (
            "a.pkl",
            [
                {"pred_score": row, "gt_label": y, "meta": {"subject": s}}
                for row, y, s in zip(A, LABELS, SUBJECTS, strict=True)
            ],
        ),
        "labels": None,
    },
    "labels of the whole data set": {
        "labels": ("y.csv", pd.concat([TABLE.assign(set="Test"), TABLE[:99].assign(set="train")])),
        "split": "test",
    },
    "a column of lists in a CSV": {"b": ("b.csv", pd.DataFrame({"id": IDS, "out": B.tolist()}))},
    "batches of pairs": {
        "a": ("a.npz", {"logits": A, "subjects": SUBJECTS}),
        "b": ("b.pkl", list(zip(np.split(B, 6), np.split(LABELS, 6), strict=True))),
        "labels": None,
        "label_column": 2,
    },
    "classes sorted as text, and listed": {
        "b": ("b.npz", {"logits": B[:, ::-1], "classes_": np.arange(CLASSES)[::-1] * 2 - 3}),
        "a": ("a.csv", wide(A, np.arange(CLASSES) * 2 - 3)),
        "labels": ("y.csv", TABLE.assign(label=LABELS * 2 - 3)),
    },
    "ids in a folder": {"b": ("b.pkl", by_id(B[::-1], np.char.add("/data/test/", IDS[::-1])))},
    "folders named like partitions": {
        "b": ("lr=0.1/b.csv", headless(pd.DataFrame(B))),
        "labels": ("seed=1/y.csv", TABLE),
        "class_names": NAMES,
    },
    "gzip": {"b": ("b.CSV.GZ", gzip.compress(wide(B).to_csv().encode()))},
    "savetxt with a header": {"b": ("b.txt", "# " + wide(B, LOGITS).to_csv(sep=" ", index=False))},
    "decimal commas without a header": {
        "b": ("b.csv", headless(pd.DataFrame(B), sep=";", decimal=","))
    },
    "a title with a comma": {"b": ("b.csv", "Run 3, final\n" + wide(B).to_csv(index=False))},
    "a dict of predictions and labels, as the labels": {
        "a": ("a.npz", {"logits": A, "subjects": SUBJECTS}),
        "labels": ("y.pkl", {"predictions": B, "labels": LABELS}),
    },
    "a series saved by pandas": {
        "a": ("a.npz", {"logits": A, "subjects": SUBJECTS}),
        "labels": ("y.csv", pd.Series(LABELS).to_csv(index=False)),
    },
    "batches of records": {
        "b": (
            "b.pt",
            [
                {"logits": torch.tensor(B[rows]), "y": torch.tensor(LABELS[rows])}
                for rows in np.array_split(np.arange(COUNT), 7)
            ],
        )
    },
    "batches of one size": {"b": ("b.pkl", {"preds": np.split(B, 6), "y": np.split(LABELS, 6)})},
    "a dict saved by numpy": {"b": ("b.npy", by_id(B[::-1], IDS[::-1]))},
    "arrays and tensors through torch.save": {
        "b": ("b.pt", {"ids": IDS[::-1], "outputs": torch.tensor(B[::-1].copy()), "epoch": 3})
    },
    "a pair of ids and scores": {"b": ("b.pkl", (IDS[::-1].tolist(), B[::-1]))},
    "levels in other spellings": {
        "labels": (
            "y.csv",
            TABLE.assign(
                subject=[
                    unicodedata.normalize("NFD" if row % 2 else "NFC", f"{'Zz'[row % 3 > 0]}oë {s}")
                    for row, s in enumerate(SUBJECTS)
                ]
            ),
        )
    },
}


@pytest.mark.parametrize("case", SAME)
def test_the_clean_result(tmp_path, case):
    assert result(tmp_path, **SAME[case]) == expected()


def both(change, suffix="csv"):
    return {"a": (f"a.{suffix}", change(A)), "b": (f"b.{suffix}", change(B))}


UNSURE_ZERO = np.where(np.arange(COUNT)[:, None] == 7, 0, softmax(B, axis=1))
# The words of the refusal, the files, and the keys that put it right.
REFUSED = {
    "not every column need be": (
        both(lambda scores: wide(scores).assign(gain=-NOISE)),
        {"score_columns": NAMES},
    ),
    "several sets of scores": (
        {"b": ("b.csv", wide(B, LOGITS).join(wide(softmax(B, axis=1), range(6)).add_prefix("p")))},
        {"score_columns": "logit_*"},
    ),
    "several arrays that could be scores": (
        {"b": ("b.npz", {"features": B[SHUFFLED], "head": B})},
        {"score_columns": "head"},
    ),
    "may be ids, labels or scores": (
        both(lambda scores: np.c_[scores, LABELS], "npy"),
        {"score_columns": "1-6", "label_column": 7},
    ),
    "highest value in score column 7": (
        both(lambda scores: headless(pd.DataFrame(scores).assign(loss=NOISE))),
        {"score_columns": "1-6"},
    ),
    "could be the label: column 1, column 2": (
        {"labels": ("y.csv", headless(pd.DataFrame([B.argmax(1), LABELS, SUBJECTS]).T))},
        {"label_column": 2},
    ),
    "could be the label: label, target": (
        {"labels": ("y.csv", TABLE.assign(label=B.argmax(1), target=LABELS))},
        {"label_column": "Target"},
    ),
    "several splits": (
        {
            "a": ("a.npy", np.r_[A, B[:99] + 1]),
            "b": ("b.npy", np.r_[B, A[:99] + 1]),
            "labels": (
                "y.csv",
                pd.concat([TABLE.assign(split="test"), TABLE[:99].assign(split="train")]).drop(
                    columns="id"
                ),
            ),
        },
        {"split": "test"},
    ),
    "0 columns that name a split": ({"split": "test"}, None),
    "repeat their rows": (
        {
            **both(lambda scores: np.r_[scores, scores], "npy"),
            "labels": ("y.npy", np.r_[LABELS, LABELS]),
        },
        None,
    ),
    "once for each epoch": (
        {
            **both(lambda scores: np.r_[scores, scores * 1.1], "npy"),
            "labels": (
                "y.csv",
                pd.DataFrame({"label": [*LABELS] * 2, "epoch": [1] * COUNT + [2] * COUNT}),
            ),
        },
        None,
    ),
    "subject is the cluster, but 1 samples": (
        {"labels": ("y.csv", TABLE.assign(subject=[None, *SUBJECTS[1:]]))},
        None,
    ),
    "subject in a form": ({"b": ("b.pkl", {"logits": B, "subject": by_id(SUBJECTS)})}, None),
    "time does not stand out": (
        both(lambda scores: wide(scores).assign(time=NOISE - 4)),
        {"score_columns": NAMES},
    ),
    "has no column of labels": ({"labels": ("y.csv", TABLE[["id", "subject"]])}, None),
    "hold no labels": (
        {"a": ("a.csv", wide(A, move=LABELS, subject=SUBJECTS)), "labels": None},
        {"label_column": "move"},
    ),
    "may hold predictions": ({"a": ("a.csv", wide(A, label=A.argmax(1))), "labels": None}, None),
    "could be the predicted label": (
        {"b": ("b.csv", headless(pd.DataFrame([B.argmax(1), LABELS]).T))},
        None,
    ),
    "b has predicted labels alone": (
        {"b": ("b.csv", pd.DataFrame({"id": IDS, "pred": B.argmax(1), "confidence": NOISE}))},
        None,
    ),
    "If id is not the sample's id": (
        {"labels": ("y.csv", pd.DataFrame({"id": SUBJECTS, "label": LABELS}))},
        {"id_column": "none"},
    ),
    "takes run for walk|takes walk for run|takes class 0 for class 1": (
        {"b": ("b.npy", B[:, [1, 0, 2, 3, 4, 5]])},
        None,
    ),
    "but none for 'wave'": (
        {"a": ("a.csv", wide(A)), "b": ("b.csv", wide(B, [*NAMES[:5], "waving"]))},
        None,
    ),
    "its subject disagrees": ({"a": ("a.csv", wide(A, subject=SUBJECTS[::-1]))}, None),
    "no file has the label column 'lable'": (
        {"a": ("a.csv", wide(A, y=LABELS)), "labels": None, "label_column": "lable"},
        None,
    ),
    "no file has the score columns": ({"score_columns": "p_*"}, None),
    "Average several views": ({"b": ("b.pkl", by_id(np.stack([B, B], axis=1)))}, None),
    "b holds probabilities": ({"b": ("b.npy", UNSURE_ZERO)}, None),
    "a holds probabilities": ({"a": ("a.npy", 100 * softmax(A, axis=1))}, None),
    "but b holds prob": ({"b": ("b.npy", expit(B))}, {"space": "logits"}),
    "mostly probabilities, but 1 rows": (
        {"b": ("b.npy", np.where(UNSURE_ZERO == 0, -1, UNSURE_ZERO))},
        None,
    ),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_refusal_and_its_cure(tmp_path, cause):
    files, cure = REFUSED[cause]
    with pytest.raises(InputError, match=cause) as refusal:
        result(tmp_path, **files)
    if cure:
        assert any(re.search(key, str(refusal.value)) for key in cure)
        assert result(tmp_path, **files, **cure) == expected()


def test_named_columns_name_the_classes(tmp_path):
    joined = read(tmp_path, a=("a.csv", wide(A, [f"P({name})" for name in NAMES])))
    assert joined.class_names == NAMES


def test_classes_may_be_called_what_other_columns_are(tmp_path):
    names = ["time", "name", "loss", "subject", "correct", "label"]
    a, b = (softmax(scores, axis=1) for scores in (A, B))
    files = {"a": ("a.csv", wide(a, names)), "b": ("b.csv", wide(b, names))}
    assert result(tmp_path, **files) == expected(a, b)


def test_percentages_are_probabilities(tmp_path):
    a, b = (softmax(scores, axis=1) for scores in (A, B))
    joined = read(tmp_path, a=("a.npy", a), b=("b.csv", wide(b * 100).astype(str) + "%"))
    assert joined.scores["b"] == pytest.approx(b[np.argsort(IDS)], rel=1e-5)


def test_a_failed_clip_among_probabilities_is_pointed_out(tmp_path):
    joined = read(tmp_path, a=("a.npy", softmax(A, axis=1)), b=("b.npy", UNSURE_ZERO))
    assert set(joined.spaces.values()) == {"probabilities"}
    assert "Samples for which b gives every class the same score: 1." in joined.notices


@pytest.mark.parametrize("squash", [expit, np.asarray])
def test_one_number_for_two_classes(tmp_path, squash):
    labels = LABELS % 2
    a, b = (np.diff(noisy_scores(seed, labels, 2, 1.5))[:, 0] for seed in (1, 2))
    files = {
        "a": ("a.npy", squash(a)),
        "b": ("b.csv", pd.DataFrame({"id": IDS, "score": squash(b), "loss": NOISE})),
        "labels": ("y.csv", TABLE.assign(label=labels == 1)),
    }
    clean = (np.c_[squash(-z), squash(z)] for z in (a, b))
    assert result(tmp_path, **files) == expected(*clean, labels)


def test_another_number_beside_the_one_probability_is_no_class(tmp_path):
    labels = LABELS % 2
    a, b = (softmax(noisy_scores(seed, labels, 2, 1.5), axis=1) for seed in (1, 2))

    def tables(*headings):
        frames = (pd.DataFrame(np.c_[NOISE / 9, p[:, 1]], columns=headings) for p in (a, b))
        files = {name: (f"{name}.csv", frame) for name, frame in zip("ab", frames, strict=True)}
        return files | {"labels": ("y.csv", TABLE.assign(label=labels * 2 - 1))}

    assert result(tmp_path, **tables("threshold", "prob")) == expected(a, b, labels)
    for headings in (("prob_std", "prob"), ("prob_std", "prob_mean"), ("quality", "risk")):
        with pytest.raises(InputError, match="score_columns"):
            result(tmp_path, **tables(*headings))


def test_sigmoids_in_percent_are_sigmoids(tmp_path):
    for b in (("b.npy", 100 * expit(B)), ("b.csv", wide(100 * expit(B)).astype(str) + "\u00a0%")):
        assert result(tmp_path, b=b, space="logits") == expected()


def test_ids_with_a_shared_ending_join_with_a_notice(tmp_path):
    files = {"a": ("a.pkl", by_id(A[::-1], np.char.add(IDS[::-1], "_color.mp4")))}
    assert result(tmp_path, **files) == expected()
    joined = read(tmp_path, **files)
    assert "Sample ids were matched without '_color.mp4'." in joined.notices
    assert joined.samples.ids == sorted(IDS)


def test_ids_of_another_split_do_not_join(tmp_path):
    with pytest.raises(InputError, match="other sample ids"):
        read(tmp_path, a=("a.pkl", by_id(A, np.char.add("val_", IDS))))


def test_levels_are_spelt_one_way_whatever_the_order():
    values = ["anna", "Anna ", "7.0", "07", "7", "Jos\u00e9", "jose\u0301"]
    assert Grouping.of(values).levels == Grouping.of(values[::-1]).levels == ["07", "Anna", "José"]


@pytest.mark.parametrize("protocol", [2, 5])
def test_empty_and_transposed_arrays_unpickle(tmp_path, protocol):
    arrays = [np.zeros((0, 3)), np.arange(24.0).reshape(2, 3, 4).transpose(1, 2, 0), A.T]
    loaded = read_pickle(save(tmp_path / "a.pkl", pickle.dumps(arrays, protocol)))
    assert all(map(np.array_equal, loaded, arrays))


@pytest.mark.parametrize("kind", [torch.float16, torch.bfloat16, torch.float64, torch.int32])
def test_tensors_are_read_as_torch_has_them_but_without_it(tmp_path, monkeypatch, kind):
    tensors = [
        torch.tensor(A * 9).to(kind).T[1:, 5::2],
        torch.tensor(3).to(kind),
        torch.empty(0, 2),
    ]
    paths = [save(tmp_path / name, tensors) for name in ("a.pkl", "a.pt")]
    monkeypatch.setitem(sys.modules, "torch", None)
    for loaded in (read_pickle(paths[0]), read_torch_file(paths[1])):
        assert [array.tolist() for array in loaded] == [tensor.tolist() for tensor in tensors]


def test_a_tensor_cannot_reach_outside_its_values(tmp_path):
    content = pickle.dumps(torch.zeros(77), 2)
    assert content.count(b"KM\x85") == 1
    with pytest.raises(InputError, match="damaged tensor"):
        read_pickle(save(tmp_path / "a.pkl", content.replace(b"KM\x85", b"KN\x85")))


def test_the_command_says_what_it_read(cli, tmp_path):
    a = save(tmp_path / "a.csv.gz", wide(A, id=IDS, confidence=NOISE))
    b = save(tmp_path / "b.npz", {"head": B, "body": A})
    labels = save(tmp_path / "y.csv", TABLE.assign(target=B.argmax(1)))
    options = "--label-column", "label", "--id-column", "id", "--score-columns", "head"
    said = cli("compare", a, b, "--drop", "b", "--labels", labels, *options, "--json").err
    right = [f"{(scores.argmax(1) == LABELS).mean():.2%} right" for scores in (A, B)]
    assert said.splitlines()[:5] == [
        "Read 600 samples of 6 classes.",
        f"  a, {right[0]}: a.csv.gz has scores: {', '.join(NAMES)} (logits); id: id; "
        "ignored: confidence",
        f"  b, {right[1]}: b.npz has scores: head (logits)",
        "  Labels: y.csv has id: id; label: label; groups: subject, target",
        "  Groups: subject (7 levels), target (6 levels)",
    ]


def test_a_table_of_clips_is_read_by_the_same_rules(cli, refused, clips):
    table = pd.read_csv(path := clips.with_name("clips.csv"))
    check = "data", "check", clips.with_name("clips"), "--format", "arrays", "--table", path
    check += "--layout", "coco-17"
    save(path, table.drop(columns="label"))
    assert "has no column of labels" in refused(*check)
    save(path, table.rename(columns={"label": "move"}).assign(room=table.index % 2))
    assert "could be the label: move, room" in refused(*check)
    assert "label: move; groups: subject, split, room" in cli(*check, "--label-column", "move").out
    said = cli(
        "run",
        clips,
        "--dry-run",
        "--set",
        "samples.label_column=move",
        "--set",
        "protocol.cluster=none",
    ).err
    assert "Read 96 clips of 4 classes" in said and "label: move" in said


def test_stacked_clips_follow_their_table_s_order(tmp_path):
    def samples(table):
        path, options = save(tmp_path / "t.csv", table), {"class_names": None, "label_base": None}
        return read_clip_table(path, COUNT, path, stated=StatedColumns(), **options)

    table = samples(pd.DataFrame({"id": SHUFFLED + 1, "action": WORDS, "subject": SUBJECTS}))
    assert table.samples.ids == [str(number + 1) for number in SHUFFLED]
    assert [table.class_names[label] for label in table.samples.labels] == WORDS.tolist()
    with pytest.raises(InputError, match="row numbers out of order"):
        samples(pd.DataFrame({"label": LABELS}, SHUFFLED).to_csv())


@given(st.lists(st.text("019a_", max_size=3), min_size=1) | st.lists(st.text("019", max_size=4)))
def test_the_quick_natural_order_is_the_natural_order(texts):
    assert [texts[row] for row in natural_order(texts)] == sorted(texts, key=natural_key)
