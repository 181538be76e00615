"""The first screen's findings, each with a link to its evidence."""

from collections.abc import Callable
from dataclasses import dataclass, field

import streamlit as st

from streamcut.library.result import Result
from streamcut.pages.shared import navigation
from streamcut.pages.shared.searches import losses_of
from streamcut.pages.shared.widgets import escaped
from streamcut.queries.payers import payers
from streamcut.views import overview
from streamcut.views.overview import Finding, Topic
from streamcut.views.words import about_payers


@dataclass(frozen=True)
class _Link:
    path: str
    label: str
    choices: dict[str, str] = field(default_factory=dict)


def _to_payers(result: Result) -> list[_Link]:
    groups = about_payers.named_groups(payers(result.comparison))
    return [
        _Link("classes", "Classes"),
        *(_Link("setups", "Groups", {"by": g}) for g in groups[:1]),
    ]


def _to_search(result: Result) -> list[_Link]:
    return [_Link("search", "Search", {"loss": losses_of(result)})]


_LINKS: dict[Topic, Callable[[Result], list[_Link]]] = {
    "change": lambda _: [_Link("decisions", "Decisions")],
    "saving": lambda _: [_Link("latency", "Latency")],
    "payers": _to_payers,
    "cheapest": _to_search,
}


def _draw(finding: Finding, result: Result) -> None:
    topic, mark = finding.topic, f" :orange-badge[{finding.mark}]" if finding.mark else ""
    with st.container(
        horizontal=True, vertical_alignment="center", gap=None, key=f"figure-{topic}"
    ):
        figure = f"*{finding.title}* **{escaped(finding.figure)}**{mark}"
        st.markdown(figure, help=escaped(finding.note) or None, width="stretch")
        for evidence in _LINKS[topic](result):
            navigation.point_to(evidence.path, evidence.label, evidence.choices)
    st.markdown(escaped(finding.text).replace(" pp", "\N{NO-BREAK SPACE}pp"))


def show(findings: list[Finding], result: Result) -> None:
    for finding in findings:
        with st.container(gap=None, key=f"finding-{finding.topic}"):
            _draw(finding, result)


def keep_room_for_cheapest(result: Result) -> Callable[[], None]:
    """Call what this returns last: it may run a search, and nothing else should wait for that."""
    place = st.container(gap=None, key="finding-cheapest")

    def fill() -> None:
        with place:
            with st.spinner("Searching for the cheapest certified system"):
                finding = overview.cheapest(result)
            if finding:
                _draw(finding, result)

    return fill
