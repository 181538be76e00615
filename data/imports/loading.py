"""Reads the files that a study names, or takes arrays in their place, for the join."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from streamcut.data.errors import InputError, about
from streamcut.data.imports.class_names import read_class_names
from streamcut.data.imports.given_groups import given_group
from streamcut.data.imports.in_memory import InMemory, require_batches, sheet_from
from streamcut.data.imports.join import Joined, join
from streamcut.data.imports.judged_rows import is_split, rows_of_split
from streamcut.data.imports.prediction_checks import require_one_decision
from streamcut.data.imports.reading import read_sheet
from streamcut.data.imports.roles import Roles, find_roles
from streamcut.data.imports.saved_streams import SavedStream, known_classes, saved_stream
from streamcut.data.imports.score_columns import KnownClasses
from streamcut.data.imports.sheets import Sheet, titles
from streamcut.data.samples import Grouping
from streamcut.data.study_file import StudyFile
from streamcut.data.study_file.columns import NO_COLUMN, StatedColumns
from streamcut.data.study_file.scores import SampleSettings


def load_saved_scores(
    file: StudyFile,
    folder: Path,
    in_memory: InMemory | None = None,
    stream_of: Mapping[str, str] | None = None,
) -> Joined:
    """Of one run a stream. `load_seeds` passes runs as streams, and `stream_of` tells whose."""
    settings, held = file.samples, in_memory or InMemory()
    listed = read_class_names(settings.class_names, folder) if settings.class_names else None

    def load(name: str, known: KnownClasses) -> SavedStream:
        saved, path = file.scores[name], folder / file.scores[name].paths[0]
        is_file = name not in held.scores
        source = str(path) if is_file else f"scores[{name!r}]"
        owner = stream_of[name] if stream_of else name
        stream = saved_stream(
            source,
            read_sheet(path) if is_file else sheet_from(source, held.scores[name], "score"),
            saved.over(settings),
            known,
            name=owner,
            space=saved.space,
            fused_as=file.space,
            allow_chance=saved.allow_chance,
        )
        _require_found(saved, [stream])
        if _is_never_fused(file, owner):
            require_one_decision(stream, owner)
        return replace(stream, is_file=is_file)

    streams = {
        name: load(name, KnownClasses(listed.names if listed else ())) for name in file.scores
    }
    if known := known_classes(streams.values()):
        streams |= {name: load(name, known) for name in streams if streams[name].columns.doubtful}
    size = next(iter(streams.values())).roles.size
    label_file, split = _label_file(settings, folder, held, size)
    _require_found(settings, streams.values(), label_file)
    if label_file:
        for name, given in held.scores.items():
            require_batches(streams[name].source, given, label_file.size)
    return join(
        streams,
        label_file,
        given_groups=[given_group(*entry, held.labels, size) for entry in held.groups.items()],
        listed=listed,
        label_base=settings.label_base,
        split=split,
        group_patterns=settings.groups,
    )


def _is_never_fused(file: StudyFile, stream: str) -> bool:
    """Then predicted labels could stand for it as well as scores."""
    sizes = {len(system.streams) for system in file.systems.values() if stream in system.streams}
    return sizes == {1} and not (file.protocol and file.protocol.search)


def _label_file(
    settings: SampleSettings, folder: Path, held: InMemory, size: int
) -> tuple[Roles | None, str | None]:
    """And the study's split, unless choosing this file's rows has settled that."""
    if settings.labels:
        source = str(folder / settings.labels)
        sheet = read_sheet(Path(source), size, settings.split)
    elif held.labels is not None:
        source, sheet = "labels", sheet_from("labels", held.labels, "label", size)
    else:
        return None, settings.split
    with about(source):
        if settings.split and len(sheet) > size:
            sheet = _only_split(sheet, settings.split)
        roles = find_roles(source, sheet, sheet.columns, settings, for_labels=True)
    return roles, None if sheet.is_one_split else settings.split


def _only_split(sheet: Sheet, split: str) -> Sheet:
    """Labels often cover a whole data set, of which only one split was scored."""
    for column in sheet.columns:
        if column.distinct < 10 and is_split(column.name, grouping := Grouping.of(column.text)):
            return sheet.take(np.flatnonzero(rows_of_split(grouping, split)))
    return sheet


def _require_found(
    stated: StatedColumns, streams: Iterable[SavedStream], label_file: Roles | None = None
) -> None:
    """A stated column applies to each file that has it, and at least one must."""
    streams = list(streams)
    files = [*filter(None, [label_file]), *(stream.roles for stream in streams)]
    used = {
        "id_column": stated.id_column == NO_COLUMN or any(f.id_is_stated for f in files),
        "label_column": any(file.label_is_stated for file in files),
        "score_columns": any(s.has_scores and s.columns.as_stated for s in streams),
        "prediction_column": any(not s.has_scores and s.columns.as_stated for s in streams),
    }
    for key, value in stated.stated().items():
        if not used[key]:
            wanted = ",".join(value) if key == "score_columns" else value
            present = titles(files[0].columns)
            if key in ("score_columns", "prediction_column"):
                files, present = files[-len(streams) :], streams[0].columns.description
            raise InputError(
                f"no file has the {key.replace('_', ' ')} {wanted!r}. {files[0].source} has: "
                f"{present}. Give a heading, or in a file without headings a number from 1."
            )
