"""The form for score files, as the options of a comparison or a search."""

from collections.abc import Mapping
from functools import partial
from itertools import count
from typing import Any

import streamlit as st

from streamcut.data import setting_names as named
from streamcut.data.costs import DEFAULT_UNIT
from streamcut.data.errors import InputError
from streamcut.data.imports.compose import CompareOptions
from streamcut.data.imports.naming import as_name, stream_name
from streamcut.data.imports.reading import SUFFIXES
from streamcut.data.phrases import listed
from streamcut.data.tables import TEXT_SUFFIXES
from streamcut.library import uploads
from streamcut.library.uploads import AddedFile, Request
from streamcut.pages.shared import state, typed
from streamcut.pages.shared.uploading import protocol
from streamcut.pages.shared.uploading.aim import ask_aim
from streamcut.pages.shared.uploading.files import as_runs
from streamcut.pages.shared.uploading.form import Form
from streamcut.pages.shared.widgets import escaped

NAME, SCORE_FILES, SAVING = "Study name", "Score files", "Required saving (%)"
_ABOUT_SCORE_FILES = (
    "For one model against another, files of predicted labels are enough. For several seeds of a "
    "stream, add them all and give them the same stream name."
)


def ask_scores(form: Form) -> Request | None:
    """None while a field is at fault."""
    with (place := st.container(gap="xsmall")):
        label = f"{SCORE_FILES}, one for each stream or model"
        files = form.some_files(label, "scores", SUFFIXES, help=_ABOUT_SCORE_FILES)
    # A part that grows has a container: whatever moves on the page is drawn afresh, and folds shut.
    with st.container():
        faults, by_stream = len(form.faulty), _ask_streams(form, files)
    if len(streams := list(by_stream)) < 2 and len(form.faulty) == faults:
        form.refuse(place, SCORE_FILES, "Add files of at least two streams.", at_once=False)
    left, right = st.columns(2)
    with left:
        label = f"{named.LABELS.control}, unless the scores hold them"
        labels = form.some_files(label, "labels", SUFFIXES)
    with right:
        label = f"{named.CLASS_NAMES.control} (optional)"
        class_names = form.some_files(label, "class_names", TEXT_SUFFIXES)
    with st.container(horizontal=True):
        name = form.parsed(NAME, "name", _free_name, _suggested_name(), needed="Give it a name.")
        margin = protocol.ask_margin(form)
    with st.container():
        aim = ask_aim(form, streams)
    with form.fold("Weights and costs"):
        fusion = _ask_weights(form, aim.weighted) | _ask_costs(form, streams)
    with form.fold("Cluster, more endpoints and claims"):
        judging, groups = protocol.ask_protocol(form)
    with form.fold("Split, labels and columns"):
        reading, samples = _ask_reading(form, streams)
    if form.faulty:
        return None
    samples |= aim.samples | {file.role: file.path for file in (*labels, *class_names)}
    options = {"name": name, "files": as_runs(by_stream), "margin": margin}
    options |= aim.options | fusion | judging | reading
    scores = CompareOptions.parse(options | {"samples": samples | {"groups": groups}})
    return Request(files=(*files, *labels, *class_names, *aim.files), scores=scores)


def _free_name(text: str) -> str:
    uploads.require_free(state.workspace(), typed.name(text), list(state.studies()))
    return text


def _suggested_name() -> str:
    taken = {*state.studies(), *(path.name for path in state.workspace().studies.glob("*"))}
    names = (f"uploaded-{number}" if number > 1 else "uploaded" for number in count(1))
    return next(name for name in names if name not in taken)


