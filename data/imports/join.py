"""Joins the streams and the labels into one order of samples and classes. It reads no file."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from streamcut.data.errors import InputError, about, examples
from streamcut.data.headings import meaning_of
from streamcut.data.ids import NTU, groups_in, ntu_class_names
from streamcut.data.imports import class_order, predicted_classes
from streamcut.data.imports.alignment import Alignment
from streamcut.data.imports.class_names import ListedNames, numbered_classes
from streamcut.data.imports.given_groups import GivenGroup
from streamcut.data.imports.judged_rows import judged_rows
from streamcut.data.imports.label_sources import Classes, agreed_labels
from streamcut.data.imports.labels import whole_number
from streamcut.data.imports.matching import Matching, match_rows
from streamcut.data.imports.roles import FileReading, Roles
from streamcut.data.imports.saved_streams import SavedStream
from streamcut.data.imports.spaces import FROM_SIGMOIDS
from streamcut.data.imports.stacks import require_unstacked
from streamcut.data.imports.vetting import vet
from streamcut.data.samples import Grouping, Samples, natural_order, same_partition
from streamcut.data.systems import Scores, Space


@dataclass(frozen=True, eq=False, kw_only=True)
class Joined:
    samples: Samples
    class_names: list[str]
    scores: dict[str, Scores]
    spaces: dict[str, Space]
    from_sigmoids: set[str]
    notices: list[str]
    readings: list[FileReading]
    accuracies: dict[str, float]
    has_ids: bool = True  # or else the samples are named by their rows
    seeds: int = 1  # the rows are the same samples this many times, end to end
    files: dict[str, list[str]] = field(default_factory=dict)  # by stream, for each seed

    @cached_property
    def samples_once(self) -> Samples:
        once = len(self.samples) // self.seeds
        return self.samples.take(np.arange(once)) if self.seeds > 1 else self.samples


def join(
    streams: dict[str, SavedStream],
    label_file: Roles | None = None,
    *,
    given_groups: Sequence[GivenGroup] = (),
    listed: ListedNames | None = None,
    label_base: int | None = None,
    split: str | None = None,
    group_patterns: Mapping[str, str] | None = None,
) -> Joined:
    """It empties `streams` as it reorders them, so that only one is ever held twice."""
    saved = list(streams.values())
    scored = [name for name, stream in streams.items() if stream.has_scores]
    count = class_order.class_count([streams[name] for name in scored]) if scored else None
    given = listed.for_classes(count) if listed else None
    count = len(given) if given else count
    files = [*(stream.roles for stream in saved), *filter(None, [label_file])]
    matching = match_rows([*files, *filter(None, (group.keyed for group in given_groups))])

    def under(order: list[str] | None) -> tuple[Alignment, list[str] | None]:
        ordered = {name: class_order.in_class_order(s, order) for name, s in streams.items()}
        numbered = next((s.columns for s in saved if s.columns.label_names), None)
        classes = Classes(
            count=count,
            names=given or order or (numbered.label_names if numbered else None),
            names_are_numbers=bool(order and not given and None not in map(whole_number, order)),
            first_heading=numbered.first_number if numbered else 0,
        )
        if count is None:
            classes = predicted_classes.classes_without_scores(saved, label_file)
            order = list(classes.names) if classes.names else None
        aligned = predicted_classes.align_any(ordered, label_file, matching, classes, label_base)
        return aligned, given or order

    orders = class_order.class_orders(saved, given)
    aligned, class_names = max(map(under, orders), key=lambda option: option[0].right)
    has_ids = bool(aligned.ids)
    ids = aligned.ids or _row_ids(saved[0].roles)
    labels = agreed_labels(aligned.claims, ids)
    if scored:
        rows_of_first = aligned.rows[streams[scored[0]].roles]
        class_order.require_certain_columns(
            [aligned.streams[name] for name in scored], rows_of_first, listed, labels
        )
    count = len(class_names or ()) or count or predicted_classes.classes_seen(aligned)
    as_ntu = NTU.read(ids)
    if not class_names and count in (60, 120) and as_ntu and (as_ntu[0] == labels).all():
        class_names = ntu_class_names(count)
    class_names = class_names or numbered_classes(count)
    vet(aligned, matching, class_names)

    from_files = {file: _groups_of(file, aligned, matching) for file in files}
    patterns = group_patterns or {}
    from_ids = as_ntu[1] if as_ntu and not patterns else groups_in(ids, patterns)
    groups = from_ids | _shared_groups(from_files, ids) | {n: from_ids[n] for n in patterns}
    leaders = [label_file] if label_file else files
    groups |= {g.name: g.in_sample_order(matching, aligned.rows, leaders) for g in given_groups}
    readings = [_reading(file, aligned, matching, groups) for file in files]
    notices = [*_notices(aligned, matching), *predicted_classes.stray_notices(aligned, class_names)]
    spaces = {name: stream.space for name, stream in streams.items()}
    from_sigmoids = {name for name, s in streams.items() if s.taken_for == FROM_SIGMOIDS}
    samples = Samples(ids, labels, groups)
    judged = judged_rows(samples, split)
    require_unstacked(
        samples if judged.all() else samples.take(np.flatnonzero(judged)),
        [(s.scores, aligned.rows[s.roles][judged]) for s in aligned.streams.values()],
        is_lenient=any(stream.allow_chance for stream in saved),
    )
    order = natural_order(ids)
    order = order[judged[order]]
    accuracies = {n: float((d == labels)[order].mean()) for n, d in aligned.decisions.items()}
    rows = {name: aligned.rows[stream.roles][order] for name, stream in streams.items()}
    unordered = {name: stream.scores for name, stream in aligned.streams.items()}
    streams.clear()
    del aligned, saved[:]
    return Joined(
        samples=samples.take(order),
        class_names=class_names,
        scores={name: unordered.pop(name)[rows[name]] for name in rows},
        spaces=spaces,
        from_sigmoids=from_sigmoids,
        notices=notices,
        readings=readings,
        accuracies=accuracies,
        has_ids=has_ids,
    )


def _row_ids(first: Roles) -> list[str]:
    """Row numbers, from 1 if that is how the first score file has them."""
    start = int(
        bool(first.numbering and "0" not in first.numbering.ids and "1" in first.numbering.ids)
    )
    return [str(row + start) for row in range(first.size)]


def _groups_of(file: Roles, aligned: Alignment, matching: Matching) -> dict[str, Grouping]:
    with about(file.source):
        groups = file.groups(matching.files[file].id_column, aligned.label_column(file))
    groups = {name: grouping.take(aligned.rows[file]) for name, grouping in groups.items()}
    # Whatever its heading, a column that repeats a stream's decisions is a prediction.
    return {
        name: grouping
        for name, grouping in groups.items()
        if meaning_of(name) != "unknown"
        or not any(same_partition(grouping.codes, d) for d in aligned.decisions.values())
    }


def _shared_groups(
    by_file: Mapping[Roles, Mapping[str, Grouping]], ids: list[str]
) -> dict[str, Grouping]:
    """A column that differs between files describes a stream, and not the samples."""
    first: dict[str, tuple[Roles, Grouping]] = {}
    differing = set()
    for file, groups in by_file.items():
        for name, grouping in groups.items():
            source, known = first.setdefault(name, (file, grouping))
            if same_partition(known.codes, grouping.codes):
                continue
            if meaning_of(name) == "group":
                pairs = zip(ids, known.values, grouping.values, strict=True)
                raise InputError(
                    f"{file.source}: its {name} disagrees with that of {source.source}, as for "
                    f"{examples(sample for sample, a, b in pairs if a != b)}. Check the split and "
                    "the order."
                )
            differing.add(name)
    return {name: grouping for name, (_, grouping) in first.items() if name not in differing}


def _reading(
    file: Roles, aligned: Alignment, matching: Matching, groups: Mapping[str, Grouping]
) -> FileReading:
    reading = file.reading(matching.files[file].id_column, aligned.label_column(file), groups)
    for name, stream in aligned.streams.items():
        if stream.roles is file:
            role = "scores" if stream.has_scores else "predicted labels"
            held = f"{stream.columns.description} ({stream.taken_for})"
            return reading.of_stream(name, {role: held})
    return reading


def _notices(aligned: Alignment, matching: Matching) -> Iterator[str]:
    yield from matching.notices
    if aligned.rebuilt_from:
        yield f"The sample ids were rebuilt from the known order of {aligned.rebuilt_from}."
    elif any(s.is_file and not matching.files[s.roles].by_id for s in aligned.streams.values()):
        yield "Files without sample ids were matched by row order."
    for name, stream in aligned.streams.items():
        if not stream.has_scores:
            continue
        tied = np.flatnonzero(stream.scores[:, 0] == stream.scores[:, 1])
        if count := np.count_nonzero(np.ptp(stream.scores[tied], axis=1) == 0):
            yield f"Samples for which {name} gives every class the same score: {count:,}."
