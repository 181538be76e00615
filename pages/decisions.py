"""Which decisions change, and from what to what."""

import streamlit as st

from streamcut.pages.shared import controls, drilling, state, widgets
from streamcut.pages.shared.filters import open_clips
from streamcut.queries.drill import Filter
from streamcut.queries.pairs import OutcomeCounts, confusion_difference, transitions
from streamcut.views import words
from streamcut.views.figures import decisions as figures
from streamcut.views.tables import decisions as tables
from streamcut.views.words import about_verdict

# Stacked, the cells would lose their headings. The totals give way instead.
_ON_A_PHONE = """<style>@media (max-width: 640px) {
.st-key-paired .stColumn { min-width: 0; flex: 1 }
.st-key-paired .stColumn:last-child { display: none }
.st-key-paired p { font-size: 0.8rem }
}</style>"""

chosen = state.open_page(
    "Which decisions change?",
    f"{words.DESCRIPTIVE} Click a mark or a framed count to see its samples.",
    counts_rows=True,
)
pair, names = chosen.comparison.pair, chosen.study_version.study.class_labels
counts = OutcomeCounts.of(pair)
st.markdown(about_verdict.decisions(counts))

rows = {"right": ("both_correct", "lost"), "wrong": ("gained", "both_wrong")}
st.html(_ON_A_PHONE)
with st.container(border=True, key="paired"):
    for column, title in zip(
        st.columns([2, 3, 3, 2]), ("", "Candidate right", "Candidate wrong", "Total"), strict=True
    ):
        column.markdown(f"**{title}**" if title else "", text_alignment="center")
    for side, outcomes in rows.items():
        label, *cells, total = st.columns([2, 3, 3, 2], vertical_alignment="center")
        label.markdown(f"**Reference {side}**")
        for cell, outcome in zip(cells, outcomes, strict=True):
            text = f"**{getattr(counts, outcome):,}** {words.OUTCOMES[outcome].lower()}"
            if cell.button(text, key=f"_cell_{outcome}", width="stretch", wrap=True):
                open_clips(Filter(outcome=outcome), chosen.comparison)
        total.markdown(
            f"{sum(getattr(counts, outcome) for outcome in outcomes):,}", text_alignment="center"
        )
    totals = counts.both_correct + counts.gained, counts.lost + counts.both_wrong, counts.samples
    label, *cells = st.columns([2, 3, 3, 2])
    label.markdown("**Total**")
    for cell, count in zip(cells, totals, strict=True):
        cell.markdown(f"{count:,}", text_alignment="center")
with st.container(horizontal=True, vertical_alignment="center"):
    if st.button(
        f"**{counts.other_wrong:,}** from one wrong label to another", key="_cell_other_wrong"
    ):
        open_clips(Filter(outcome="other_wrong"), chosen.comparison)
    widgets.downloads("paired", lambda: tables.paired(counts))

view = controls.tabs("View", "view", ["Transitions", "Confusion difference", "Flip rates"])
if view == "Flip rates":
    widgets.table(tables.rates(counts))
elif not counts.changed:
    st.info("The two systems agree on every sample. Choose another pair in the sidebar.")
elif view == "Transitions":
    st.caption("The most frequent changes, from the reference's label to the candidate's.")
    moves = transitions(pair)
    drilling.chart(
        figures.transitions(moves, names),
        "The main label transitions",
        lambda old, new, outcome: Filter(outcome=outcome, reference_says=old, candidate_says=new),
        chosen.comparison,
        "moves",
    )
    drilling.table(
        tables.transitions(moves, names),
        lambda row: Filter(
            reference_says=moves["source"][row], candidate_says=moves["target"][row]
        ),
        chosen.comparison,
    )
else:
    st.caption(
        "The candidate's errors minus the reference's, for the classes where they differ most. "
        "A mark opens the samples on which just one of them makes that error. "
        "In a narrow window the chart scrolls sideways."
    )
    top = controls.slider("Classes shown", "top", 5, 40, 20, width=320)
    cells_changed = confusion_difference(pair)
    if (cells_changed["true"] == cells_changed["predicted"]).all():
        st.info("The changes cancel out: both systems have the same confusion matrix.")
    else:
        drilling.chart(
            figures.confusion_difference(cells_changed, names, top),
            "The change in each error",
            lambda true, said, *_: Filter(outcome="changed", true=true, either_says=said),
            chosen.comparison,
            "cells",
        )
