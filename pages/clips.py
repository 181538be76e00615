"""The samples behind any number, and each one's scores and skeleton."""

import streamlit as st

from streamcut.data.files import digest
from streamcut.pages.shared import controls, filters, link, state, widgets
from streamcut.pages.shared.sample import show_sample
from streamcut.views.tables import decisions as tables
from streamcut.views.words import about_levels

MOST_ROWS = 2000

chosen = state.open_page("Which samples are they?", counts_rows=True)
comparison = chosen.comparison
samples = comparison.evidence.samples
wanted = filters.ask(comparison)
rows = wanted.rows(comparison)
if not len(rows):
    st.info("No sample matches. Clear a filter, or choose the outcome All.")
    link.stop()

listed, cut = rows[:MOST_ROWS], len(rows) > MOST_ROWS
st.caption(
    widgets.escaped(about_levels.listed_samples(wanted, rows, comparison))
    + " Click a row to open it."
    + (f" The first {MOST_ROWS:,} are listed; the downloads hold them all." if cut else "")
)
seeds = (
    samples.groups["seed"].take(listed).values
    if len(chosen.study_version.study.seeds) > 1
    else None
)
options = [
    samples.ids[row] + (f", seed {seeds[i]}" if seeds else "")
    for i, row in enumerate(listed.tolist())
]

# A table reports its marked row on every run, and only a new mark is a click.
marks = st.session_state.setdefault("_marks", {"table": 0, "row": None})
picked = widgets.table(
    tables.samples(comparison, listed),
    pick=f"rows.{digest(listed)}.{marks['table']}",
    whole=lambda: tables.samples(comparison, rows),
    rows=6,
)
if picked not in (None, marks["row"]):
    link.change("sample", [options[picked or 0]])
marks["row"] = picked
shown = options.index(controls.select("Sample", "sample", options, width=420))
if picked not in (None, shown):  # another sample was chosen by name or by Back: clear the mark
    marks.update(table=marks["table"] + 1, row=None)
    st.rerun()
show_sample(comparison, int(listed[shown]))
