"""Whether the verdict hangs on one cluster, one column, one margin or one bound."""

import streamlit as st

from streamcut.pages.shared import controls, left_out, link, navigation, state, widgets
from streamcut.pages.shared.widgets import escaped
from streamcut.queries import influence
from streamcut.queries.explore import normalisation_disagreements
from streamcut.views import words
from streamcut.views.tables import quality as tables
from streamcut.views.tables.latency import with_required_saving
from streamcut.views.words import about_search, about_time

EACH_SAMPLE = "(each sample)"

chosen = state.open_page(
    "How firm is the verdict?",
    "These checks come after the fact. None of them changes the study's verdict.",
)
if chosen.found_nothing:  # the reference would pass every check against itself
    navigation.point_to("search", "Try another margin on the Search page")
    link.stop()
if chosen.result.search:
    st.caption(about_search.HELD_FIXED)
comparison = chosen.comparison
evidence, protocol_cluster = comparison.evidence, comparison.evidence.protocol.cluster
options = [*evidence.samples.groups, EACH_SAMPLE]
picked = controls.select(
    "Cluster by",
    "cluster",
    options,
    protocol_cluster or EACH_SAMPLE,
    width=320,
    help="Samples can depend on each other through more than one column.",
)
column = None if picked == EACH_SAMPLE else picked
what_if = ""
if column != protocol_cluster:
    what_if = (
        f"This is by {column or 'sample'}; the study clusters by {protocol_cluster or 'sample'}."
    )
widgets.what_if_line(what_if)
left_out.show(chosen.result, column, what_if)

estimates = influence.clustered_by(comparison, column)
st.subheader("The bounds side by side", anchor=False)
st.caption(
    "The bootstrap is the paper's bound. The jackknife allows for few clusters, and with skew "
    "also for a loss that sits in few of them. The score bound allows for few samples. The "
    "cautious bound is the lower of those last two."
)
widgets.table(tables.bounds(estimates), what_if=what_if)
if saving := about_time.requirement(chosen.result):
    st.markdown(escaped(saving))

st.subheader("One margin for all endpoints", anchor=False)
on_cost = "not_met" if chosen.result.exceeds_budget else chosen.result.saving_verdict
savings = [on_cost] * len(tables.SWEEP_PP)
widgets.table(
    with_required_saving(tables.margin_sweep(estimates), "Study", savings),
    what_if=f"{what_if} Each row replaces the study's margins.",
)

st.subheader("Does rescaling the weights matter?", anchor=False)
differing = normalisation_disagreements(evidence, comparison.reference, comparison.candidate)
if differing is None:
    st.info(
        "This check needs a candidate that keeps some of the reference's streams and adds "
        "none, and neither may be a cascade."
    )
else:
    st.markdown(
        "With the reference's own weights and the removed streams at zero, "
        f"**{words.counted(differing, 'decision')}** "
        f"of {len(evidence.samples):,} would differ from the candidate's. A common factor cannot "
        "change a decision, rounding aside."
    )
