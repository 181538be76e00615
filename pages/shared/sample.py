"""One sample: its decisions, what each stream said, its skeleton and its notes."""

import streamlit as st

from streamcut.pages.shared import controls, widgets
from streamcut.pages.shared.notes import notes_on
from streamcut.pages.shared.widgets import escaped
from streamcut.queries import drill
from streamcut.queries.evidence import Comparison
from streamcut.views.figures import decisions as figures
from streamcut.views.figures import skeleton
from streamcut.views.tables import decisions as tables
from streamcut.views.words import about_search


def _play(comparison: Comparison, row: int) -> None:
    if (clip := drill.clip_of(comparison.evidence, row)) is None:
        key = comparison.study.clips
        is_attached = key is not None and comparison.evidence.source.clips(key) is not None
        st.info(
            "No single clip of the study's `[dataset]` has this sample's name and label, so there "
            "is no skeleton to play."
            if is_attached
            else "This workspace has this sample's scores but not its clip, so there is no "
            "skeleton to play. Add a `[dataset]` to the study file and run it, to attach the "
            "clips by their names."
        )
        return
    frames, layout = clip
    in_3d = skeleton.has_depth(frames) and controls.toggle("3-D", "in_3d")
    widgets.chart(
        skeleton.animation(frames, layout, in_3d=in_3d),
        "The clip's skeleton",
        key=f"clip.{row}.{in_3d}",
    )


def _show_leads(comparison: Comparison, row: int) -> None:
    names, true = comparison.study.class_labels, comparison.pair.labels[row]
    rival, leads = drill.true_class_lead(comparison, row)
    st.caption(
        f"What each stream adds for the true class, **{escaped(names[true])}**, against its "
        f"closest rival, **{escaped(names[rival])}**. A system's bars add up to its lead."
    )
    widgets.chart(figures.leads(leads), "Each stream's contribution", key="leads")


def show_sample(comparison: Comparison, row: int) -> None:
    study, pair, evidence = comparison.study, comparison.pair, comparison.evidence
    names, true = study.class_labels, pair.labels[row]
    with st.container(gap="xxsmall"):
        st.markdown(f"True class: **{escaped(names[true])}**")
        for role, said in (("Reference", pair.reference[row]), ("Candidate", pair.candidate[row])):
            mark = ":blue-badge[right]" if said == true else ":red-badge[wrong]"
            st.markdown(f"{role}: **{escaped(names[said])}** {mark}")
    for role, system in (("reference", comparison.reference), ("candidate", comparison.candidate)):
        if system.is_cascade:
            stop = int(evidence.stops(system)[row])
            st.markdown(escaped(about_search.stopped(role, system, stop)))
    left, right = st.columns(2, gap="medium")
    with left:
        _play(comparison, row)
    with right:
        if why := study.why_no_scores(comparison.streams, "A view of confidence"):
            st.info(escaped(why))
        else:
            _show_leads(comparison, row)
    if not why:
        widgets.table(tables.votes(comparison, row))
    notes_on(evidence.samples.ids[row])
