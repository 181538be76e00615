"""How many clusters and samples a verdict takes, from the selected study or from assumptions."""

from math import ceil
from typing import Any

import streamlit as st

from streamcut.data.errors import InputError
from streamcut.library import planning
from streamcut.library.result import Result
from streamcut.pages.shared import controls, link, state, widgets
from streamcut.pages.shared.widgets import escaped
from streamcut.queries.search.margins import widest_margins_pp
from streamcut.views.figures import plans as figures
from streamcut.views.glossary import GLOSSARY
from streamcut.views.margin_range import STEP_PP, reach_pp
from streamcut.views.tables import plans as tables
from streamcut.views.words import about_plan

TITLE, PILOT, ASSUMED = "How much data would it take?", "This study", "Assumptions"


def ask_margins(pilot: Result, *, is_searched: bool) -> dict[str, Any]:
    estimates, margins = pilot.comparison.estimates, {}
    widest = widest_margins_pp(pilot.evidence.protocol) if is_searched else {}
    columns = st.columns(min(3, len(estimates)), gap="medium")
    for place, estimate in enumerate(estimates):
        name, own = estimate.endpoint.name, estimate.endpoint.margin_pp
        with columns[place % len(columns)]:
            label, reach = (
                f"Margin (pp): {escaped(estimate.endpoint.title)}",
                reach_pp(estimate, ceil(-widest.get(name, 0))),
            )
            margins[name] = controls.slider(label, f"margin.{name}", -reach, 0.0, own, step=STEP_PP)
    return {"pilot": pilot, "margin": margins}


def ask_assumptions(*, independent: bool) -> dict[str, Any]:
    sliders = {
        "lost": ("Lost (%)", 0.0, 20.0, planning.USUAL_LOST),
        "gained": ("Gained (%)", 0.0, 20.0, planning.USUAL_LOST),
        **({} if independent else {"spread": ("Spread (pp)", 0.0, 5.0, planning.USUAL_SPREAD)}),
        "margin": ("Margin (pp)", -10.0, 0.0, -1.0),
    }
    asked = {}
    columns = st.columns(len(sliders), gap="medium")
    for column, (name, (label, *span)) in zip(columns, sliders.items(), strict=True):
        with column:
            hint = GLOSSARY[name.title()]
            asked[name] = controls.slider(label, name, *span, step=STEP_PP, help=hint)
    return asked


chosen = None
if state.studies():
    chosen = state.open_page(TITLE)
else:
    state.heading(TITLE)
pilot = chosen.result if chosen and chosen.result.verdict is not None else None
answer = st.container()
with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
    if pilot and controls.tabs("Plan from", "from", (PILOT, ASSUMED)) == ASSUMED:
        pilot = None
    has_clusters = pilot is None or pilot.evidence.protocol.cluster is not None
    independent = not has_clusters or controls.toggle("Independent samples", "independent")
    look: dict[str, Any] = {"placeholder": "Chosen for you", "width": 220}
    clusters = "" if independent else controls.text("Clusters, such as 8, 16", "clusters", **look)
    samples = controls.text("Samples" if independent else "Samples in each", "samples", **look)
if pilot and chosen:
    asked = ask_margins(pilot, is_searched=chosen.searched is not None)
else:
    asked = ask_assumptions(independent=independent)
    widgets.mark_page("", simulated=False)  # nothing below comes from the study
try:
    with st.spinner("Simulating studies"):
        plan = planning.plan(**asked, clusters=clusters, samples=samples, independent=independent)
        outlook, designs = plan.outlook, tables.designs(plan.outlook)
except InputError as error:
    answer.error(escaped(str(error)), title="This cannot be planned")
    link.stop()
answer.info(escaped(about_plan.needed(outlook)), icon=":material/straighten:")

left, right = st.columns(2, gap="medium")
with left:
    st.subheader("Power", anchor=False)
    widgets.chart(figures.power(outlook), "Power by clusters and samples", key="power")
with right:
    st.subheader("Smallest provable margin", anchor=False)
    widgets.chart(figures.smallest_margins(outlook), "The smallest margins", key="margins")
st.caption(escaped(" ".join(about_plan.caveats(outlook))))
st.markdown(escaped(about_plan.basis(outlook)))
is_moved = pilot is not None and outlook.margins != pilot.margins
what_if = "The margins are not the study's." if is_moved else ""
if outlook.pilot:
    widgets.table(tables.pilot_figures(outlook.pilot, outlook), what_if=what_if)
widgets.table(designs, what_if=what_if)
