"""Other operating points than the study's candidate."""

import streamlit as st

from streamcut.pages.shared import by_hand, controls, navigation, state, widgets
from streamcut.queries import explore
from streamcut.queries.pairs import OutcomeCounts
from streamcut.queries.seeds import seed_spread
from streamcut.views.figures import explore as figures
from streamcut.views.glossary import GLOSSARY
from streamcut.views.seeds import each_seed
from streamcut.views.tables import quality

chosen = state.open_page("What if you pick by hand?")
st.warning(
    "Subsets and weights are picked here with hindsight on the test labels, which proves nothing. "
    "Confirm them on other data. The study's verdict does not change."
)
navigation.point_to("search", "For a cascade or certified subset: Search")
comparison = chosen.comparison
evidence = comparison.evidence
systems = {"reference": comparison.reference, "candidate": comparison.candidate}


def calibration() -> None:
    st.caption(
        "Rescaled weights keep each decision but change the probabilities. This matters if "
        "anything acts on confidence."
    )
    calibrations = {role: explore.calibration(evidence, system) for role, system in systems.items()}
    with st.container(horizontal=True):
        for role, calibrated in calibrations.items():
            st.metric(
                f"ECE, {role}", f"{calibrated.ece * 100:.2f} pp", border=True, help=GLOSSARY["ECE"]
            )
        for role, calibrated in calibrations.items():
            st.metric(
                f"NLL, {role}", f"{calibrated.nll:.4f} nats", border=True, help=GLOSSARY["NLL"]
            )
    widgets.chart(
        figures.reliability(calibrations), "Accuracy against confidence", key="reliability"
    )


def seeds() -> None:
    if (spread := seed_spread(comparison)) is None:
        st.info(
            "These systems have one set of networks. To see what retraining alone changes, give a "
            'stream several score files, as in `joint = ["s1.pkl", "s2.pkl"]`, or set '
            "`seeds = [1, 2, 3]` under `[training]`."
        )
        return
    st.caption(
        "The share of decisions that change. Retraining with another seed is the yardstick for "
        "the change from the candidate."
    )
    counts = OutcomeCounts.of(comparison.pair)
    with st.container(horizontal=True):
        st.metric("Reference to candidate", f"{counts.changed / counts.samples:.2%}", border=True)
        for role, churn in spread.churn.items():
            if churn is not None:
                span = f"From {churn.min():.2%} to {churn.max():.2%} over the pairs of seeds."
                label = f"Between the {role}'s seeds"
                st.metric(label, f"{churn.mean():.2%}", border=True, help=span)
    widgets.table(quality.systems(evidence))
    widgets.table(each_seed(spread, comparison))


views = {
    "Hindsight": lambda: by_hand.subsets(chosen),
    "Weights": lambda: by_hand.weights(chosen),
    "Calibration": calibration,
    "Seeds": seeds,
}
view = controls.tabs("Explore", "explore", views, label_visibility="collapsed")
if view != "Seeds" and (why := comparison.study.why_no_scores(comparison.streams, "This view")):
    st.info(widgets.escaped(why))
elif view == "Hindsight" and len(comparison.reference.fused_streams) == 1:
    st.info("The reference is a single stream, so it has no subsets. Try Weights to fuse it.")
else:
    views[view]()
