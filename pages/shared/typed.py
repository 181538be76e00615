"""Inputs that an action reads. What was typed is used or refused, and never dropped.

`st.number_input` discards a value that is out of range, and a list discards a search that was not
confirmed. So numbers are typed as text, and such lists take `filter_mode=None`.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import streamlit as st
from pydantic import TypeAdapter, ValidationError

from streamcut.data.errors import InputError, explain
from streamcut.data.validated import Name
from streamcut.pages.shared.widgets import escaped

_NAME = TypeAdapter(Name)
_PLAIN = "with a point before any decimals and no unit"
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)


def number(label: str, text: str, lowest: float, highest: float) -> float:
    plain = text.strip().replace("−", "-")
    if not _NUMBER.fullmatch(plain) or not lowest <= float(plain) <= highest:
        raise InputError(
            f"{label} is {text.strip()!r}. Type a number from {lowest:g} to {highest:g}, {_PLAIN}."
        )
    return float(plain)


def whole_number(label: str, text: str, lowest: int, highest: int) -> int:
    if not (value := number(label, text, lowest, highest)).is_integer():
        raise InputError(f"{label} is {text.strip()!r}. Type a whole number.")
    return int(value)


def positive(label: str, text: str) -> float:
    if not _NUMBER.fullmatch(text.strip()) or not 0 < float(text) <= 1e30:
        raise InputError(f"{label} is {text.strip()!r}. Type a number above 0, {_PLAIN}.")
    return float(text)


def name(text: str) -> str:
    try:
        return _NAME.validate_python(text)
    except ValidationError:
        raise InputError(
            "A name starts with a letter or digit. Use up to 100 of those, spaces and . _ + -"
        ) from None


def names(
    label: str, offered: Iterable[str], first: Sequence[str], *, key: str, help: str | None = None
) -> list[str]:
    """A name stays chosen when it is no longer offered, for the action to refuse."""
    options = dict.fromkeys([*offered, *first, *st.session_state.get(key, [])])
    return st.multiselect(
        label,
        options,
        first,
        key=key,
        help=help,
        filter_mode=None,
        select_all=False,
        persist_state="session",
    )


@contextmanager
def refusing(title: str) -> Iterator[None]:
    """Show a refusal in place and go on, since inputs that are not drawn lose their values."""
    try:
        yield
    except (InputError, OSError) as error:
        st.error(escaped(explain(error)), title=title)
