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
_BELONGS_TO = {"level": "group"}  # setup 2 has nothing to do with camera 2

# Streamlit adds an entry to the history for every change. Looking through one list of samples is
# a single step, so that Back returns to the count that opened the list.
_ONE_ENTRY_A_VIEW = """<script>
if (!Object.hasOwn(history, 'pushState')) {
  const view = (address) => {
    const {pathname, searchParams} = new URL(address, location);
    for (const detail of ['sample', 'in_3d']) searchParams.delete(detail);
    searchParams.sort();
    return `${pathname}?${searchParams}`;
  };
  history.pushState = (state, title, address) => {
    const write = view(address) === view(location) ? 'replaceState' : 'pushState';
    History.prototype[write].call(history, state, title, address);
  };
}
</script>"""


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
    shows_notices: bool = False
    widgets: dict[str, tuple[str, list[str]]] = field(default_factory=dict)  # key, value


def _view() -> _View:
    view: _View = st.session_state["_view"]
    return view


def _below(rank: int, named: Mapping[str, T]) -> dict[str, T]:
    return {name: item for name, item in named.items() if _RANKS.get(name, _PAGE_RANK) < rank}


def _in_browser() -> Parameters:
    return {name: st.query_params.get_all(name) for name in st.query_params}


def _has_same_subject(view: _View, asked: Parameters) -> bool:
    return _below(_PAGE_RANK, asked) == _below(_PAGE_RANK, view.parameters)


def _show(view: _View, page: str, parameters: Parameters, kept_rank: int) -> None:
    """Leave the page as it is. Widgets below `kept_rank` stay, and the others start afresh."""
    if _has_same_subject(view, parameters):
        view.other_pages[view.page] = view.parameters
    else:
        view.other_pages = {}
    view.page, view.parameters, view.widgets = page, parameters, _below(kept_rank, view.widgets)
    # Writing what the browser already has could overtake its change of path, and so add an entry
    # with the old page and the new parameters.
    view.published, view.unchecked, view.notices = _in_browser(), set(parameters), []


def begin(page: str) -> None:
    """The address leads on arrival, on a link, and after Back or Forward. Otherwise it may lag."""
    st.html(_ONE_ENTRY_A_VIEW, unsafe_allow_javascript=True)
    context, place, asked = get_script_run_ctx(), st.container(), _in_browser()
    is_arrival = "_view" not in st.session_state
    view = st.session_state.setdefault("_view", _View(page=page, notice_place=place))
    view.visit += page != view.page
    if is_arrival or (context and context.is_history_navigation):
        _show(view, page, asked, kept_rank=0)
    elif page != view.page:  # a link that was drawn before the last change of study is stale
        _show(view, page, asked if _has_same_subject(view, asked) else address_of(page), _PAGE_RANK)
    view.notice_place, view.read = place, set()


def visit() -> int:
    """A number that changes whenever the visitor turns to another page."""
    return _view().visit


def address_of(page: str, choices: Mapping[str, str] | None = None) -> Parameters:
    """Of the page as it was left, or else with these choices alone."""
    view = _view()
    if choices is not None:
        kept = {} if "study" in choices else _below(_PAGE_RANK, view.parameters)
        return kept | {name: [text] for name, text in choices.items()}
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
    view.parameters = {
        other: texts
        for other, texts in view.parameters.items()
        if name not in (other, _BELONGS_TO.get(other))
    }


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
    view.shows_notices = bool(view.notices)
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
            _publish(view := _view())
            if view.shows_notices and not view.notices:  # they stand outside the fragment
                st.rerun()

    return st.fragment(draw_and_publish)


def _go(page: str, parameters: Parameters, write: str) -> NoReturn:
    address = f"./{page}?{urlencode(parameters, doseq=True)}"  # which leaves no markup
    # st.switch_page records the new page with the old parameters first, and Back would stop there.
    st.html(
        f"<script>history.{write}(null, '', '{address}');"
        "dispatchEvent(new PopStateEvent('popstate'))</script>",
        unsafe_allow_javascript=True,
    )
    st.stop()  # noqa: TID251


def jump(page: str, choices: Mapping[str, str]) -> NoReturn:
    """Open another page with these choices alone, on the same study unless they name one."""
    _go(page, address_of(page, choices), "pushState")


def forward(page: str) -> NoReturn:
    """From another name for this page, which leaves no entry in the history."""
    _go(page, _in_browser(), "replaceState")
