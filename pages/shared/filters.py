"""The Clips page's filters, and the way into them from any number on another page."""

from typing import NoReturn

import streamlit as st

from data.samples import Samples
from pages.shared import navigation
from pages.shared.choices import choose, forget, scoped
from queries.drill import SELECTIONS, Filter
from views import words

_CLASS_FILTERS = {
    "true": "True class",
    "reference_says": "Reference says",
    "candidate_says": "Candidate says",
    "either_says": "Either says",
}


def _class_labels(names: tuple[str, ...]) -> list[str]:
    repeated = len(set(names)) < len(names)
    return [f"{index}: {name}" if repeated else name for index, name in enumerate(names)]


def open_clips(wanted: Filter, names: tuple[str, ...]) -> NoReturn:
    labels = _class_labels(names)
    values = {key: labels[c] for key in _CLASS_FILTERS if (c := getattr(wanted, key)) is not None}
    values |= dict(zip(("group", "level"), wanted.group or (), strict=False))
    values["outcome"] = words.OUTCOMES[wanted.outcome]
    forget(only=(*_CLASS_FILTERS, "group", "level", "search", "sample"))
    for key, value in values.items():
        choose(key, value)
    st.switch_page(navigation.script("clips"), query_params=values)


def _pick(label: str, options: list[str], key: str) -> str | None:
    return st.selectbox(
        label,
        options,
        None,
        key=scoped(key),
        placeholder="Any",
        bind="query-params",
        disabled=not options,
    )


def ask(samples: Samples, names: tuple[str, ...]) -> Filter:
    outcomes, labels = {words.OUTCOMES[own]: own for own in SELECTIONS}, _class_labels(names)
    usual, classes = words.OUTCOMES["changed"], []
    cells = [*st.columns(4), *st.columns(4)]
    outcome = cells[0].selectbox(
        "Outcome",
        outcomes,
        list(outcomes).index(usual),
        key=scoped("outcome", usual),
        bind="query-params",
    )
    for cell, (key, label) in zip(cells[1:], _CLASS_FILTERS.items(), strict=False):
        with cell:
            picked = _pick(label, labels, key)
            classes.append(None if picked is None else labels.index(picked))
    with cells[5]:
        column = _pick("Group", list(samples.groups), "group")
    with cells[6]:
        level = _pick("Level", samples.groups[column].levels if column else [], "level")
    text = cells[7].text_input("Id contains", key=scoped("search", ""), bind="query-params")
    group = (column, level) if column and level is not None else None
    return Filter(outcomes[outcome], classes[0], classes[1], classes[2], classes[3], group, text)
