"""From the options of search and compare, as they were typed, to a stored and printed result."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from streamcut.commands import printing
from streamcut.data.errors import InputError
from streamcut.data.imports.compose import CompareOptions, JudgingOptions, stated
from streamcut.data.imports.naming import named_files, named_runs
from streamcut.data.store.workspace import Workspace
from streamcut.library.given import prepare
from streamcut.library.importing import study_file_in
from streamcut.library.result import Result
from streamcut.library.voice import ALOUD
from streamcut.views.words import about_study

Typed = Mapping[str, Any]  # by parameter
_SAMPLE_FILES = "labels", "class_names", "validation_labels"
_SAMPLE_KEYS = (
    "label_base",
    "split",
    "id_column",
    "label_column",
    "prediction_column",
    "validation_split",
)
_ONLY_FOR_FILES = "files", "group", "validation", "score_columns", "space", "allow_chance"
_NETWORK_KEYS = "checkpoint", "shape"


def _items(texts: Sequence[str] | None) -> list[str]:
    return [item.strip() for text in texts or () for item in text.split(",") if item.strip()]


def _weights(texts: Sequence[str] | None) -> list[float] | None:
    try:
        return [float(w) for text in texts or () for w in re.findall(r"[^\s,]+", text)] or None
    except ValueError:
        raise InputError("--weights takes numbers, as in --weights 0.6,0.4.") from None


def _costs(texts: Sequence[str] | None) -> dict[str, float]:
    costs = {}
    for item in _items(texts):
        stream, _, number = item.partition("=")
        if stream.strip() in costs:
            raise InputError(f"--cost names {stream} twice. Give it once.")
        try:
            costs[stream.strip()] = float(number)
        except ValueError:
            raise InputError(f"--cost takes NAME=NUMBER, as in joint=12.5, not {item!r}.") from None
    return costs


def _claims(texts: Sequence[str] | None) -> dict[str, str]:
    """One in each option, since a figure may have a decimal comma."""
    claims = {}
    for text in texts or ():
        name, _, figure = (part.strip() for part in text.rpartition("="))
        if not name or ("," in name and "=" in name):
            raise InputError(f"--claim takes one NAME=FIGURE, as in joint=81.45, not {text!r}.")
        if name in claims:
            raise InputError(f"--claim names {name} twice. Give it once.")
        claims[name] = figure
    return claims


def _checkpoints(typed: Typed, streams: Collection[str]) -> dict[str, dict[str, Any]]:
    files = named_files(typed["checkpoint"] or (), known=streams)
    tables: dict[str, dict[str, Any]] = {name: {"path": str(file)} for name, file in files.items()}
    for item in typed["shape"] or ():
        if not (match := re.fullmatch(r"([^:=]+)(?::(.+))?=(\d+(?:, *\d+)*)", item)):
            raise InputError(f"--shape takes NAME=SIZES, as in rgb=1,3,224,224, not {item!r}.")
        stream, of_input, sizes = match[1], match[2], [int(size) for size in match[3].split(",")]
        if stream not in tables:
            raise InputError(f"--shape is for a --checkpoint, and {stream} has none. Give it one.")
        earlier = tables[stream].get("shape", {})
        if earlier and not (of_input and isinstance(earlier, dict) and of_input not in earlier):
            raise InputError(f"--shape names {stream} twice. Give it once for each input.")
        tables[stream]["shape"] = earlier | {of_input: sizes} if of_input else sizes
    return tables


def _judging(typed: Typed) -> dict[str, Any]:
    search = None
    if "kind" in typed:
        scouts = _items(typed["scout"]) or None
        search = stated({"kind": typed["kind"], "budget": typed["budget"], "scouts": scouts})
    return {
        **{
            key: typed[key] for key in ("name", "cluster", "margin", "cost_unit", "required_saving")
        },
        "search": search,
        "endpoints": typed["endpoint"] or (),
        "reference": _items(typed.get("reference")),
        "weights": _weights(typed["weights"]),
        "costs": _costs(typed["cost"]),
        "cost_basis": typed.get("basis"),
        "claims": _claims(typed["claim"]),
    }


def judge_files(typed: Typed) -> None:
    if not typed["files"]:
        raise InputError("give the score files, or a stored study with --study.")
    files = named_runs(typed["files"])
    validation = named_runs(typed.get("validation") or (), known=files)
    samples = {key: typed.get(key) for key in _SAMPLE_KEYS} | {
        **{key: str(typed[key].resolve()) for key in _SAMPLE_FILES if typed.get(key)},
        "score_columns": typed["score_columns"] or (),
        "groups": dict(assignment.partition("=")[::2] for assignment in typed["group"] or ()),
    }
    options = _judging(typed) | {
        "files": files,
        "validation": validation,
        "checkpoints": _checkpoints(typed, files),
        "drop": _items(typed.get("drop")),
        "keep": _items(typed.get("keep")),
        "candidate": _items(typed.get("candidate")),
        "space": typed["space"],
        "allow_chance": typed["allow_chance"] or (),
        "samples": samples,
    }
    workspace, device = Workspace.locate(typed["workspace"]), typed.get("device", "auto")
    unsaved = prepare(CompareOptions.parse(options), Path(), voice=ALOUD)
    result = unsaved.store(workspace, ALOUD, device)
    if typed.get("basis") == "measured":
        from streamcut.library.timing import take_planned_timings

        take_planned_timings(workspace, result, device, ALOUD)
    _print(result, f"The study file is {study_file_in(workspace, result.study.name)}.", typed)


def search_stored(typed: Typed) -> None:
    from streamcut.library import finding
    from streamcut.library.searching import SearchPlace
    from streamcut.library.timing import take_planned_timings

    for key in (*_ONLY_FOR_FILES, *_NETWORK_KEYS, *_SAMPLE_FILES, *_SAMPLE_KEYS):
        if typed.get(key) not in (None, []):
            option = "FILE" if key == "files" else f"--{key.replace('_', '-')}"
            raise InputError(f"a stored study has its scores and labels. Leave out {option}.")
    workspace, device = Workspace.locate(typed["workspace"]), typed["device"]
    workspace.require_writable()
    place = SearchPlace(workspace=workspace, device=device, voice=ALOUD)
    unsaved = finding.search_stored(typed["study"], JudgingOptions.parse(_judging(typed)), place)
    result = unsaved.store(workspace)
    take_planned_timings(workspace, result, device, ALOUD)
    _print(result, f"It is stored as {result.study.name}.", typed)


def _print(result: Result, where: str, typed: Typed) -> None:
    ALOUD.tell("\n".join([*about_study.choices(result.study), where]))
    printing.print_result(result, typed["as_json"])
    if not typed.get("candidate") and (hint := about_study.fused_pair(result.study)):
        ALOUD.tell(hint)  # last, where it cannot scroll away
