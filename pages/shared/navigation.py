"""The pages, and the links between them."""

from typing import NoReturn

import streamlit as st
from streamlit.navigation.page import StreamlitPage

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
CLIP_FILTERS = (
    "outcome",
    "true",
    "reference_says",
    "candidate_says",
    "either_says",
    "group",
    "level",
    "search",
    "sample",
)


def script(name: str) -> str:
    folder = next(title for title, pages in _SECTIONS.items() if name in pages)
    return f"pages/{folder.lower()}/{name}.py"


def sections() -> dict[str, list[StreamlitPage]]:
    return {
        section: [
            st.Page(script(name), title=title, icon=f":material/{icon}:", default=name == "verdict")
            for name, (title, icon) in pages.items()
        ]
        for section, pages in _SECTIONS.items()
    }


def open_clips(**filters: object) -> NoReturn:
    """Show the samples behind a number."""
    for key in CLIP_FILTERS:
        st.session_state[key] = filters.get(key, {"outcome": "all", "search": ""}.get(key))
    st.switch_page(script("clips"))