def _ask_streams(form: Form, files: list[AddedFile]) -> dict[str, list[AddedFile]]:
    by_stream: dict[str, list[AddedFile]] = {}

    def stream_of(text: str) -> str:
        stream = as_name(text)
        if stream not in by_stream and stream.casefold() in map(str.casefold, by_stream):
            raise InputError("Two streams have the same name but for case. Rename one.")
        return stream

    with st.container(horizontal=True):
        for file in files:
            # Two files of one name say nothing about their streams, and seeds are never guessed.
            default = stream_name(file.name) if file.shown == file.name else ""
            if stream := form.parsed(
                f"Stream in {file.shown}",
                file.id,
                stream_of,
                form.restored.setdefault(file.id, "" if default in by_stream else default),
                needed="Name its stream. The seeds of one stream all get its name.",
            ):
                by_stream.setdefault(stream, []).append(file)
    if seeds := [f"{len(runs)} of {name}" for name, runs in by_stream.items() if len(runs) > 1]:
        st.caption(escaped(f"Seeds: {listed(seeds)}. They are paired in the order above."))
    return by_stream


def _for_each(form: Form, what: str, streams: list[str], **look: Any) -> Mapping[str, float]:
    """A number above 0 for every stream, or for none."""
    names = {stream: f"{what}.{stream}" for stream in streams}
    needed = f"Give every stream a {what.lower()}, or none."
    needed = needed if any(map(form.is_filled, names.values())) else ""
    numbers = {}
    for stream, name in names.items():
        parse = partial(typed.positive, label := f"{what} of {stream}")
        if number := form.parsed(label, name, parse, needed=needed, **look):
            numbers[stream] = number
    return numbers


def _ask_weights(form: Form, streams: list[str]) -> dict[str, Any]:
    st.caption(
        "Each stream's weight in a fusion. Without them they are equal, except that joint, bone, "
        "joint_motion and bone_motion get the paper's 0.3, 0.3, 0.2 and 0.2."
    )
    with st.container(horizontal=True):
        return {"weights": _for_each(form, "Weight", streams) or None}


def _percent(text: str) -> float:
    if 0 < (percent := typed.number(SAVING, text, 0, 99.9)) < 1:
        raise InputError(f"This is in percent. For {percent:.0%}, type {100 * percent:g}.")
    return percent


def _ask_costs(form: Form, streams: list[str]) -> dict[str, Any]:
    st.caption("What each stream costs for one sample. Without them, each is one forward pass.")
    with st.container(horizontal=True):
        costs = _for_each(form, "Cost", streams)

        def unit_of_costs(text: str) -> str:
            if not costs:
                raise InputError("Give the costs too, or leave the unit empty.")
            return text

        unit = form.parsed("Unit", "unit", unit_of_costs, placeholder=DEFAULT_UNIT, max_chars=40)
        saving = form.parsed(
            SAVING,
            "saving",
            _percent,
            placeholder="None",
            help="The verdict is met only if this share of the cost is shown to be saved.",
        )
    return {"costs": costs, "cost_unit": unit, "required_saving": saving}


def _ask_reading(form: Form, streams: list[str]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The comparison's options, and those of its samples."""
    st.caption("Only for what the files leave open. A refusal says which field settles it.")
    with st.container(horizontal=True):
        split = form.text(
            named.SPLIT.control,
            "split",
            help="The one to judge, such as test, where the files hold several.",
        )
        base = form.choice(named.LABEL_BASE.control, "base", (0, 1), placeholder="Usually 0")
        space = form.choice(
            named.SPACE.control,
            "space",
            ("logits", "probabilities"),
            placeholder="What the files hold",
        )
        at_chance = form.streams(named.ALLOW_CHANCE.control, "at_chance", streams)
    st.caption("Give headings. In a file without any, number the columns from 1.")
    with st.container(horizontal=True):
        columns = {
            setting.key: form.text(setting.control, setting.key, **look)
            for setting, look in (
                (named.ID_COLUMN, {"help": "With none, files are matched by row."}),
                (named.LABEL_COLUMN, {}),
                (named.PREDICTION_COLUMN, {"help": "In files that hold only predicted labels."}),
                (named.SCORE_COLUMNS, {"placeholder": "walk,run or logit_* or 2-9"}),
            )
        }
    simulated = form.tick("These data are simulated", "simulated", help="Every page then says so.")
    samples = {"split": split, "label_base": base} | {k: v for k, v in columns.items() if v}
    return {"space": space, "allow_chance": at_chance, "simulated": simulated}, samples
