"""A second look at the same samples is post hoc, however they are saved."""

import shutil

import numpy as np
import pytest

import streamcut
from streamcut.data.store.marks import score_marks
from streamcut.data.systems import softmax
from tests.conftest import edited, query
from tests.test_counting_timing import SLOWER, timing_file
from tests.test_migration import back_to_format_1

FIRST, SECOND = ("imported", 0), ("post_hoc", 1)
PROTOCOL = '[protocol]\nreference = "both"\ncandidate = "one"\nreplicates = 100\n'


def simulated_logits(labels, classes, seed):
    rng = np.random.default_rng(seed)
    noise = rng.normal(0, 1.5, (len(labels), classes))
    return (noise + 4 * np.eye(classes)[labels]).astype(np.float32)


@pytest.fixture
def look(cli, tmp_path):
    """Runs a study over simulated scores. `seed` picks the networks, and `rows` the samples."""

    def run(labels, *, ids=None, seed=0, rows=slice(None), name="s", text=False, protocol=PROTOCOL):
        suffix, named = "csv" if text else "npz", {} if ids is None else {"sample_ids": ids[rows]}
        for index, stream in enumerate("ab"):
            logits = simulated_logits(labels, 5, [seed, index])[rows]
            np.savez(tmp_path / f"{stream}.npz", logits=logits, **named)
            np.savetxt(tmp_path / f"{stream}.csv", logits, "%.3f", ",")
        np.save(tmp_path / "labels.npy", labels[rows])
        (tmp_path / "study.toml").write_text(
            f'name = "{name}"\nsimulated = true\nsamples.labels = "labels.npy"\n'
            f'scores = {{ a = "a.{suffix}", b = "b.{suffix}" }}\n'
            f"systems = {{ both = {{ a = 1, b = 1 }}, one = {{ a = 1 }} }}\n{protocol}"
        )
        result = cli("run", tmp_path / "study.toml", "--json").json
        return result["status"], result.get("earlier_looks")

    return run


CYCLING, SHUFFLED = np.arange(600) % 5, np.random.default_rng(0).integers(0, 5, 600)
NAMES = np.array([f"p{row % 7}_take{row}" for row in range(600)])
COUNTERS = np.array([f"clip{row}" for row in range(600)])
VIDEOS, IN_FOLDER = np.char.add(NAMES, "_color.mp4"), np.char.add("videos/", NAMES + ".mp4")
ALL_BUT_ONE = np.delete(np.arange(600), 250)


@pytest.mark.parametrize(
    ("labels", "first", "second"),
    [
        (CYCLING, {"ids": NAMES}, {"ids": NAMES, "rows": ALL_BUT_ONE, "seed": 1}),
        (CYCLING, {"ids": COUNTERS, "rows": ALL_BUT_ONE}, {"ids": COUNTERS, "seed": 1}),
        (
            CYCLING,
            {"ids": NAMES, "rows": slice(300)},
            {"ids": NAMES, "rows": slice(299, 600), "seed": 1},
        ),
        (CYCLING, {"ids": NAMES}, {"ids": COUNTERS}),
        (CYCLING, {}, {"rows": ALL_BUT_ONE}),
        (CYCLING, {}, {"rows": np.random.default_rng(1).permutation(600)[:200], "text": True}),
        (SHUFFLED, {}, {"rows": ALL_BUT_ONE, "seed": 1}),
        (CYCLING, {"ids": NAMES}, {"ids": VIDEOS, "seed": 1}),
        (CYCLING, {"ids": IN_FOLDER}, {"ids": VIDEOS, "rows": ALL_BUT_ONE, "seed": 1}),
    ],
    ids=[
        *("removed", "added", "one shared", "renamed", "no ids", "text", "no ids, new networks"),
        *("an ending", "a folder"),
    ],
)
def test_shared_samples_make_a_second_look(look, cli, labels, first, second):
    assert look(labels, **first) == FIRST
    assert cli("remove", "s").code == 0
    assert look(labels, name="other", **second) == SECOND


def test_other_samples_are_no_look(look):
    assert look(CYCLING) == FIRST
    assert look(CYCLING[:500], seed=1) == FIRST
    assert look(SHUFFLED, seed=2) == FIRST
    assert look(np.sort(CYCLING), seed=3) == FIRST
    assert look(np.sort(CYCLING)[5:], seed=4) == FIRST
    assert look(CYCLING, ids=COUNTERS, seed=5) == FIRST
    assert look(np.sort(CYCLING), ids=COUNTERS, seed=6) == FIRST
    assert look(CYCLING, ids=NAMES, rows=slice(300), seed=7) == FIRST
    assert look(CYCLING, ids=NAMES, rows=slice(300, 600), seed=7) == FIRST


