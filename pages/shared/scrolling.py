"""Room for a chart that a narrow window would make unreadable."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator


def scrolling(name: str, least_width: int) -> DeltaGenerator:
    """A container that scrolls sideways before its contents get narrower than this."""
    st.html(
        f"<style>.st-key-wide-{name} {{ overflow: auto hidden }}"
        f".st-key-wide-{name} > * {{ min-width: {least_width}px }}</style>"
    )
    return st.container(key=f"wide-{name}")
