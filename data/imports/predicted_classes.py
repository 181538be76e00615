"""From predicted labels, as numbers or as names, to the classes of the true labels."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from streamcut.data import limits
from streamcut.data.decided import as_column, decisions_of
from streamcut.data.errors import InputError, about, examples
from streamcut.data.headings import class_key
from streamcut.data.imports.alignment import Alignment, align, label_sources
from streamcut.data.imports.checks import at_chance
from streamcut.data.imports.label_sources import Classes
from streamcut.data.imports.labels import class_indices, label_texts, whole_number
from streamcut.data.imports.matching import Matching
from streamcut.data.imports.roles import Roles
from streamcut.data.imports.saved_streams import SavedStream
from streamcut.data.imports.sheets import Column
from streamcut.data.samples import natural_order
from streamcut.data.setting_names import CLASS_NAMES, PREDICTION_COLUMN
from streamcut.data.systems import Integers

_NO_LABEL = {"na", "n/a", "nan", "none", "null", "unknown", "unlabeled", "unlabelled", "?", "-"}
_IGNORED = {99, 255, 999, 9999}


def _names_in(column: Column) -> dict[str, str]:
    """Each distinct label by its key. 5.0 and 5 are one."""
    texts = label_texts(column)[0]
    names = (text if (n := whole_number(text)) is None else str(n) for text in texts)
    return {class_key(name): name for name in names}


def _sorted(names: Collection[str]) -> list[str]:
    listed = list(names)
    return [listed[place] for place in natural_order(listed).tolist()]


def _is_mark(label: str, labels: Collection[str]) -> bool:
    """Unlabelled samples are wrong under both systems, and so would shrink any loss."""
    if (number := whole_number(label)) is None:
        return label in _NO_LABEL
    return number < 0 or (number in _IGNORED and str(number - 1) not in labels)


def classes_without_scores(streams: Sequence[SavedStream], label_file: Roles | None) -> Classes:
    """Where neither scores nor a list tell the classes, the labels and the predictions do.

    Labels that can count the classes do so. Any others are names, and those that only predictions
    have come last, so that the true classes' numbers do not depend on the models.
    """
    sources = label_sources([stream.roles for stream in streams], label_file)
    predicted = {k: n for s in streams for k, n in _names_in(s.columns.predicted[0]).items()}
    by_column = (_names_in(column) for file in sources[:1] for column in file.labels)
    true = max(by_column, key=lambda names: len(names.keys() & predicted.keys()), default={})
    numbers = [whole_number(name) for name in true.values()]
    if marks := [n for key, n in true.items() if key not in predicted and _is_mark(key, true)]:
        raise InputError(
            f"{sources[0].source}: has the true label {examples(marks)}, which no model predicts. "
            "If it marks samples without a label, remove those from all files. If it is a class, "
            f"list all classes as {CLASS_NAMES}."
        )
    are_countable = all(number is None or 0 <= number <= limits.CLASSES for number in numbers)
    words = {key for key, number in zip(true, numbers, strict=True) if number is None}
    # A word among numbers that no model predicts, such as NA, is a fault and no class.
    if are_countable and 2 * len(words) <= len(true) and words.isdisjoint(predicted):
        return Classes(count=None, names=None)
    for stream in streams:
        if all(true.keys().isdisjoint(_names_in(column)) for column in stream.columns.predicted):
            raise InputError(
                f"{stream.source}: predicts {examples(_names_in(stream.columns.predicted[0]))} in "
                f"{stream.columns.description}, but the true labels are {examples(true.values())}. "
                f"List the names in class order as {CLASS_NAMES}, or name another column as "
                f"{PREDICTION_COLUMN}."
            )
    for stream in streams:
        usable = max(map(_names_in, stream.columns.predicted), key=lambda n: len(n.keys() & true))
        true |= {key: name for key, name in usable.items() if key not in true}
    own = len(numbers)
    names = [*_sorted(list(true.values())[:own]), *_sorted(list(true.values())[own:])]
    limits.enforce("classes", len(names), limits.CLASSES)
    return Classes(count=len(names), names=names, names_are_numbers=True)


def _readings(stream: SavedStream, classes: Classes, label_base: int | None) -> list[SavedStream]:
    """Each way in which its labels fit the classes. The first counts as the true labels do."""
    usual, problems = label_base or 0, []
    found: list[SavedStream] = []
    for column in stream.columns.predicted:
        for base in (usual, 1 - usual, None):
            try:
                with about(stream.source), about(column.title):
                    decided = class_indices(
                        column,
                        classes.count,
                        base,
                        classes.names,
                        names_are_numbers=classes.names_are_numbers,
                    )
                    limits.enforce("classes", int(decided.max()) + 1, limits.CLASSES)
            except InputError as problem:
                problems.append(problem)
                continue
            if not any((decided == decisions_of(earlier.scores)).all() for earlier in found):
                counts = column.numbers is not None and not classes.names_are_numbers
                counting = f", counted from {base}" if counts and base is not None else ""
                columns = replace(stream.columns, values=as_column(decided))
                found.append(replace(stream, columns=columns, taken_for=f"no scores{counting}"))
        if found:
            return found
    if (numbers := column.numbers) is not None and numbers.min() < 0 and classes.count is None:
        raise InputError(
            f"{stream.source}: predicts {numbers.min():g} in {column.title}. If that means no "
            "answer, write a class number that no sample has, such as 999. It counts as wrong."
        )
    raise problems[0]


def _likeliest(readings: Sequence[SavedStream], aligned: Alignment) -> SavedStream:
    """An argmax counts from 0 whatever the labels do, and some tools count from 1."""
    usual, labels = readings[0], aligned.labels

    def decisions(reading: SavedStream) -> Integers:
        return decisions_of(reading.scores)[aligned.rows[reading.roles]]

    best = max(readings, key=lambda reading: int((decisions(reading) == labels).sum()))
    if best is usual or usual.allow_chance or at_chance(decisions(best), labels):
        return usual
    if not at_chance(decisions(usual), labels):
        raise InputError(
            f"{usual.source}: its predicted labels are right more often if they are moved by one "
            "class. Count them as the true labels count."
        )
    return best


def align_any(
    streams: Mapping[str, SavedStream],
    label_file: Roles | None,
    matching: Matching,
    classes: Classes,
    label_base: int | None,
) -> Alignment:
    """As `align`, where some streams may have predicted labels in place of scores."""

    def under(chosen: Mapping[str, SavedStream]) -> Alignment:
        return align({**streams, **chosen}, label_file, matching, classes, label_base)

    readings = {
        n: _readings(s, classes, label_base) for n, s in streams.items() if not s.has_scores
    }
    aligned = under(usual := {name: each[0] for name, each in readings.items()})
    likeliest = {name: _likeliest(each, aligned) for name, each in readings.items()}
    return aligned if likeliest == usual else under(likeliest)


def classes_seen(aligned: Alignment) -> int:
    highest = max(int(values.max()) for values in (aligned.labels, *aligned.decisions.values()))
    limits.enforce("classes", highest + 1, limits.CLASSES)
    return max(2, highest + 1)


def stray_notices(aligned: Alignment, class_names: Sequence[str]) -> Iterator[str]:
    absent = np.bincount(aligned.labels, minlength=len(class_names)) == 0
    for name, stream in aligned.streams.items():
        decided = aligned.decisions[name]
        if not stream.has_scores and len(strays := decided[absent[decided]]):
            yield (
                f"Samples for which {name} predicts a class that no sample has, and is wrong: "
                f"{len(strays):,} ({examples(class_names[c] for c in np.unique(strays).tolist())})."
            )
