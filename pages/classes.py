"""Which classes pay: the shift in each one's recall."""

import streamlit as st

from streamcut.pages.shared import controls, drilling, state, widgets
from streamcut.queries import slices
from streamcut.views import words
from streamcut.views.figures import decisions as figures
from streamcut.views.glossary import GLOSSARY
from streamcut.views.tables import decisions as tables
from streamcut.views.words import about_levels

chosen = state.open_page(
    "Which classes pay?",
    f"{words.DESCRIPTIVE} Click a bar or a count to see its samples.",
    counts_rows=True,
)
comparison, names = chosen.comparison, chosen.study_version.study.class_labels
groups = slices.class_groups(comparison.evidence.protocol, len(names))
shifts = slices.class_shifts(comparison.pair, names, groups)
summary = slices.class_summary(shifts)

beyond = shifts[shifts["beyond_chance"]]
with st.container(horizontal=True):
    for name in ("fell", "held", "rose"):
        st.metric(f"Classes that {name}", f"{summary[name].sum():,}", border=True)
    st.metric(
        "Fell beyond chance",
        f"{(beyond['delta'] < 0).sum():,}",
        border=True,
        help=f"The worst of {len(names)} classes always looks bad. {GLOSSARY['Beyond chance']}",
    )
if len(beyond):
    st.markdown(widgets.escaped(about_levels.beyond_chance(beyond)))
if empty := int((shifts["samples"] == 0).sum()):
    st.caption(f"Classes without a test sample, and so without a recall: {empty:,}.")

order = controls.tabs("Order", "order", ["By change", "By class"])
shown = shifts.sort_values("delta", kind="stable") if order == "By change" else shifts
drawn, axis, flipped = shown, "Class", shown["lost"] + shown["gained"] > 0
if order == "By change" and 0 < flipped.sum() < len(shown) / 2:
    drawn, axis = shown[flipped], "Classes with a lost or gained sample"
figure = figures.shifts(drawn, axis, "Change in recall (pp)")
drilling.levels_chart(figure, "Each class's change in recall", shifts, None, comparison)
st.caption(
    "Recall is the share of a class's samples that are right. The band is how far coin flips could "
    "move each class, allowing for the number of classes. It treats samples as independent."
)
if len(summary) > 1:
    widgets.table(tables.class_groups(summary))
drilling.levels_table(tables.classes(shown), shown, None, comparison)
