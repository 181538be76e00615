"""Other operating points than the study's candidate."""

import streamlit as st

from streamcut.pages.shared import by_hand, controls, navigation, state, widgets
from streamcut.queries import explore
from streamcut.queries.pairs import OutcomeCounts, seed_churn
from streamcut.views.figures import explore as figures
from streamcut.views.glossary import GLOSSARY
from streamcut.views.tables import quality

chosen = state.open_page("What if you pick by hand?")
st.warning(
    "Subsets and weights are picked here with hindsight on the test labels, which proves nothing. "
    "Confirm them on other data. The study's verdict does not change."
)
navigation.point_to("search", "For a cascade or a subset that is certified, use the Search page")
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
    count = len(evidence.study.seeds)
    if count < 2:
        st.info(
            "This study has one set of networks. Set `seeds = [1, 2, 3]` under `[training]` to "
            "see how many decisions retraining alone changes."
        )
        return
    st.caption(
        "The share of decisions that change. Retraining with another seed is the yardstick for "
        "the change from the candidate."
    )
    counts = OutcomeCounts.of(comparison.pair)
    with st.container(horizontal=True):
        st.metric("Reference to candidate", f"{counts.changed / counts.samples:.2%}", border=True)
        for role, system in systems.items():
            churn = seed_churn(evidence.decisions(system), count)
            spread = f"From {churn.min():.2%} to {churn.max():.2%} over the pairs of seeds."
            st.metric(
                f"Between the {role}'s seeds", f"{churn.mean():.2%}", border=True, help=spread
            )
    widgets.table(quality.systems(evidence))


views = {
    "Hindsight": lambda: by_hand.subsets(chosen),
    "Weights": lambda: by_hand.weights(chosen),
    "Calibration": calibration,
    "Seeds": seeds,
}
views[controls.tabs("Explore", "explore", views, label_visibility="collapsed")]()
