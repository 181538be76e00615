"""The pages, and the links between them."""

from collections.abc import Mapping

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from streamcut.pages.shared import kept, link, style

ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16" stroke-width="2">'
    '<path d="M1 2h14M1 6h14M1 10h14" stroke="#1F83C3"/><path d="M1 14h5" stroke="#D55E00"/></svg>'
)
_SECTIONS = {  # by path
    "Evidence": {
        "": ("Verdict", "gavel"),
        "search": ("Search", "savings"),
        "decisions": ("Decisions", "compare_arrows"),
        "classes": ("Classes", "category"),
        "setups": ("Setups", "videocam"),
        "latency": ("Latency", "timer"),
        "frames": ("Frames", "filter_frames"),
        "robustness": ("Robustness", "shield"),
        "plan": ("Plan", "straighten"),
        "clips": ("Clips", "directions_run"),
        "explore": ("Explore", "explore"),
    },
    "Workspace": {"studies": ("Studies", "folder_open"), "upload": ("Upload", "upload")},
}


def script(path: str) -> str:
    return f"pages/{path or 'verdict'}.py"


def start() -> StreamlitPage:
    # Without an icon of our own, the browser would fetch each page's from a font service.
    st.set_page_config(layout="wide", page_icon=ICON, initial_sidebar_state=250)
    style.apply()
    kept.keep_unsent_text()
    pages = [
        st.Page(script(path), title=title, default=not path, url_path=path)
        for section in _SECTIONS.values()
        for path, (title, _) in section.items()
    ]
    # Streamlit serves its first page at the root alone.
    alias = st.Page(lambda: link.forward(""), title="Verdict", url_path="verdict")
    page = st.navigation([*pages, alias], position="hidden")
    if page is alias:
        page.run()
    return page


def menu() -> None:
    """Streamlit's own menu would leave the study and the pair out of its links."""
    for heading, section in _SECTIONS.items():
        st.caption(heading)
        for path, (_, icon) in section.items():
            st.page_link(
                script(path),
                icon=f":material/{icon}:",
                query_params=link.address_of(path),
                width="stretch",
            )


def point_to(path: str, label: str, choices: Mapping[str, str] | None = None) -> None:
    """A link to a page as it was left, or else with these of its own choices."""
    st.page_link(
        script(path),
        label=label,
        icon=":material/arrow_forward:",
        query_params=link.address_of(path, choices),
    )
