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
# Four to a row, and two on a phone, where columns would stack.
_GRID = """<style>.st-key-filters {
  display: grid; grid-template-columns: repeat(auto-fill, minmax(max(8.5rem, 22%), 1fr));
}</style>"""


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
    with st.container(key="filters"):
        st.html(_GRID)
        outcome = controls.select("Outcome", "outcome", outcomes, words.OUTCOMES["changed"])
        picked = {
            name: controls.select_or_any(label, name, labels)
            for name, label in _CLASS_FILTERS.items()
        }
        column = controls.select_or_any("Group", "group", list(samples.groups))
        levels = samples.groups[column].levels if column else []
        level = controls.select_or_any("Level", "level", levels, format_func=words.level_name)
        text = controls.text("Id contains", "search")
        stage = controls.select_or_any("Stopped after", "stop", stages) if stages else None
    classes = {name: labels.index(label) for name, label in picked.items() if label is not None}
    group = (column, level) if column and level is not None else None
    return Filter(
        outcome=outcomes[outcome],
        **classes,
        group=group,
        stop=None if stage is None else stages.index(stage),
        text=text,
    )
