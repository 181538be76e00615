"""The evidence for a verdict: each endpoint's bounds, and the resamples behind them."""

import streamlit as st

from streamcut.library.result import Result
from streamcut.pages.shared import controls, widgets
from streamcut.pages.shared.widgets import escaped
from streamcut.views.figures import quality as figures
from streamcut.views.tables import quality
from streamcut.views.tables.intervals import intervals
from streamcut.views.tables.levels import in_turn
from streamcut.views.words import (
    about_bounds,
    about_direction,
    about_search,
    about_verdict,
    precision,
)

ANCHOR = "bounds"
_WRAPPED = 12  # endpoints


def show(result: Result, *, holds_a_search: bool) -> None:
    comparison, margins = result.comparison, result.margins
    estimates, alpha = comparison.estimates, result.evidence.protocol.endpoint_alpha
    st.subheader("The bounds", anchor=ANCHOR)
    st.markdown(about_bounds.two_bounds(estimates, margins))
    figure = figures.bounds(estimates, margins)
    widgets.chart(figure, "Each endpoint's bounds and margin", key="bounds")
    departure = "The margins are not the study's." if result.has_other_margins else ""
    widgets.table(
        quality.endpoints(comparison, margins),
        what_if=departure,
        wrapped=len(estimates) <= _WRAPPED,
    )
    if comparison.is_replacement:
        widgets.table(intervals(comparison, margins), what_if=departure)
        st.caption(about_direction.coverage(result.evidence.protocol))
    digits, names = precision.decimals(comparison, margins), result.study.class_labels
    reasons = (
        f"- **{escaped(about_verdict.endpoint(e.endpoint, names))}.** "
        + escaped(f"{about_verdict.reason(e, margin, alpha)} {about_verdict.tipping(e, digits)}")
        for e, margin in zip(estimates, margins, strict=True)
    )
    st.markdown("\n".join(reasons))
    for table in in_turn(estimates, margins):
        st.markdown(f"**{escaped(table.title)}**")
        widgets.table(table, what_if=departure)
    held = f" {about_search.HELD_FIXED}" if holds_a_search else ""
    st.caption(escaped(about_verdict.missed(comparison) + held))


def show_spread(result: Result) -> None:
    estimates = result.comparison.estimates
    st.subheader("How much the difference varies", anchor=False)
    st.caption(
        f"{escaped(about_verdict.resampling(result.comparison))} The resamples are mirrored about "
        "the estimate, as the bound reads them, so that it cuts off the left tail."
    )
    titles = {estimate.endpoint.name: estimate.endpoint.title for estimate in estimates}
    name = controls.select("Endpoint", "endpoint", titles, width=320, format_func=titles.get)
    shown = list(titles).index(name)
    figure = figures.distribution(estimates[shown])
    widgets.chart(figure, "The resampled differences", key="spread")
