"""Which classes pay: the shift in each one's recall."""

import streamlit as st

from streamcut.pages.shared import controls, state, widgets
from streamcut.pages.shared.filters import open_clips
from streamcut.queries import slices
from streamcut.queries.drill import Filter
from streamcut.views import words
from streamcut.views.figures import decisions as figures
from streamcut.views.glossary import GLOSSARY
from streamcut.views.tables import decisions as tables

chosen = state.open_page(
    "Which classes pay?", f"{words.DESCRIPTIVE} Click a bar or a row to see its samples."
)
comparison, names = chosen.comparison, chosen.study_version.study.class_names
groups = slices.class_groups(comparison.evidence.protocol, len(names))
shifts = slices.class_shifts(comparison.pair, names, groups)
summary = slices.class_summary(shifts)

*moves, beyond = st.columns(4)
for cell, name in zip(moves, ("fell", "held", "rose"), strict=True):
    cell.metric(f"Classes that {name}", f"{summary[name].sum():,}", border=True)
beyond.metric(
    "Beyond chance",
    f"{shifts['beyond_chance'].sum():,}",
    border=True,
    help=f"The worst of {len(names)} classes always looks bad. {GLOSSARY['Beyond chance']}",
)
if empty := int((shifts["samples"] == 0).sum()):
    st.caption(f"Classes without a test sample, and so without a recall: {empty:,}.")

order = controls.tabs("Order", "order", ["By change", "By class"])
shown = shifts.sort_values("delta", kind="stable") if order == "By change" else shifts
drawn, axis, flipped = shown, "Class", shown["lost"] + shown["gained"] > 0
if order == "By change" and 0 < flipped.sum() < len(shown) / 2:
    drawn, axis = shown[flipped], "Classes with a lost or gained sample"
point = widgets.chart(
    figures.shifts(drawn, axis, "Change in recall (pp)"),
    "Each class's change in recall",
    key="classes",
    pick=True,
)
st.caption(
    "Recall is the share of a class's samples that are right. The band is how far coin flips could "
    "move each class, allowing for the number of classes. It treats samples as independent."
)
if len(summary) > 1:
    widgets.table(tables.class_groups(summary))
row = widgets.table(tables.classes(shown), pick="class")
if point or row is not None:
    true = int(point[0] if point else shown.index[row or 0])
    open_clips(
        Filter(
            true=true, outcome="changed" if shifts["lost"][true] + shifts["gained"][true] else "all"
        ),
        comparison,
    )
