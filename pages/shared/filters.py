"""The Clips page's filters, and the way into them from any number on another page."""

from typing import NoReturn

import streamlit as st

from streamcut.pages.shared import controls, link, navigation
from streamcut.queries.drill import SELECTIONS, Filter
from streamcut.queries.evidence import Comparison
from streamcut.views import words
from streamcut.views.words.about_search import stage_names

_CLASS_FILTERS = {
    "true": "True class",
    "reference_says": "Reference says",
    "candidate_says": "Candidate says",
    "either_says": "Either says",
}


def _choices(wanted: Filter, comparison: Comparison) -> dict[str, str]:
    labels = comparison.study.class_labels
    values = {key: labels[c] for key in _CLASS_FILTERS if (c := getattr(wanted, key)) is not None}
    values |= dict(zip(("group", "level"), wanted.group or (), strict=False))
    values["outcome"] = words.OUTCOMES[wanted.outcome]
    if wanted.stop is not None:
        values["stop"] = stage_names(comparison.candidate)[wanted.stop]
    return values


def point_to_clips(label: str, wanted: Filter, comparison: Comparison) -> None:
    """A link, for the pair that the sidebar selects."""
    navigation.point_to("clips", label, _choices(wanted, comparison))


def open_clips(wanted: Filter, comparison: Comparison) -> NoReturn:
    values = _choices(wanted, comparison)
    if not comparison.is_frozen or link.asked("candidate"):
        values["candidate"] = comparison.candidate_name
    link.jump("clips", values)


def ask(comparison: Comparison) -> Filter:
    samples, labels = comparison.evidence.samples, comparison.study.class_labels
    outcomes = {words.OUTCOMES[kind]: kind for kind in SELECTIONS}
    stages = stage_names(comparison.candidate) if comparison.candidate.is_cascade else []
    cells, classes = [*st.columns(4), *st.columns(5 if stages else 4)], []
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
    stage = None
    if stages:
        with cells[8]:
            stage = controls.select_or_any("Stopped after", "stop", stages)
    group = (column, level) if column and level is not None else None
    return Filter(
        outcome=outcomes[outcome],
        true=classes[0],
        reference_says=classes[1],
        candidate_says=classes[2],
        either_says=classes[3],
        group=group,
        stop=None if stage is None else stages.index(stage),
        text=text,
    )
