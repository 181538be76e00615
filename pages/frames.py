"""The other way to save: fewer frames. The paper's Table 1 and Figure 1."""

from dataclasses import replace

import streamlit as st

from streamcut.data.phrases import listed
from streamcut.pages.shared import link, state, widgets
from streamcut.queries import systems
from streamcut.queries.timings import required_saving
from streamcut.views.figures import frames as figures
from streamcut.views.tables import frames as tables
from streamcut.views.words import about_time

chosen = state.open_page(
    "Do fewer frames save time?",
    "Reading fewer frames saves little when the forward passes take most of the time.",
)
evidence = chosen.comparison.evidence
temporal_table = systems.temporal(evidence, chosen.reference)
if temporal_table is None:
    st.info(
        "These scores were imported, so the frames that they read are unknown. This page needs a "
        "study that trains here, with variants such as those of `streamcut example utd-mhad-folds`."
    )
    link.stop()

table = tables.temporal(temporal_table)
widgets.table(replace(table, frame=table.frame.drop(columns="Timing")), whole=lambda: table)
for basis, timed in table.frame.groupby("Timing", sort=False):
    st.caption(widgets.escaped(f"Timing of {listed(timed['System'])}: {basis}."))
if chosen.searched:
    st.caption("This page lists the study's own systems, and the candidate is not one of them.")
if any(system.is_cascade for system in evidence.study.systems.values()):
    st.caption(
        "A cascade's frames are an estimate, from the share of clips that reach each stream."
    )
if temporal_table["frames"].nunique() == 1:
    st.info(
        "All systems read the same frames. To compare, add a variant such as `k16 = { sampling = "
        '"exact", frames = 16 }` under `[variants]`.'
    )
    link.stop()

left, right = st.columns(2, gap="medium")
with left:
    figure = figures.reads_against_accuracy(temporal_table, chosen.reference, chosen.candidate)
    widgets.chart(figure, "Accuracy against frames read; the candidate is red", key="reads")
with right:
    if temporal_table["saving"].isna().all():
        st.info(widgets.escaped(about_time.none_against(evidence, chosen.reference)))
    else:
        widgets.chart(
            figures.savings_against_ceilings(temporal_table, required_saving(evidence)),
            "Measured savings",
            key="savings",
        )
st.caption("The candidate is red. Each saving comes from the timing that counts for that system.")
