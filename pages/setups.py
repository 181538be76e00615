"""Where it is paid: the difference in each setup, or in any other group."""

import streamlit as st

from streamcut.pages.shared import controls, drilling, link, state, widgets
from streamcut.queries import slices
from streamcut.queries.payers import payers
from streamcut.views import words
from streamcut.views.figures import decisions as figures
from streamcut.views.figures import plain
from streamcut.views.tables import decisions as tables
from streamcut.views.words import about_levels, about_payers

chosen = state.open_page(
    "Which setups pay?",
    f"{words.DESCRIPTIVE} Click a bar or a count to see its samples.",
    counts_rows=True,
)
comparison = chosen.comparison
evidence, columns = comparison.evidence, list(chosen.study_version.study.groups)
if not columns:
    st.info(
        "These samples have no groups. Add a column such as setup or subject to the label table, "
        "or take one from the sample ids with `groups` under `[samples]`, then run the study again."
    )
    link.stop()

column = controls.select("Group by", "by", columns, evidence.protocol.cluster, width=320)
groups = slices.class_groups(evidence.protocol, evidence.classes)
differences = slices.group_differences(comparison.pair, evidence.samples.groups[column], groups)
chance = about_payers.in_group(payers(comparison), column)
st.markdown(widgets.escaped(f"{about_levels.spread(differences, column)} {chance}"))
if len(differences) > 1:
    figure = figures.shifts(differences, plain(column.capitalize()), "Top-1 difference (pp)")
    drilling.levels_chart(figure, "The difference in each group", differences, column, comparison)
drilling.levels_table(tables.groups(differences, column), differences, column, comparison)
