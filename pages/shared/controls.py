"""Widgets whose values live in the address, each under its parameter's name."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, TypeVar
from uuid import uuid4

import streamlit as st

from streamcut.pages.shared import link

T = TypeVar("T")
Option = TypeVar("Option", bound=str)
Number = TypeVar("Number", int, float)
_ANY = "(any)"


def _as_texts(value: object) -> list[str]:
    if isinstance(value, list):
        return value or [""]
    if isinstance(value, bool):
        return [str(value).lower()]
    return [f"{value:.10g}" if isinstance(value, float) else str(value)]


def _linked(
    name: str, default: T, parse: Callable[[list[str]], T], draw: Callable[[T, str], object]
) -> T:
    key, shown = link.widgets().get(name, ("", None))
    if key and key in st.session_state and (edited := _as_texts(st.session_state[key])) != shown:
        link.change(name, None if edited == _as_texts(default) else edited)
        shown = edited
    value = link.value(name, default, parse)
    # A browser keeps sending a widget's old value, so a value from elsewhere gets a new widget.
    if _as_texts(value) != shown:
        key = f"_{name}.{uuid4().hex}"
    link.widgets()[name] = key, _as_texts(value)
    draw(value, key)
    return value


def one_of(options: Sequence[Option], default: Option) -> Callable[[list[str]], Option]:
    def parse(texts: list[str]) -> Option:
        if len(set(texts)) > 1 or texts[0] not in options:
            raise ValueError(f"is not among the choices. Shown instead: {default}.")
        return options[options.index(texts[0])]

    return parse


def _one_of_them(
    name: str,
    options: Iterable[Option],
    default: Option | None,
    draw: Callable[[list[Option], Option, str], object],
) -> Option:
    """The first option is the default, unless another is given."""
    listed = list(options)
    default = listed[0] if default is None else default
    return _linked(name, default, one_of(listed, default), partial(draw, listed))


def select(
    label: str, name: str, options: Iterable[Option], default: Option | None = None, **look: Any
) -> Option:
    def draw(listed: list[Option], value: Option, key: str) -> None:
        st.selectbox(label, listed, listed.index(value), key=key, **look)

    return _one_of_them(name, options, default, draw)


def select_or_any(label: str, name: str, options: Sequence[str], **look: Any) -> str | None:
    anything = _ANY
    while anything in options:
        anything = f"({anything})"
    value = select(label, name, [anything, *options], disabled=not options, **look)
    return None if value == anything else value


def tabs(
    label: str, name: str, options: Iterable[Option], default: Option | None = None, **look: Any
) -> Option:
    def draw(listed: list[Option], value: Option, key: str) -> None:
        st.segmented_control(label, listed, default=value, required=True, key=key, **look)

    return _one_of_them(name, options, default, draw)


def steps(label: str, name: str, options: Iterable[Option], default: Option, **look: Any) -> Option:
    def draw(listed: list[Option], value: Option, key: str) -> None:
        st.select_slider(label, listed, value, key=key, **look)

    return _one_of_them(name, options, default, draw)


def select_some(label: str, name: str, options: Sequence[str], default: Sequence[str]) -> list[str]:
    def parse(texts: list[str]) -> list[str]:
        chosen = list(dict.fromkeys(filter(None, texts)))
        if not set(chosen) <= set(options):
            raise ValueError(f"is not among the choices. Shown instead: {', '.join(default)}.")
        return chosen

    return _linked(
        name,
        list(default),
        parse,
        lambda value, key: st.multiselect(label, options, value, key=key),
    )


def slider(
    label: str, name: str, lowest: Number, highest: Number, default: Number, **look: Any
) -> Number:
    def parse(texts: list[str]) -> Number:
        try:
            (value,) = {type(default)(text) for text in texts}
        except ValueError:
            pass
        else:
            if lowest <= value <= highest:
                return value
        kind = "a whole number" if isinstance(default, int) else "a number"
        raise ValueError(
            f"is not {kind} from {lowest:g} to {highest:g}. Used instead: {default:g}."
        )

    return _linked(
        name,
        default,
        parse,
        lambda value, key: st.slider(label, lowest, highest, value, key=key, **look),
    )


def toggle(label: str, name: str) -> bool:
    return _linked(
        name,
        False,
        lambda texts: one_of(("true", "false"), "false")(texts) == "true",
        lambda value, key: st.toggle(label, value, key=key),
    )


def text(label: str, name: str, default: str = "", **look: Any) -> str:
    return _linked(
        name, default, " ".join, lambda value, key: st.text_input(label, value, key=key, **look)
    )
