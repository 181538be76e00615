"""The spread between seeds, and the bound that covers retraining."""

import streamlit as st

from streamcut.library.result import Result
from streamcut.pages.shared import widgets
from streamcut.pages.shared.widgets import escaped
from streamcut.views import seeds


def show(result: Result) -> None:
    if (spread := seeds.spread_of(result)) is None:
        return
    comparison, margins = result.comparison, result.margins
    st.subheader(seeds.TITLE, anchor=False)
    st.markdown(escaped(f"{seeds.finding(spread, comparison, margins)} {seeds.churn(spread)}"))
    st.caption(escaped(seeds.scope(spread)))
    if spread.endpoints:
        widgets.table(seeds.table(spread, comparison, margins))
