"""The line under a verdict that more data would settle."""

from collections.abc import Callable

import streamlit as st

from streamcut.library.result import Result
from streamcut.pages.shared import navigation
from streamcut.pages.shared.widgets import escaped
from streamcut.views.words import about_plan


def keep_room(result: Result) -> Callable[[], None]:
    """The line takes a simulation, so the page draws all else first and then calls this back."""
    place = st.container(gap=None, key="finding-settle")

    def show() -> None:
        if (question := about_plan.question_of(result)) is None:
            return
        endpoints = zip(result.evidence.protocol.endpoints, result.margins, strict=True)
        moved = {f"margin.{e.name}": f"{100 * m:.10g}" for e, m in endpoints if m != e.margin}
        line = escaped(about_plan.in_brief(question))
        with place.container(horizontal=True, gap=None, key="figure-settle"):
            st.markdown(f"*More data* {line}", width="stretch")
            navigation.point_to("plan", "Plan", moved)

    return show
