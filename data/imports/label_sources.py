"""Settles which of a file's columns holds the labels, and that all files agree on them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from streamcut.data import limits
from streamcut.data.errors import InputError, about, examples
from streamcut.data.imports.checks import at_chance
from streamcut.data.imports.labels import class_indices
from streamcut.data.imports.roles import Roles, says_the_same
from streamcut.data.imports.sheets import Column, titles
from streamcut.data.setting_names import LABEL_COLUMN
from streamcut.data.systems import Integers


@dataclass(frozen=True, kw_only=True)
class Classes:
    count: int | None
    names: Sequence[str] | None
    names_are_numbers: bool = False
    first_heading: int = 0  # of numbered score columns

    def indices(self, column: Column, base: int | None) -> Integers:
        if base is None and self.first_heading == 1 and column.numbers is not None:
            base = 1 if column.numbers.max() == self.count else None
        return class_indices(
            column, self.count, base, self.names, names_are_numbers=self.names_are_numbers
        )


@dataclass(frozen=True, eq=False)
class LabelColumn:
    column: Column
    labels: Integers  # in the file's own order


def settle_labels(
    file: Roles, classes: Classes, base: int | None, decisions: Sequence[Integers] = ()
) -> LabelColumn:
    """The streams' `decisions`, in the file's order, rule out columns that are no label."""
    base = file.label_base if base is None else base
    columns = list(file.labels)
    if decisions and len(columns) > 1:
        columns = [c for c in columns if _is_followed(c, classes, decisions)] or columns
    with about(file.source):
        if not all(says_the_same(column, columns[0]) for column in columns[1:]):
            raise InputError(
                f"has several columns that could be the label: {titles(columns)}. Expected one "
                "with each sample's true class, and no predictions. Head it with the word label, "
                f"or name it as {LABEL_COLUMN}."
            )
        for column in columns[:-1]:  # the same labels as names and as numbers
            with suppress(InputError):
                return LabelColumn(column, classes.indices(column, base))
        return LabelColumn(columns[-1], classes.indices(columns[-1], base))


def _is_followed(column: Column, classes: Classes, decisions: Sequence[Integers]) -> bool:
    """Whether the decisions tell anything about a column, whatever it counts from or is called."""
    if column.numbers is None:
        codes = column.text.dictionary_encode().indices.to_numpy().astype(np.int64)
        return any(_tells(decided, codes) for decided in decisions)
    numbers = np.nan_to_num(column.numbers).clip(0, (classes.count or limits.CLASSES) + 1)
    numbers = numbers.astype(np.int64)
    readings = [numbers, np.maximum(numbers - 1, 0)] if column.distinct > 1 else []
    return any(not at_chance(decided, labels) for decided in decisions for labels in readings)


def _tells(decisions: Integers, codes: Integers) -> bool:
    """Each name is given a class on the even rows, which is then tried on the odd ones."""
    width = int(decisions.max()) + 1
    cells, counts = np.unique((codes * width + decisions)[::2], return_counts=True)
    names, decided = np.divmod(cells[np.argsort(counts, kind="stable")], width)
    usual = np.zeros(codes.max() + 1, np.int64)
    usual[names] = decided
    labels = usual[codes[1::2]]
    return len(set(labels.tolist())) > 1 and not at_chance(decisions[1::2], labels)


def agreed_labels(claims: Mapping[str, Integers], ids: Sequence[str]) -> Integers:
    (source, labels), *others = claims.items()
    for other, claimed in others:
        if len(differing := np.flatnonzero(claimed != labels)):
            raise InputError(
                f"{other}: its labels disagree with those of {source} for {len(differing):,} "
                f"samples ({examples(ids[row] for row in differing.tolist())}). Check the split "
                "and the order. If one holds predictions, name the true labels as "
                f"{LABEL_COLUMN}."
            )
    return labels
