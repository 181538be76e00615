"""Where it is paid: the difference in each setup, or in any other group."""

import streamlit as st

from streamcut.pages.shared import controls, link, state, widgets
from streamcut.pages.shared.filters import open_clips
from streamcut.queries import slices
from streamcut.queries.drill import Filter
from streamcut.views import words
from streamcut.views.figures import decisions as figures
from streamcut.views.figures import plain
from streamcut.views.tables import decisions as tables

chosen = state.open_page(
    "Which setups pay?", f"{words.DESCRIPTIVE} Click a bar or a row to see its samples."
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
lowest, highest = (
    f"{words.pp(row['delta'])} ({column} {row['name']})"
    for row in (
        differences.iloc[differences["delta"].argmin()],
        differences.iloc[differences["delta"].argmax()],
    )
)
below = f"It is below zero in {(differences['delta'] < 0).sum():,} of {len(differences):,}."
st.markdown(widgets.escaped(f"The top-1 difference runs from {lowest} to {highest}. {below}"))
figure = figures.shifts(differences, plain(column.capitalize()), "Top-1 difference (pp)")
point = widgets.chart(figure, "The difference in each group", key="groups", pick=True)
row = widgets.table(tables.groups(differences, column), pick="level")
if point or row is not None:
    picked = differences.iloc[int(point[0]) if point else row or 0]
    open_clips(
        Filter(
            group=(column, picked["name"]),
            outcome="changed" if picked["lost"] + picked["gained"] else "all",
        ),
        comparison,
    )