def test_a_study_without_a_protocol_is_one_look_however_often_it_runs(look, workspace):
    look(CYCLING, protocol="")
    marks = query(workspace, "select count(*) from marks")
    look(CYCLING, protocol="")
    look(CYCLING, protocol="", name="renamed")
    assert look(CYCLING) == look(CYCLING) == SECOND
    assert query(workspace, "select count(*) from marks") == marks


def test_a_bundle_brings_its_looks(look, cli, workspace, tmp_path):
    look(CYCLING, protocol="")
    look(CYCLING)
    cli("bundle", "s", "--out", tmp_path / "a.zip")
    shutil.rmtree(workspace)
    cli("open", tmp_path / "a.zip")
    assert look(CYCLING, protocol=PROTOCOL + "alpha = 0.1") == ("post_hoc", 2)
    assert look(CYCLING, rows=ALL_BUT_ONE)[0] == "post_hoc"


def test_renamed_test_clips_are_recognised(cli, trained, tmp_path):
    folder = shutil.copytree(trained[0].parent, tmp_path / "copy")
    table = folder / "clips.csv"
    for name in [row.split(",")[0] for row in table.read_text().split() if row.endswith("test")]:
        (folder / f"clips/{name}.npy").rename(folder / f"clips/new_{name}.npy")
        edited(table, f"\n{name},", f"\nnew_{name},")
    result = cli("run", folder / "study.toml", "--workers", 1, "--json").json
    assert (result["status"], result["earlier_looks"]) == SECOND


def test_old_networks_under_new_keys_are_post_hoc_and_keep_their_timing(
    cli, trained, workspace, tmp_path
):
    def run(study, *settings):
        options = [part for setting in settings for part in ("--set", setting)]
        result = cli("run", study, "--engine", "eager", "--json", *options).json
        return result["status"], result["latency"] and result["latency"]["saving"]

    study = shutil.copytree(trained[0].parent, tmp_path / "copy") / "study.toml"
    timing = timing_file(workspace, "clips", SLOWER, "resident")
    first = cli("latency", "clips", "--load", timing, "--json").json["saving"]
    streams = streamcut.load("clips", workspace).study.streams
    for name, stream in streams.items():
        checkpoint = workspace / f"weights/{stream.checkpoints[0]}.safetensors"
        shutil.copy(checkpoint, study.with_name(f"{name}.safetensors"))
    back_to_format_1(workspace)
    required = "protocol.latency = { protocol = 'resident', required_saving_percent = 15 }"
    assert run(study, "training.tracks=energy", required) == ("post_hoc", first)

    cli("remove", "clips")
    text = study.read_text()
    copies = "".join(f'{name} = {{ path = "{name}.safetensors" }}\n' for name in streams)
    edited(
        study, text[text.index("[training]") : text.index("[systems]")], f"[checkpoints]\n{copies}"
    )
    assert run(study, required) == ("post_hoc", first)


def overlap(one, other):
    return any(a.overlaps(b) for a, b in zip(score_marks(*one), score_marks(*other), strict=True))


@pytest.mark.parametrize(("samples", "classes"), [(150, 2), (3000, 2), (3000, 10), (60_000, 3)])
def test_scores_are_recognised_in_any_saving_and_never_by_chance(samples, classes):
    def savings(seed):
        logits = simulated_logits(np.arange(samples) % classes, classes, seed)
        return [
            (logits, "logits"),
            (logits.round(2), "logits"),
            (logits.astype(np.float16).astype(np.float32), "logits"),
            (softmax(logits), "probabilities"),
            (softmax(logits).round(4), "probabilities"),
        ]

    original, unrelated = savings(0), savings(1)
    for source, copy in ((0, 0), (0, 1), (0, 2), (0, 3), (3, 4)):
        values, space = original[copy]
        assert overlap(original[source], (np.delete(values, 70, axis=0), space)), (source, copy)
        assert not overlap(original[copy], unrelated[copy]), copy
    assert sum(marks.hashes.nbytes for marks in score_marks(*original[0])) < 140_000
