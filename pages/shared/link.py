"""The address holds what a page shows: a copied link opens the same view, and Back undoes a change.

A run starts with `begin`, reads each parameter through `value`, and writes the address once, in
`finish`. Streamlit's own `bind="query-params"` edits it one widget at a time, which leaves entries
in the history that mix two views, and it drops unknown values without a word.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import wraps
from typing import NoReturn, ParamSpec, TypeVar
from urllib.parse import urlencode

import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.runtime.scriptrunner import get_script_run_ctx

from streamcut.pages.shared.widgets import escaped

Parameters = dict[str, list[str]]
T = TypeVar("T")
P = ParamSpec("P")

# These go along to every page. A change of one resets all of a higher rank, and the pages' own.
_RANKS = {"study": 0, "version": 1, "content": 2, "reference": 3, "candidate": 3}
_PAGE_RANK = 4


@dataclass(kw_only=True)
class _View:
    page: str  # its path, which is empty for the first page
    notice_place: DeltaGenerator
    visit: int = 0
    parameters: Parameters = field(default_factory=dict)
    published: Parameters = field(default_factory=dict)
    other_pages: dict[str, Parameters] = field(default_factory=dict)  # as they were left
    unchecked: set[str] = field(default_factory=set)  # from the address, and not yet shown
    read: set[str] = field(default_factory=set)  # in this run
    notices: list[str] = field(default_factory=list)
    widgets: dict[str, tuple[str, list[str]]] = field(default_factory=dict)  # key, value


def _view() -> _View:
    view: _View = st.session_state["_view"]
    return view


def _below(rank: int, named: Mapping[str, T]) -> dict[str, T]:
    return {name: item for name, item in named.items() if _RANKS.get(name, _PAGE_RANK) < rank}


def _in_browser() -> Parameters:
    return {name: st.query_params.get_all(name) for name in st.query_params}


def _follow_address(view: _View, page: str) -> None:
    asked = _in_browser()
    if _below(_PAGE_RANK, asked) != _below(_PAGE_RANK, view.parameters):
        view.other_pages = {}
    view.page, view.parameters, view.published = page, asked, dict(asked)
    view.unchecked, view.notices, view.widgets = set(asked), [], {}


def _turn_to(view: _View, page: str) -> None:
    view.other_pages[view.page] = view.parameters
    view.page, view.parameters = page, address_of(page)
    view.unchecked, view.notices, view.widgets = set(), [], _below(_PAGE_RANK, view.widgets)


def begin(page: str) -> None:
    """The address leads on arrival and after Back or Forward. At other times it may lag."""
    context, place = get_script_run_ctx(), st.container()
    if "_view" not in st.session_state:
        _follow_address(view := _View(page=page, notice_place=place), page)
        st.session_state["_view"] = view
    view = _view()
    view.visit += page != view.page
    if context and context.is_history_navigation:
        _follow_address(view, page)
    elif page != view.page:
        _turn_to(view, page)
    view.notice_place, view.read = place, set()


def visit() -> int:
    """A number that changes whenever the visitor turns to another page."""
    return _view().visit


def address_of(page: str) -> Parameters:
    view = _view()
    if page == view.page:
        return dict(view.parameters)
    return _below(_PAGE_RANK, view.parameters) | view.other_pages.get(page, {})


def widgets() -> dict[str, tuple[str, list[str]]]:
    """By parameter, for `controls`. A widget is forgotten here when its parameter is reset."""
    return _view().widgets


def _reset(view: _View, name: str) -> None:
    if name in _RANKS:
        view.parameters = _below(_RANKS[name] + 1, view.parameters)
        view.widgets, view.other_pages = _below(_RANKS[name] + 1, view.widgets), {}
    view.parameters.pop(name, None)


def change(name: str, texts: list[str] | None) -> None:
    """A visitor's choice; None is the default."""
    view = _view()
    _reset(view, name)
    view.notices = []
    if texts is not None:
        view.parameters[name] = texts


def pin(name: str, text: str) -> None:
    """Spell out a default that may be another when the link is next opened."""
    _view().parameters[name] = [text]


def asked(name: str) -> str:
    """A parameter as it stands, for a control whose choices depend on it."""
    return _view().parameters.get(name, [""])[0]


def value(name: str, default: T, parse: Callable[[list[str]], T]) -> T:
    """`parse` refuses with a ValueError, whose message the page shows."""
    view = _view()
    # A page's own value may also lapse through a visitor's change, as a sample does by a filter.
    must_tell = name in view.unchecked or name in _RANKS
    view.read.add(name)
    view.unchecked.discard(name)
    if (texts := view.parameters.get(name)) is None:
        return default
    try:
        return parse(texts)
    except ValueError as error:
        before = set(view.parameters) - {name, "version", "content"}
        _reset(view, name)
        dropped = sorted(before - set(view.parameters))
        also = f" Left out with it: {', '.join(dropped)}." if dropped else ""
        if must_tell:
            view.notices.append(f"{_quoted(name, texts)} {error}{also}")
        return default


def _quoted(name: str, texts: list[str]) -> str:
    return f"{name[:100]} “{', '.join(texts)[:100]}”"


def _publish(view: _View) -> None:
    if not view.parameters == view.published == _in_browser():
        st.query_params.from_dict(view.parameters)
        view.published = dict(view.parameters)


def finish(*, complete: bool = True) -> None:
    """Only a `complete` page shows which parameters have no use on it."""
    view = _view()
    for name in sorted(set(view.parameters) - view.read) if complete else ():
        texts = view.parameters.pop(name)
        if name in view.unchecked:
            view.notices.append(f"{_quoted(name, texts)} has no effect on this view.")
    if view.notices:
        view.notice_place.warning(
            "  \n".join(map(escaped, view.notices)), title="This page differs from its link"
        )
    _publish(view)


def stop() -> NoReturn:
    """End a page early. After `st.stop` alone, the address could no longer be written."""
    finish()
    st.stop()  # noqa: TID251


def fragment(draw: Callable[P, None]) -> Callable[P, None]:
    """`st.fragment`, for a part that has controls."""

    @wraps(draw)
    def draw_and_publish(*arguments: P.args, **options: P.kwargs) -> None:
        draw(*arguments, **options)
        if (context := get_script_run_ctx()) and context.fragment_ids_this_run:
            _publish(_view())

    return st.fragment(draw_and_publish)


def jump(page: str, choices: Mapping[str, str]) -> NoReturn:
    """Open another page with these choices alone, on the same study unless they name one."""
    kept = {} if "study" in choices else _below(_PAGE_RANK, _view().parameters)
    address = f"./{page}?{urlencode({**kept, **choices}, doseq=True)}"  # which leaves no markup
    # st.switch_page records the new page with the old parameters first, and Back would stop there.
    st.html(
        f"<script>history.pushState(null, '', '{address}');"
        "dispatchEvent(new PopStateEvent('popstate'))</script>",
        unsafe_allow_javascript=True,
    )
    st.stop()  # noqa: TID251
