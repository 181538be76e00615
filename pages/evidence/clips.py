"""The samples behind any number, and each one's scores and skeleton."""

import streamlit as st

from data.files import digest
from pages.shared import state, widgets
from pages.shared.sample import show_sample
from queries import drill
from views import words
from views.tables import decisions as tables

MOST_ROWS = 2000

chosen = state.open_page("Which samples are they?")
comparison, names = chosen.comparison, chosen.entry.study.class_names
samples = comparison.evidence.samples
repeated = len(set(names)) < len(names)
labels = [f"{index}: {name}" if repeated else name for index, name in enumerate(names)]


def class_filter(label: str, key: str) -> int | None:
    return st.selectbox(
        label,
        range(len(names)),
        None,
        labels.__getitem__,
        key,
        placeholder="Any",
        bind="query-params",
    )


with st.container(horizontal=True):
    outcomes = list(drill.SELECTIONS)
    outcome = st.selectbox(
        "Outcome",
        outcomes,
        outcomes.index("changed"),
        words.OUTCOMES.__getitem__,
        "outcome",
        bind="query-params",
    )
    true = class_filter("True class", "true")
    reference = class_filter("Reference says", "reference_says")
    candidate = class_filter("Candidate says", "candidate_says")
with st.container(horizontal=True):
    either = class_filter("Either says", "either_says")
    column = st.selectbox(
        "Group", list(samples.groups), None, key="group", placeholder="Any", bind="query-params"
    )
    levels = samples.groups[column].levels if column else []
    level = st.selectbox(
        "Level",
        levels,
        None,
        key="level",
        placeholder="Any",
        bind="query-params",
        disabled=not column,
    )
    text = st.text_input("Id contains", key="search", bind="query-params")

group = (column, level) if column and level is not None else None
rows = drill.Filter(outcome, true, reference, candidate, either, group, text).rows(comparison)
if not len(rows):
    st.info("No sample matches. Clear a filter, or choose the outcome All.")
    st.stop()

listed = rows[:MOST_ROWS]
limited = f" The first {MOST_ROWS:,} are listed; the downloads hold them all." * (
    len(rows) > MOST_ROWS
)
st.caption(f"{words.counted(len(rows), 'sample')}. Click a row to open it.{limited}")
table = tables.samples(comparison, listed)
picked = widgets.table(
    table, pick=f"rows.{digest(listed)}", whole=lambda: tables.samples(comparison, rows), rows=6
)

seeds = samples.groups["seed"].take(listed).values if len(chosen.entry.study.seeds) > 1 else None
options = {
    samples.ids[row] + (f", seed {seeds[i]}" if seeds else ""): row
    for i, row in enumerate(listed.tolist())
}
if picked is not None and st.session_state.get("_picked") != listed[picked]:
    st.session_state.update(_picked=listed[picked], sample=list(options)[picked])
name = st.selectbox("Sample", list(options), key="sample", bind="query-params", width=420)
show_sample(comparison, options.get(name, int(listed[0])))
