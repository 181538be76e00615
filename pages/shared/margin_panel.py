"""The Verdict page's sliders: one for each endpoint's margin, with the verdict that it gives."""

from math import ceil

import streamlit as st

from streamcut.library.result import Result
from streamcut.pages.shared import controls, link
from streamcut.pages.shared.widgets import escaped
from streamcut.queries.search.margins import widest_margins_pp
from streamcut.queries.verdict import Estimate
from streamcut.views import margin_range, words
from streamcut.views.words import about_bounds, precision

_COLOURS = {"met": "green", "inconclusive": "yellow", "not_met": "red"}


def _reset(result: Result) -> None:
    for endpoint in result.evidence.protocol.endpoints:
        link.change(f"margin.{endpoint.name}", None)


def _slider(estimate: Estimate, at_least: float) -> float:
    endpoint = estimate.endpoint
    margin_pp = controls.slider(
        f"Margin (pp): {escaped(endpoint.title)}",
        f"margin.{endpoint.name}",
        -margin_range.reach_pp(estimate, at_least),
        0.0,
        endpoint.margin_pp,
        step=margin_range.STEP_PP,
        format="%g pp",
        label_visibility="collapsed",
    )
    return round(margin_pp, 6) if abs(margin_pp - endpoint.margin_pp) > 1e-6 else endpoint.margin_pp


def _standing(estimate: Estimate, margin: float, digits: int) -> str:
    endpoint, verdict = estimate.endpoint, estimate.verdict(margin)
    lowest, shown = estimate.lower_bound, words.pp(margin, precision.of_margins([margin]))
    bound = "No bound" if lowest is None else f"Bound {words.pp(lowest, digits)}"
    chosen = f":gray[Margin {shown}]" if margin == endpoint.margin else f":orange[What-if {shown}]"
    return (
        f"**{escaped(endpoint.title)}** :{_COLOURS[verdict]}-badge[{words.VERDICTS[verdict]}]\n\n"
        f":gray[{bound}] {chosen}"
    )


def ask(start: Result, *, is_searched: bool) -> Result:
    """`start` at the visitor's margins. A tried search's may be wider than the usual range."""
    estimates = start.comparison.estimates
    widest = widest_margins_pp(start.evidence.protocol) if is_searched else {}
    with st.container(border=True, gap="xsmall", key="margins"):
        heading = st.container(horizontal=True, vertical_alignment="center", key="margins-heading")
        heading.markdown("**Margins**", width="stretch")
        st.caption(about_bounds.MARGINS_AND_BOUNDS)
        margins_pp, places = {}, []
        with st.container(gap="xsmall", key="sliders"):
            for index, estimate in enumerate(estimates):
                name = estimate.endpoint.name
                with st.container(gap=None, key=f"endpoint-{index}"):
                    places.append(st.container())
                    margins_pp[name] = _slider(estimate, ceil(-widest.get(name, 0)))
    result = start.what_if(margin=margins_pp)
    digits = precision.decimals(result.comparison, result.margins)
    for place, estimate, margin in zip(places, estimates, result.margins, strict=True):
        place.markdown(_standing(estimate, margin, digits))
    if result.has_other_margins:
        heading.button(
            "Reset margins",
            on_click=_reset,
            args=[start],
            icon=":material/restart_alt:",
            type="tertiary",
        )
    return result
