"""The Robustness page's section on leaving one cluster out."""

import streamlit as st

from streamcut.library.result import Result
from streamcut.pages.shared import controls, filters, widgets
from streamcut.pages.shared.widgets import escaped
from streamcut.queries import influence
from streamcut.queries.drill import Filter
from streamcut.queries.verdict import Estimate, Verdict
from streamcut.views.figures import quality as figures
from streamcut.views.tables import quality as tables
from streamcut.views.words import about_influence, precision


def _judge_again(result: Result, column: str | None, whole: Estimate, verdict: Verdict) -> None:
    comparison = result.comparison
    with st.spinner("Judging again"):
        judged = about_influence.judged_without(result, column, whole, verdict)
    digits = precision.decimals(comparison)
    st.markdown(escaped(about_influence.without_each(judged, verdict, column, digits)))
    if column is not None:
        cluster = judged[0][0].cluster
        filters.point_to_clips(
            escaped(f"The lost and gained samples of {about_influence.named(cluster, column)}"),
            Filter(outcome="flipped", group=(column, cluster)),
            comparison,
        )


def show(result: Result, column: str | None, what_if: str) -> None:
    st.subheader("Leaving one cluster out", anchor=False)
    with st.spinner("Resampling"):
        estimates = influence.clustered_by(result.comparison, column)
    levels = result.evidence.clusters(column)[0].levels
    if (whole := influence.with_least_room(estimates)) is None:
        st.info(escaped(about_influence.nothing_to_leave_out(levels, column)))
        return
    if len(levels) <= influence.MOST_JUDGED_AT_ONCE or controls.toggle(
        "Judge again without those that matter most, which takes a few seconds", "again"
    ):
        _judge_again(result, column, whole, result.verdict_on(estimates))
    figure = figures.leave_one_out(estimates, levels, column or "sample")
    widgets.chart(figure, "The difference without each cluster", key="left_out")
    st.caption(
        "Each point is the difference without one cluster, and each dotted line that with all. "
        "Only the two extremes of the endpoint with the least room above its margin are judged "
        "again, with all the bounds."
    )
    widgets.table(tables.leave_one_out(estimates), what_if=what_if)
