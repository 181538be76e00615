"""The Verdict page's section on the figures that a study claims."""

import streamlit as st

from streamcut.library.result import Result
from streamcut.pages.shared import widgets
from streamcut.queries.claims import checked_claims
from streamcut.views import claims

_ANCHOR = "claims"


def in_brief(result: Result) -> None:
    if checked := checked_claims(result.evidence):
        st.caption(f"{claims.tally(checked)} [See them](#{_ANCHOR})")


def show(result: Result) -> None:
    if checked := checked_claims(result.evidence):
        st.subheader(claims.TITLE, anchor=_ANCHOR)
        st.markdown(claims.tally(checked))
        st.caption(f"{claims.NO_BEARING} They are the study's own, so no what-if changes them.")
        widgets.table(claims.table(checked), wrapped=True)
