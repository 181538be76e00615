"""What-ifs and filters belong to the study and pair that they were made on.

The browser keeps a widget's value for as long as its key stays, so deleting it from the session is
not enough. It has to be set to its new default, which is known only when the widget is next drawn.
"""

import streamlit as st

_PENDING, _DEFAULT = "_pending", object()


def forget(*, only: tuple[str, ...] = (), keeping: tuple[str, ...] = ()) -> None:
    for key in set(only or map(str, st.session_state)) - set(keeping):
        choose(key, _DEFAULT)


def choose(key: str, value: object) -> None:
    """Set a widget when it is next drawn, on whichever page."""
    st.session_state.setdefault(_PENDING, {})[key] = value


def scoped(key: str, default: object = None) -> str:
    """A widget's key, with any pending choice applied."""
    if key in (pending := st.session_state.get(_PENDING, {})):
        value = pending.pop(key)
        st.session_state[key] = default if value is _DEFAULT else value
    return key
