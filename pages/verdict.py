"""The whole answer on one screen: the verdict, what it saves and who pays. The bounds follow."""

import streamlit as st

from streamcut.library.result import Result
from streamcut.pages.shared import (
    between_seeds,
    bounds,
    claimed,
    findings,
    link,
    margin_panel,
    navigation,
    state,
    widgets,
    would_settle,
)
from streamcut.pages.shared.widgets import escaped
from streamcut.views import words
from streamcut.views.overview import Overview, overview
from streamcut.views.tables import quality
from streamcut.views.words import about_verdict

_FEW_ENDPOINTS = 3  # their sliders leave room below for the notices

chosen = state.open_page("Is the candidate good enough?")
study, frozen_protocol = chosen.study_version.study, chosen.study_version.frozen_protocol


def standing(result: Result) -> str:
    if frozen_protocol is None:
        return "The study has no protocol, so it has no verdict. Add [protocol] to its file."
    if result.is_what_if:
        own = words.VERDICTS[str(chosen.study_result.verdict)].lower()
        return f"The study's own verdict is: {own}. A what-if is never stored."
    return about_verdict.status(frozen_protocol)


def show_verdict(result: Result, brief: Overview) -> None:
    with st.container(key="verdict", gap="xsmall"):
        what_if = "What-if" if result.is_what_if else ""
        widgets.verdict_box(str(result.verdict), brief.answer, what_if)
        st.caption(f"{escaped(standing(result))} [See the bounds](#{bounds.ANCHOR})")
        between_seeds.qualify(result)
        claimed.in_brief(result)


@link.fragment
def judgement() -> None:
    answer_place, margin_place = st.columns([2, 1.1], gap="medium")
    with margin_place:
        result = margin_panel.ask(chosen.result, is_searched=chosen.searched is not None)
    with answer_place.container(gap=None):
        show_verdict(result, brief := overview(result))
        show_what_would_settle = would_settle.keep_room(result)
        findings.show(brief.findings, result)
        show_cheapest = findings.keep_room_for_cheapest(result)
    shorter_place = margin_place if len(result.margins) <= _FEW_ENDPOINTS else answer_place
    with shorter_place.container(key="notices"):
        widgets.notices(result.notices)
    bounds.show(result, holds_a_search=chosen.result.search is not None)
    between_seeds.show(result)
    show_what_would_settle()
    show_cheapest()


def nothing_found() -> None:
    """Its bounds are those of the reference against itself."""
    widgets.verdict_box("not_met", about_verdict.answer(chosen.result))
    st.caption(escaped(about_verdict.standing(chosen.result)))
    widgets.notices(chosen.result.notices)
    would_settle.keep_room(chosen.result)()
    navigation.point_to("search", "Try another margin on the Search page")


if chosen.found_nothing:
    nothing_found()
else:
    judgement()
    bounds.show_spread(chosen.result)  # outside, so that a margin redraws one chart and not two
claimed.show(chosen.result)
if len(study.systems) > 2 or frozen_protocol is None:
    st.subheader("This study's systems", anchor=False)
    widgets.table(quality.systems(chosen.comparison.evidence))
if sum(study_version.frozen_protocol is not None for study_version in chosen.versions) > 1:
    st.subheader("This study's protocols", anchor=False)
    st.caption("Choose a version in the sidebar to see its evidence.")
    widgets.table(
        quality.history(
            [(study_version, state.verdict_of(study_version)) for study_version in chosen.versions]
        )
    )
