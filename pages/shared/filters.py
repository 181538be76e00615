"""The Clips page's filters, and the way into them from any number on another page."""

from typing import NoReturn

import streamlit as st

from streamcut.data.samples import Samples
from streamcut.pages.shared import controls, link
from streamcut.queries.drill import SELECTIONS, Filter
from streamcut.views import words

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
    link.jump("clips", values)


def ask(samples: Samples, names: tuple[str, ...]) -> Filter:
    outcomes, labels = {words.OUTCOMES[kind]: kind for kind in SELECTIONS}, _class_labels(names)
    cells, classes = [*st.columns(4), *st.columns(4)], []
    with cells[0]:
        outcome = controls.select("Outcome", "outcome", outcomes, words.OUTCOMES["changed"])
    for cell, (name, label) in zip(cells[1:], _CLASS_FILTERS.items(), strict=False):
        with cell:
            picked = controls.select_or_any(label, name, labels)
            classes.append(None if picked is None else labels.index(picked))
    with cells[5]:
        column = controls.select_or_any("Group", "group", list(samples.groups))
    with cells[6]:
        levels = samples.groups[column].levels if column else []
        level = controls.select_or_any("Level", "level", levels)
    with cells[7]:
        text = controls.text("Id contains", "search")
    group = (column, level) if column and level is not None else None
    return Filter(
        outcome=outcomes[outcome],
        true=classes[0],
        reference_says=classes[1],
        candidate_says=classes[2],
        either_says=classes[3],
        group=group,
        text=text,
    )
