"""The spread between seeds, and the bound that covers retraining."""

import streamlit as st

from streamcut.library.result import Result
from streamcut.pages.shared import widgets
from streamcut.pages.shared.widgets import escaped
from streamcut.views import seeds

_ANCHOR = "seeds"


def qualify(result: Result) -> None:
    """Beside a verdict that is met, but that other trainings might not meet."""
    spread = seeds.spread_of(result) if result.verdict == "met" else None
    if spread and (shortfall := seeds.shortfall(spread, result)):
        st.caption(f"{escaped(shortfall)} [See the seeds](#{_ANCHOR})")


def show(result: Result) -> None:
    if (spread := seeds.spread_of(result)) is None:
        return
    st.subheader(seeds.TITLE, anchor=_ANCHOR)
    st.markdown(escaped(f"{seeds.finding(spread, result)} {seeds.churn(spread)}"))
    st.caption(escaped(f"{seeds.scope(spread)} The table gives the mean ± SD over the seeds."))
    if spread.endpoints:
        widgets.table(seeds.table(spread, result.comparison, result.margins))
