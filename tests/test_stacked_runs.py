"""Runs that were stacked by hand are refused, and honest repeats are not. All is simulated."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import streamcut
from streamcut import InputError
from streamcut.data.imports.stacks import require_unstacked
from streamcut.data.samples import Grouping, Samples

COUNT, CLASSES, RUNS = 240, 6, 3
ROWS = np.arange(COUNT * RUNS)
SAMPLE, RUN = ROWS % COUNT, ROWS // COUNT
SHUFFLED = np.random.default_rng(1).permutation(ROWS)
SIDE_BY_SIDE = np.argsort(SAMPLE, kind="stable")
ORDERS = {
    "random": np.random.default_rng(2).integers(0, CLASSES, COUNT),
    "sorted": np.arange(COUNT) * CLASSES // COUNT,
    "cycling": np.arange(COUNT) % CLASSES,
}


def scored(labels, unit, own, classes=CLASSES, lead=3):
    """Two streams. Rows of one `unit` share their noise, but for `own` parts of it."""
    rng = np.random.default_rng(0)
    shared = rng.normal(size=(2, unit.max() + 1, classes))[:, unit]
    noise = (shared + own * rng.normal(size=shared.shape)) / np.hypot(1, own)
    return lead * np.eye(classes)[labels] + noise


def check(labels, scores, order=None, ids=None, *, is_lenient=False, **groups):
    order = np.arange(len(labels)) if order is None else order
    names = [ids.format(s=s, r=r) for s, r in zip(SAMPLE, RUN, strict=True)] if ids else None
    samples = Samples(
        names or [*map(str, np.argsort(order))],
        labels,
        {name: Grouping.of(values) for name, values in groups.items()},
    )
    streams = [(stream.astype(np.float32), order) for stream in scores]
    require_unstacked(samples.take(order), streams, is_lenient=is_lenient)


FORMS = {
    "logits": lambda scores: scores,
    "half precision": lambda scores: scores.astype(np.float16),
    "one decimal": lambda scores: scores.round(1),
    "saturated": lambda scores: softmax(4 * scores, axis=-1).round(2),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("order", [ROWS, SHUFFLED, SIDE_BY_SIDE])
def test_copies_are_refused_in_any_order_even_where_chance_is_allowed(form, order):
    labels = ORDERS["cycling"][SAMPLE]
    with pytest.raises(InputError, match="repeat their rows"):
        check(labels, form(scored(labels, SAMPLE, 0)), order, is_lenient=True)


def test_one_run_twice_and_another_once_are_refused():
    labels = ORDERS["sorted"][SAMPLE]
    with pytest.raises(InputError, match="repeat their rows"):
        check(labels, scored(labels, np.where(RUN == 2, ROWS, SAMPLE), 0), SHUFFLED)


@pytest.mark.parametrize("labels", ORDERS.values(), ids=ORDERS)
def test_one_run_that_is_repeated_beside_shuffled_seeds_is_refused(labels):
    scores = scored(labels[SAMPLE], SAMPLE, 0)[0], scored(labels[SAMPLE], ROWS, 0)[1]
    with pytest.raises(InputError, match="hold the same samples"):
        check(labels[SAMPLE], scores, SHUFFLED)
    check(labels[SAMPLE], scores, SHUFFLED, camera=RUN)


STACKS = {
    "end to end": {},
    "with a cluster": {"subject": SAMPLE % 7},
    "with a column that counts the runs": {"which": RUN, "subject": SAMPLE // 30},
    "with a seed column": {"seed": RUN},
    "with a seed column, shuffled": {"seed": RUN, "order": SHUFFLED},
    "with the seed in the ids, shuffled": {"ids": "clip{s}_seed{r}", "order": SHUFFLED},
    "with the run before the ids": {"ids": "run{r}/clip{s}.avi", "order": SHUFFLED},
    "with suffixed ids": {"ids": "clip{s}#{r}", "subject": SAMPLE % 7},
    "with a run and a former id": {"run": RUN, "clip": SAMPLE, "order": SHUFFLED},
}


@pytest.mark.parametrize("labels", ORDERS.values(), ids=ORDERS)
@pytest.mark.parametrize("stack", STACKS.values(), ids=STACKS)
def test_different_seeds_are_refused(labels, stack):
    with pytest.raises(InputError, match="hold the same samples"):
        check(labels[SAMPLE], scored(labels[SAMPLE], SAMPLE, 0.5), **stack)


@pytest.mark.parametrize(
    "stack", [{}, {"order": SIDE_BY_SIDE}, {"ids": "clip{s}_{r}", "order": SHUFFLED}]
)
def test_an_irregular_order_of_labels_gives_away_even_decisions_alone(stack):
    labels = ORDERS["random"][SAMPLE]
    with pytest.raises(InputError, match="hold the same samples"):
        check(labels, scored(labels, ROWS, 0).argmax(axis=2)[..., None], **stack)


def test_runs_of_unequal_length_are_refused():
    labels = ORDERS["random"][SAMPLE]
    scores, kept = scored(labels, SAMPLE, 0.5), np.delete(ROWS, [COUNT - 1, COUNT + 150])
    with pytest.raises(InputError, match="hold the same samples"):
        check(labels[kept], scores[:, kept], is_lenient=True)
    check(labels[kept], scores[:, kept], subject=RUN[kept])


HONEST = {
    "subjects who follow one script": ("random", ROWS, {"subject": RUN}),
    "the same in the ids": ("random", ROWS, {"ids": "signer{r}_item{s}"}),
    "three cameras": ("random", SAMPLE, {"camera": RUN}),
    "trials side by side": ("sorted", SAMPLE, {"order": SIDE_BY_SIDE}),
    "numbered takes": ("random", SAMPLE, {"ids": "clip{s}_t{r}", "order": SIDE_BY_SIDE}),
    "pieces of recordings": ("random", SAMPLE, {"video": SAMPLE, "order": SIDE_BY_SIDE}),
    "a balanced design": ("cycling", ROWS, {"subject": ROWS // 60}),
    "a balanced design in runs": ("sorted", ROWS, {"run": RUN}),
    "a seed that only counts along": ("cycling", ROWS, {"seed": RUN}),
}


@pytest.mark.parametrize(("labels", "unit", "design"), HONEST.values(), ids=HONEST)
def test_honest_designs_pass(labels, unit, design):
    check(ORDERS[labels][SAMPLE], scored(ORDERS[labels][SAMPLE], unit, 0.5), **design)


def test_a_short_script_passes_without_a_word_on_who_followed_it():
    labels = np.tile(ORDERS["random"][:20], 36)
    check(labels, scored(labels, ROWS, 0))


@pytest.mark.parametrize("classes", [2, 3, 10])
@pytest.mark.parametrize("count", [200, 20_000])
def test_honest_duplicates_pass(classes, count):
    rows = np.arange(count)
    labels = rows % classes
    logits = scored(labels, rows, 0, classes)
    for sharpness, decimals in ((1, 1), (1, 2), (4, 2), (4, 4), (30, 7)):
        check(labels, softmax(sharpness * logits, axis=2).round(decimals))
    check(labels, np.eye(classes)[logits.argmax(axis=2)])
    for again in (np.r_[rows, rows[::10]], np.random.default_rng(0).choice(rows, count)):
        check(labels[again], logits[:, again])


def test_stacked_tables_are_refused_however_their_ids_are_read():
    labels = ORDERS["random"][SAMPLE]
    about = pd.DataFrame({"id": [f"clip{s}" for s in SAMPLE], "label": labels}).iloc[SHUFFLED]
    tables = {
        name: about.join(pd.DataFrame(scores).add_prefix("logit_")).reset_index(drop=True)
        for name, scores in zip("ab", scored(labels, SAMPLE, 0.5), strict=True)
    }
    with pytest.raises(InputError, match="duplicate ids"):
        streamcut.compare(tables, drop="b")
    with pytest.raises(InputError, match="hold the same samples"):
        streamcut.compare(tables, drop="b", id_column="none")
