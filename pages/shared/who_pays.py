"""The classes or groups that lose under a candidate, and those that need the most streams."""

import streamlit as st

from streamcut.pages.shared import controls, drilling
from streamcut.pages.shared.widgets import escaped
from streamcut.queries import slices
from streamcut.queries.evidence import Comparison
from streamcut.views import words
from streamcut.views.tables import searches as tables
from streamcut.views.words import about_search

_CLASSES, _ROWS = "(classes)", 6


def show(comparison: Comparison, what_if: str) -> None:
    groups, is_cascade = comparison.study.groups, comparison.candidate.is_cascade
    by = controls.select("By", "by", [_CLASSES, *groups], width=240) if groups else _CLASSES
    column = None if by == _CLASSES else by
    levels = slices.by_level(comparison, column)
    look = {"rows": _ROWS, "what_if": what_if}
    left, *right = st.columns([3, 2] if is_cascade else 1, gap="medium")
    with left:
        st.markdown(escaped(about_search.who_pays(levels, column)))
        if len(paying := slices.paying(levels)):
            drilling.levels_table(tables.paying(paying, column), paying, column, comparison, **look)
    if is_cascade:
        with right[0]:
            st.markdown(escaped(about_search.who_needs(hardest := slices.hardest(levels), column)))
            shown = tables.hardest(hardest, column)
            drilling.levels_table(shown, hardest, column, comparison, **look)
    st.caption(f"{words.DESCRIPTIVE} Click a count to see its samples.")
