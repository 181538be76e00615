"""Can the stream be dropped? The answer, its endpoints, and margins to try."""

from math import ceil

import streamlit as st

from streamcut.pages.shared import claimed, controls, link, navigation, state, widgets
from streamcut.pages.shared.widgets import escaped
from streamcut.queries.evidence import Comparison
from streamcut.queries.search.margins import widest_margins_pp
from streamcut.queries.verdict import Estimate
from streamcut.views import words
from streamcut.views.figures import quality as figures
from streamcut.views.glossary import GLOSSARY
from streamcut.views.tables import quality
from streamcut.views.words import about_search, about_time, about_verdict

chosen = state.open_page("Is the candidate good enough?")
study, frozen_protocol = chosen.study_version.study, chosen.study_version.frozen_protocol


def reset_margins() -> None:
    for endpoint in chosen.comparison.evidence.protocol.endpoints:
        link.change(f"margin.{endpoint.name}", None)


def margin_control(estimate: Estimate, comparison: Comparison) -> float:
    endpoint = estimate.endpoint
    measure = about_verdict.endpoint(endpoint, study.class_names)
    reach = max(
        5,
        2 * -endpoint.margin_pp,
        150 * -min(estimate.bootstrap_bound, estimate.cautious_bound or 0),
        ceil(-widest_margins_pp(comparison.evidence.protocol)[endpoint.name])
        if chosen.searched
        else 0,
    )
    margin = controls.slider(
        f"Margin (pp): {escaped(endpoint.name)}",
        f"margin.{endpoint.name}",
        -float(min(100, round(reach))),
        0.0,
        endpoint.margin_pp,
        step=0.05,
        help=f"{escaped(measure)}. {GLOSSARY['Margin']}",
    )
    margin_pp = round(margin, 6) if abs(margin - endpoint.margin_pp) > 1e-6 else endpoint.margin_pp
    margin = margin_pp / 100
    what_if = f":orange[**What-if.** The study's margin is {words.pp(endpoint.margin)}.] "
    what_if_mark = "" if margin == endpoint.margin else what_if
    reason = about_verdict.reason(estimate, margin, comparison.evidence.protocol.endpoint_alpha)
    verdict = words.VERDICTS[estimate.verdict(margin)]
    st.caption(f"{what_if_mark}**{verdict}.** {reason} {about_verdict.tipping(estimate)}")
    return margin_pp


@link.fragment
def judgement() -> None:
    comparison = chosen.comparison
    estimates, headline = comparison.estimates, st.container()
    figure_place = st.container()
    margins_pp: dict[str, float] = {}
    for start in range(0, len(estimates), 3):
        for column, estimate in zip(
            st.columns(min(3, len(estimates)), gap="medium"), estimates[start:], strict=False
        ):
            with column:
                margins_pp[estimate.endpoint.name] = margin_control(estimate, comparison)
    result = chosen.result.what_if(margin=margins_pp)
    margins, moved = result.margins, result.has_other_margins
    with headline:
        what_if = "What-if" if result.is_what_if else ""
        widgets.verdict_box(str(result.verdict), about_verdict.answer(result), what_if)
        with st.container(horizontal=True, vertical_alignment="center"):
            if frozen_protocol is None:
                frozen_verdict_note = (
                    "The study has no protocol, so it has no verdict. Add [protocol] to its file."
                )
            else:
                frozen = words.VERDICTS[str(chosen.study_result.verdict)]
                frozen_verdict_note = (
                    f"The study's own verdict is: {frozen.lower()}. " if what_if else ""
                )
                frozen_verdict_note += about_verdict.status(frozen_protocol)
            paper_rule = about_verdict.paper_rule(estimates, margins)
            st.caption(
                escaped(f"{frozen_verdict_note} {paper_rule} {about_verdict.missed(comparison)}"),
                width="stretch",
            )
            if moved:
                st.button("Reset margins", on_click=reset_margins, icon=":material/restart_alt:")
        widgets.notices(result.notices)
    with figure_place:
        widgets.chart(
            figures.bounds(estimates, margins), "Each endpoint's bounds and margin", key="bounds"
        )
    if chosen.result.search:
        st.caption(f"{about_search.NO_FRESH_DATA} {about_search.HELD_FIXED}")
    departure = "The margins are not the study's." if moved else ""
    widgets.table(quality.endpoints(comparison, margins), what_if=departure)

    st.subheader("How much the difference varies", anchor=False)
    st.caption(
        f"{escaped(about_verdict.resampling(comparison))} The resamples are mirrored about the "
        "estimate, as the bound reads them, so that it cuts off the left tail."
    )
    names = [estimate.endpoint.name for estimate in estimates]
    shown = names.index(controls.select("Endpoint", "endpoint", names, width=320))
    widgets.chart(
        figures.distribution(estimates[shown], margins[shown]),
        "The resampled differences",
        key="spread",
    )


if chosen.found_nothing:  # its bounds are those of the reference against itself
    widgets.verdict_box("not_met", about_verdict.answer(chosen.result))
    st.caption(escaped(about_verdict.standing(chosen.result)))
    widgets.notices(chosen.result.notices)
    navigation.point_to("search", "Try another margin on the Search page")
else:
    judgement()
    st.subheader("What is saved, and who pays", anchor=False)
    hint = "" if chosen.result.timing or chosen.searched else " The Latency page does that."
    st.markdown(escaped(about_time.saving(chosen.result) + hint))
    st.markdown(escaped(about_verdict.decisions(chosen.result.paired)))
claimed.show(chosen.result)
if len(study.systems) > 2 or frozen_protocol is None:
    widgets.table(quality.systems(chosen.comparison.evidence))
if sum(study_version.frozen_protocol is not None for study_version in chosen.versions) > 1:
    st.subheader("This study's protocols", anchor=False)
    st.caption("Choose a version in the sidebar to see its evidence.")
    widgets.table(
        quality.history(
            [(study_version, state.verdict_of(study_version)) for study_version in chosen.versions]
        )
    )
