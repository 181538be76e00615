"""The form's part that says what to judge: a named cut, one system against another, or a search."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from streamcut.data import setting_names
from streamcut.data.imports.naming import stream_name
from streamcut.data.imports.reading import SUFFIXES
from streamcut.library.uploads import AddedFile
from streamcut.pages.shared import searches
from streamcut.pages.shared.uploading.files import as_runs
from streamcut.pages.shared.uploading.form import FIELD_PIXELS, Form
from streamcut.views.glossary import GLOSSARY
from streamcut.views.words.about_study import ONE_AGAINST_ANOTHER


@dataclass(frozen=True, kw_only=True)
class Aim:
    options: dict[str, Any]  # for `CompareOptions`
    weighted: list[str]  # the streams that take a weight
    samples: dict[str, Any] = field(default_factory=dict)  # for `SampleSettings`
    files: list[AddedFile] = field(default_factory=list)


def ask_aim(form: Form, streams: list[str]) -> Aim:
    aims = {
        "Drop streams that I name": _ask_cut,
        ONE_AGAINST_ANOTHER: _ask_pair,
        "Search for the cheapest": _ask_search,
    }
    return aims[form.one_of("What to judge", "aim", aims)](form, streams)


def _ask_cut(form: Form, streams: list[str]) -> Aim:
    def check(chosen: list[str]) -> str:
        return "" if 0 < len(chosen) < len(streams) else "Choose at least one stream, and not all."

    # No default: it would follow the order of the files, and a verdict is stored for good.
    dropped = form.streams("Streams to drop", "drop", streams, check=check)
    return Aim(options={"drop": dropped}, weighted=streams)


def _ask_pair(form: Form, streams: list[str]) -> Aim:
    def check(chosen: list[str], other: Sequence[str] = ()) -> str:
        if not chosen:
            return "Choose at least one stream."
        return "These are the reference's. Choose others." if {*chosen} == {*other} else ""

    fused = "Several streams are fused. A single one may hold only predicted labels."
    with st.container(horizontal=True):
        old = form.streams("Reference (old)", "reference", streams, check=check, help=fused)
        new = form.streams(
            "Candidate (new)", "candidate", streams, check=lambda c: check(c, old), help=fused
        )
    fuses = len(old) > 1 or len(new) > 1
    weighted = [stream for stream in streams if fuses and stream in (*old, *new)]
    return Aim(options={"reference": old, "candidate": new}, weighted=weighted)


def _ask_search(form: Form, streams: list[str]) -> Aim:
    def check(chosen: list[str]) -> str:
        return "Leave a stream for the reference." if streams and {*chosen} == {*streams} else ""

    with st.container(horizontal=True):
        kind = form.choice("Kind", "kind", searches.KINDS, "Cascade", help=GLOSSARY["Cascade"])
        budget = form.parsed(
            "Budget",
            "budget",
            searches.budget,
            placeholder="None",
            help=f"{GLOSSARY['Budget']} It is in the costs' unit, or else in forward passes.",
        )
        scouts = form.streams("Scouts", "scouts", streams, check=check, help=GLOSSARY["Scout"])
    search = {"kind": searches.KINDS[kind or "Cascade"], "budget": budget, "scouts": scouts or None}
    with form.fold("Validation scores, to fit the search on"):
        st.caption("Scores of other samples than those that are judged, from the same models.")
        files = form.some_files("Validation scores", "validation", SUFFIXES)
        paths = as_runs(_ask_streams_of(form, files, streams))
        labels = form.some_files(
            setting_names.VALIDATION_LABELS.control,
            "validation_labels",
            SUFFIXES,
            help="Unless the validation scores hold them.",
        )
        place = st.container()
        split = form.text(setting_names.VALIDATION_SPLIT.control, "validation_split")
    if (labels or split) and not files:
        form.refuse(place, "Validation scores", "Add the validation scores too.", at_once=False)
    return Aim(
        options={"search": search, "validation": paths},
        weighted=[stream for stream in streams if stream not in scouts],
        samples={
            "validation_labels": labels[0].path if labels else None,
            "validation_split": split,
        },
        files=[*files, *labels],
    )


def _ask_streams_of(
    form: Form, files: list[AddedFile], streams: list[str]
) -> dict[str, list[AddedFile]]:
    by_stream: dict[str, list[AddedFile]] = {}
    with st.container(horizontal=True):
        for file in files:
            label, name = f"{file.shown} validates", stream_name(file.name)
            with (place := st.container(width=FIELD_PIXELS, gap="xsmall")):
                stream = form.choice(label, f"validates.{file.id}", streams, name)
            if stream is None:
                form.refuse(place, label, "Choose its stream.", at_once=False)
            else:
                by_stream.setdefault(stream, []).append(file)
    return by_stream
