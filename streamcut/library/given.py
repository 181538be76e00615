"""Turns what a caller passes, in memory or as paths, into a study that is not saved yet."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from streamcut.data import limits
from streamcut.data.clusters import require_used
from streamcut.data.errors import InputError
from streamcut.data.imports.compose import CompareOptions
from streamcut.data.imports.in_memory import (
    InMemory,
    Seeds,
    as_list,
    by_stream,
    in_class_order,
    named_groups,
)
from streamcut.data.imports.naming import named_runs
from streamcut.data.imports.reading import SUFFIXES
from streamcut.data.study_file import StudyFile
from streamcut.data.systems import Space
from streamcut.library.importing import UnsavedImport
from streamcut.library.result import FilePath
from streamcut.library.voice import SILENT, Voice

GivenEndpoints = str | Mapping[str, Any] | Sequence[str | Mapping[str, Any]] | None


def listed_endpoints(given: GivenEndpoints) -> list[Any]:
    return [given] if isinstance(given, Mapping) else as_list(given)


def names(given: str | Sequence[str] | None) -> list[str]:
    return [str(stream) for stream in as_list(given)]


def judging_options(
    name: str | None,
    weights: Any,
    cluster: str | None,
    margin: float | None,
    costs: Any,
    cost_unit: str | None,
    required_saving: float | None,
) -> dict[str, Any]:
    return {
        "name": name,
        "weights": by_stream(weights),
        "cluster": cluster,
        "margin": margin,
        "costs": by_stream(costs) or {},
        "cost_unit": cost_unit,
        "required_saving": required_saving,
    }


def prepare_given(
    scores: Mapping[str, Any] | Sequence[FilePath],
    labels: Any,
    judging: Mapping[str, Any],
    *,
    groups: Any = None,
    class_names: Any = None,
    label_base: int | None = None,
    id_column: str | int | None = None,
    label_column: str | int | None = None,
    prediction_column: str | int | None = None,
    score_columns: str | Sequence[str] | None = None,
    split: str | None = None,
    space: Space | None = None,
    allow_chance: bool | str | Sequence[str] = (),
    validation: Mapping[str, Any] | Sequence[FilePath] | None = None,
    validation_labels: Any = None,
    validation_split: str | None = None,
    simulated: bool = False,
    verbose: bool = False,
) -> UnsavedImport:
    """From what a Python caller passes, in memory or as paths."""
    files, in_memory = _apart(_by_name(scores, "scores"), labels)
    spare = {} if validation is None else _by_name(validation, "validation")
    spare_files, spare_in_memory = _apart(spare, validation_labels)
    groups = named_groups(groups)
    patterns = {group: rule for group, rule in groups.items() if isinstance(rule, str)}
    given_groups = {group: values for group, values in groups.items() if group not in patterns}
    if validation_labels is not None and not spare:
        raise InputError("there are validation labels, but no validation scores. Add them.")
    options = {
        **judging,
        "files": files,
        "validation": spare_files,
        "space": space,
        "allow_chance": list(files) if allow_chance is True else as_list(allow_chance or None),
        "simulated": simulated,
        "samples": {
            "labels": _path(labels) or None,
            "label_base": label_base,
            "split": split,
            "id_column": id_column,
            "label_column": label_column,
            "prediction_column": prediction_column,
            "score_columns": score_columns
            if isinstance(score_columns, str)
            else as_list(score_columns),
            "class_names": _path(class_names) or in_class_order(class_names) or None,
            "groups": patterns,
            "validation_labels": _path(validation_labels) or None,
            "validation_split": validation_split,
        },
    }
    in_memory = replace(in_memory, groups=given_groups, validation=spare_in_memory)
    return prepare(CompareOptions.parse(options), Path(), in_memory, Voice(silent=not verbose))


def prepare(
    options: CompareOptions, folder: Path, in_memory: InMemory | None = None, voice: Voice = SILENT
) -> UnsavedImport:
    file, in_memory = StudyFile.parse(options.study_table()), in_memory or InMemory()
    unsaved = UnsavedImport.read(file, folder, voice, in_memory)
    assert file.protocol is not None
    require_used(file.protocol, unsaved.joined.samples, [*in_memory.groups, *file.samples.groups])
    # A study file can only name files.
    return replace(unsaved, composed=options if in_memory.is_empty else None)


def _apart(streams: Mapping[str, Any], labels: Any) -> tuple[dict[str, list[str]], InMemory]:
    files = {stream: [*map(_path, _runs(given))] for stream, given in streams.items()}
    held = {stream: given for stream, given in streams.items() if not all(files[stream])}
    return files, InMemory(scores=held, labels=None if _path(labels) else labels)


def _runs(given: Any) -> Sequence[Any]:
    """A list of files is one for each seed. Any other list is one run, as in batches."""
    if isinstance(given, Seeds):
        return given.runs
    is_listed = isinstance(given, list | tuple) and len(given) <= limits.SEEDS
    return given if is_listed and given and all(_is_file(run) for run in given) else [given]


def _is_file(given: object) -> bool:
    """A list of predicted class names is text too."""
    return isinstance(given, PathLike) or (
        isinstance(given, str) and given.lower().endswith(SUFFIXES)
    )


def _path(given: object) -> str:
    """Empty for anything that is held in memory."""
    return str(Path(given).resolve()) if isinstance(given, str | PathLike) else ""


def _by_name(scores: Mapping[str, Any] | Sequence[FilePath], what: str) -> Mapping[str, Any]:
    if isinstance(scores, Mapping) and scores:
        return scores
    if isinstance(scores, list | tuple) and scores and all(map(_path, scores)):
        return named_runs([str(file) for file in scores])
    raise InputError(
        f"{what} must be a dict from each stream's name to its scores, as in "
        '{"joint": a, "bone": b}, or a list of files.'
    )
