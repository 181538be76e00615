"""Puts the streams' class columns into one order, by name where they have names."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from streamcut.data.errors import InputError, about, examples
from streamcut.data.headings import class_key
from streamcut.data.imports.class_names import ListedNames
from streamcut.data.imports.saved_streams import SavedStream
from streamcut.data.imports.sheets import titles
from streamcut.data.setting_names import CLASS_NAMES, SCORE_COLUMNS
from streamcut.data.systems import Integers


def class_count(streams: Sequence[SavedStream]) -> int:
    first = streams[0]
    for stream in streams:
        if stream.scores.shape[1] != first.scores.shape[1]:
            raise InputError(
                f"{stream.source}: has {stream.scores.shape[1]} classes "
                f"({stream.columns.description}), but {first.source} has {first.scores.shape[1]} "
                f"({first.columns.description}). Use scores from the same data set. If a column "
                f"is no class's score, name the scores as {SCORE_COLUMNS}."
            )
    return int(first.scores.shape[1])


def _keys(names: Collection[str]) -> list[str]:
    return [class_key(name) for name in names]


def class_orders(
    streams: Sequence[SavedStream], listed: list[str] | None
) -> list[list[str] | None]:
    """The orders that numbered labels may refer to: the listed one, or else each file's."""
    named = [names for stream in streams if (names := stream.columns.class_names)]
    if listed and any(set(_keys(listed)) & set(_keys(names)) for names in named):
        return [listed]
    return list({tuple(_keys(names)): names for names in named}.values()) or [None]


def class_positions(names: Sequence[str], order: Sequence[str]) -> list[int]:
    """Where among columns with these names each class of the order is."""
    position = {key: index for index, key in enumerate(_keys(names))}
    if position.keys() != set(_keys(order)):
        strays = [name for name in names if class_key(name) not in _keys(order)]
        missing = [name for name in order if class_key(name) not in position]
        raise InputError(
            f"has the class columns {examples(strays)}, but none for {examples(missing)}. Give "
            "each class one name in all files."
        )
    return [position[key] for key in _keys(order)]


def in_class_order(stream: SavedStream, order: list[str] | None) -> SavedStream:
    """Columns without names stay as they are."""
    names = stream.columns.class_names
    if not (names and order) or _keys(names) == _keys(order):
        return stream
    with about(stream.source):
        values = stream.scores[:, class_positions(names, order)]
    return replace(stream, columns=replace(stream.columns, values=values, class_names=order))


def require_certain_columns(
    streams: Sequence[SavedStream], rows: Integers, listed: ListedNames | None, labels: Integers
) -> None:
    """Where nothing else tells the classes, a column is one only if it rises for its own samples.

    `rows` are those of the first stream.
    """
    first = streams[0]
    if listed or not all(stream.columns.doubtful for stream in streams):
        return
    for index, name in enumerate(first.columns.class_names or ()):
        values, members = first.scores[rows, index], labels == index
        count = int(members.sum())
        rise = values[members].mean() - values.mean() if count else 0
        if not count or (10 <= count < len(labels) and rise < 2 * values.std() / count**0.5):
            with about(first.source):
                raise InputError(
                    f"has the columns {titles(first.columns.doubtful)}, but {name} does not stand "
                    f"out for any samples of its own, so not every column need be a class's score. "
                    f"Name the scores as {SCORE_COLUMNS}. Or list the classes in order as "
                    f"{CLASS_NAMES}."
                )
