"""The pages, and the links between them."""

import streamlit as st
from streamlit.navigation.page import StreamlitPage

ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16" stroke-width="2">'
    '<path d="M1 2h14M1 6h14M1 10h14" stroke="#1F83C3"/><path d="M1 14h5" stroke="#D55E00"/></svg>'
)
_SECTIONS = {
    "Evidence": {
        "verdict": ("Verdict", "gavel"),
        "decisions": ("Decisions", "compare_arrows"),
        "classes": ("Classes", "category"),
        "setups": ("Setups", "videocam"),
        "latency": ("Latency", "timer"),
        "frames": ("Frames", "filter_frames"),
        "robustness": ("Robustness", "shield"),
        "clips": ("Clips", "directions_run"),
        "explore": ("Explore", "explore"),
    },
    "Workspace": {"studies": ("Studies", "folder_open"), "upload": ("Upload", "upload")},
}


def script(name: str) -> str:
    return f"pages/{name}.py"


def start() -> StreamlitPage:
    # Without an icon of our own, the browser would fetch each page's from a font service.
    st.set_page_config(layout="wide", page_icon=ICON, initial_sidebar_state=250)
    st.html("<style>.stMainBlockContainer { padding: 3.5rem 2.5rem 4rem }</style>")
    sections = {
        section: [
            st.Page(script(name), title=title, icon=f":material/{icon}:", default=name == "verdict")
            for name, (title, icon) in pages.items()
        ]
        for section, pages in _SECTIONS.items()
    }
    return st.navigation(sections, expanded=True)
