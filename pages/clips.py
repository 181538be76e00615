"""The samples behind any number, and each one's scores and skeleton."""

import streamlit as st

from data.files import digest
from pages.shared import filters, state, widgets
from pages.shared.choices import choose, scoped
from pages.shared.sample import show_sample
from views import words
from views.tables import decisions as tables

MOST_ROWS = 2000

chosen = state.open_page("Which samples are they?")
comparison, names = chosen.comparison, chosen.entry.study.class_names
samples = comparison.evidence.samples
rows = filters.ask(samples, names).rows(comparison)
if not len(rows):
    st.info("No sample matches. Clear a filter, or choose the outcome All.")
    st.stop()

listed, cut = rows[:MOST_ROWS], len(rows) > MOST_ROWS
st.caption(
    f"{words.counted(len(rows), 'sample')}. Click a row to open it."
    + (f" The first {MOST_ROWS:,} are listed; the downloads hold them all." if cut else "")
)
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
    st.session_state["_picked"] = listed[picked]
    choose("sample", list(options)[picked])
name = st.selectbox(
    "Sample",
    list(options),
    key=scoped("sample", next(iter(options))),
    bind="query-params",
    width=420,
)
show_sample(comparison, options.get(name, int(listed[0])))
