"""`fuse`, `System.predict` and `System.run` give the judged decisions, or a clear refusal."""

import pickle

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.special import expit, softmax

import streamcut
from streamcut import InputError
from tests.conftest import query
from tests.support.files import STREAMS, ensemble

SCORES, LABELS = ensemble(1500)
NAMES = list("hgfedcba")


@pytest.fixture(scope="module")
def found():
    result = streamcut.search(SCORES, LABELS, margin=1.5, class_names=NAMES)
    assert min(result.search.stops) > 0
    return result


def test_predict_takes_any_form_and_keeps_the_first_streams_row_order(found):
    system, judged = pickle.loads(pickle.dumps(found.system)), found.comparison.pair.candidate
    rows = np.random.default_rng(0).permutation(1500)
    frames = {name: pd.DataFrame(s, columns=NAMES) for name, s in SCORES.items()}
    keyed = {name: {f"S{row % 3}_{row}": s[row] for row in rows} for name, s in SCORES.items()}
    cases = [
        (SCORES, judged),
        ({name: torch.tensor(s) for name, s in SCORES.items()}, judged),
        ({name: s[7:8] for name, s in SCORES.items()}, judged[7:8]),
        (frames | {"s0": frames["s0"].iloc[rows], "s1": frames["s1"][sorted(NAMES)]}, judged[rows]),
        (keyed | {"s2": dict(sorted(keyed["s2"].items()))}, judged[rows]),
    ]
    for scores, expected in cases:
        assert system.predict(scores).tolist() == expected.tolist()
    models = {name: frame[sorted(NAMES)].iloc.__getitem__ for name, frame in frames.items()}
    assert system.run(models, rows).tolist() == judged[rows].tolist()


def test_run_calls_each_model_only_on_the_rows_that_need_it(found):
    needed, seen = found.evidence.streams_needed(found.comparison.candidate), {}

    def model(name, rows_in):
        def call(batch):
            seen[name] = rows_in(batch)
            return SCORES[name][seen[name]]

        return call

    rows = np.arange(1500)
    batches = [
        (rows, np.asarray),
        (rows.tolist(), np.asarray),
        (torch.tensor(rows), torch.Tensor.numpy),
        (pd.DataFrame({"row": rows}, index=rows[::-1]), lambda frame: frame["row"].to_numpy()),
        ({"row": rows, "mask": -rows}, lambda batch: -batch["mask"]),
        (dict.fromkeys(SCORES, rows), np.asarray),
    ]
    for batch, rows_in in batches:
        decided = found.system.run({name: model(name, rows_in) for name in SCORES}, batch)
        assert decided.tolist() == found.comparison.pair.candidate.tolist()
        for place, name in enumerate(found.search.order):
            assert seen.pop(name).tolist() == np.flatnonzero(needed > place).tolist()
    found.system.run({name: model(name, np.asarray) for name in SCORES}, rows[needed == 1])
    assert list(seen) == found.search.order[:1]
    assert found.system.run(dict.fromkeys(SCORES, None), rows[:0]).shape == (0,)


def test_a_module_in_training_mode_runs_as_in_evaluation_and_stays_as_it_was(found):
    modules = {
        name: torch.nn.Sequential(
            torch.nn.Embedding.from_pretrained(torch.tensor(s), freeze=False), torch.nn.Dropout()
        )
        for name, s in SCORES.items()
    }
    modules["s0"][0].eval()
    decided = found.system.run(modules, torch.arange(1500))
    assert decided.tolist() == found.comparison.pair.candidate.tolist()
    assert [module.training for module in modules["s0"].modules()] == [True, False, True]


@pytest.mark.parametrize(
    "saved", [lambda s: softmax(s, axis=1), lambda s: 100 * softmax(s, axis=1), expit]
)
def test_new_scores_are_read_as_the_judged_ones_were(saved):
    scores = {name: saved(s) for name, s in SCORES.items()}
    found = streamcut.search(scores, LABELS, margin=2, space="logits")
    judged = found.comparison.pair.candidate.tolist()
    assert found.system.predict(scores).tolist() == judged
    assert (
        found.system.run({n: s.__getitem__ for n, s in scores.items()}, np.arange(1500)).tolist()
        == judged
    )
    with pytest.raises(InputError, match="holds logits"):
        found.system.predict(SCORES)


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"s1": softmax(SCORES["s1"], axis=1)}, "holds probabilities"),
        ({n: softmax(s[:1], axis=1) for n, s in SCORES.items()}, "holds probabilities"),
        ({"s1": SCORES["s1"][:, :5]}, "has 5 classes"),
        ({"s1": SCORES["s1"][:9]}, "has 9 rows"),
        ({"s1": SCORES["s1"] * np.nan}, "NaN"),
        ({"s1": None}, "also needs s1"),
    ],
)
def test_scores_that_do_not_fit_are_refused(found, changed, message):
    with pytest.raises(InputError, match=message):
        found.system.predict({n: s for n, s in (SCORES | changed).items() if s is not None})


def test_fuse_gives_the_judged_decisions(cli, refused, scores, workspace, tmp_path):
    files = [scores.with_name(f"{stream}.npz") for stream in STREAMS]
    found = cli("search", *files, "--name", "early", "--json").json
    judged = dict(
        query(workspace, "select sample_id, prediction from decisions where system = 'searched'")
    )
    fused = cli("fuse", "early", *files[::-1], "--json").json
    assert {row["id"]: row["prediction"] for row in fused} == judged
    order, stops = found["search"]["order"], found["search"]["stops"]
    for count, share in enumerate(stops, start=1):
        assert sum(row["streams"] == order[:count] for row in fused) == round(4000 * share)

    for file in files:  # new scores, without ids or labels, each in a folder of its own
        (tmp_path / "new" / file.stem).mkdir(parents=True)
        np.save(tmp_path / "new" / file.stem / "score.npy", np.load(file)["logits"][:50])
    cli("fuse", "early", *tmp_path.glob("new/*/*.npy"), "--out", tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv")
    assert written["prediction"].tolist() == [judged[f"clip{row}"] for row in written["id"]]
    whole = cli("fuse", "early", *files, "--system", "all_streams", "--json").json
    assert {tuple(row["streams"]) for row in whole} == {STREAMS}
    assert "also needs bone_motion" in refused("fuse", "early", *files[:3])
