"""The classes or groups that lose under a candidate, and those that need the most streams."""

import pandas as pd
import streamlit as st

from streamcut.pages.shared import controls, widgets
from streamcut.pages.shared.filters import open_clips
from streamcut.pages.shared.widgets import escaped
from streamcut.queries import slices
from streamcut.queries.drill import Filter
from streamcut.queries.evidence import Comparison
from streamcut.views import words
from streamcut.views.tables import Table
from streamcut.views.tables import searches as tables
from streamcut.views.words import about_search

_CLASSES, _ROWS = "(classes)", 6


def show(comparison: Comparison, what_if: str) -> None:
    groups, is_cascade = comparison.study.groups, comparison.candidate.is_cascade
    by = controls.select("By", "by", [_CLASSES, *groups], width=240) if groups else _CLASSES
    column = None if by == _CLASSES else by
    levels = slices.by_level(comparison, column)

    def leading_to_clips(rows: pd.DataFrame, shown: Table, outcome: str) -> None:
        row = widgets.table(shown, pick=f"{shown.name}.{by}", rows=_ROWS, what_if=what_if)
        if row is not None and column:
            open_clips(Filter(outcome=outcome, group=(column, rows["name"].iloc[row])), comparison)
        elif row is not None:
            open_clips(Filter(outcome=outcome, true=int(rows.index[row])), comparison)

    left, *right = st.columns(1 + is_cascade, gap="medium")
    with left:
        st.markdown(escaped(about_search.who_pays(levels, column)))
        if len(paying := slices.paying(levels)):
            leading_to_clips(paying, tables.paying(paying, column), "lost")
    if is_cascade:
        with right[0]:
            st.markdown(escaped(about_search.who_needs(hardest := slices.hardest(levels), column)))
            leading_to_clips(hardest, tables.hardest(hardest, column), "all")
    opens = "its lost samples" + (", or on the right all its samples" if is_cascade else "")
    st.caption(f"{words.DESCRIPTIVE} Click a row to see {opens}.")
