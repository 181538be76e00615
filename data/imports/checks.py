"""The mistakes that give plausible but wrong results when saved scores are joined."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from data.errors import InputError, examples
from data.imports.label_files import Labels, label_numbers
from data.systems import Integers


def require_distinct(ids: Sequence[str]) -> None:
    if len(set(ids)) < len(ids):
        repeated = [name for name, count in Counter(ids).items() if count > 1]
        raise InputError(
            f"has duplicate ids, {len(repeated):,} in all: {examples(repeated)}. Keep one "
            "row for each."
        )


def rows_for(wanted: list[str], ids: list[str], other: object, *, extra: bool = False) -> Integers:
    """The row of `ids` that holds each of `wanted`. `extra` allows rows that are not wanted."""
    require_distinct(ids)
    if ids == wanted:
        return np.arange(len(ids))
    position = {name: row for row, name in enumerate(ids)}
    missing = [name for name in wanted if name not in position]
    surplus = [] if extra else sorted(position.keys() - set(wanted))
    if missing or surplus:
        found = [f"{len(missing):,} missing here ({examples(missing)})"] if missing else []
        found += [f"{len(surplus):,} only here ({examples(surplus)})"] if surplus else []
        same_letters = {name.casefold() for name in wanted} <= {name.casefold() for name in ids}
        advice = "They differ in case only." if missing and same_letters else "Use the same split."
        raise InputError(f"has other sample ids than {other}: {' and '.join(found)}. {advice}")
    return np.array([position[name] for name in wanted])


def class_indices(
    labels: Labels, classes: int | None, base: int | None, names: Sequence[str] | None
) -> Integers:
    """Labels that count from 0. `classes` is None where only the labels tell their number."""
    numbers, by_name = label_numbers(labels, names)
    if by_name:
        return numbers
    if base is None and numbers.min() == 1 and classes in (None, numbers.max()):
        raise InputError(
            f"has labels from 1 to {numbers.max()}, so they seem to count from 1. Set "
            "label_base = 1 under [samples] (--label-base 1), or 0 if class 0 just has no sample."
        )
    first = base or 0
    if numbers.min() < first or (classes is not None and numbers.max() >= first + classes):
        raise InputError(
            f"has labels from {numbers.min()} to {numbers.max()}, which do not fit "
            f"{classes or 'the'} classes that count from {first}. Check the file and label_base."
        )
    return numbers - first


def at_chance(decisions: Integers, labels: Integers) -> bool:
    """Whether decisions agree with the labels about as well as they would in any other order."""
    size = int(max(decisions.max(), labels.max())) + 1
    decided, true = (np.bincount(v, minlength=size) / len(labels) for v in (decisions, labels))
    expected = decided @ true
    if true.max() == 1:  # with one class present, order cannot matter
        return False
    excess = (decisions == labels).mean() - expected
    variance = (expected + expected**2 - (decided * true) @ (decided + true)) / len(labels)
    kappa = excess / (1 - expected)
    # A very small set cannot be significant, and in a very large one a trace of agreement is.
    return bool(
        kappa < 0.02 or (kappa < 0.25 and excess < 3.5 * np.sqrt(max(float(variance), 0.0)))
    )


def require_above_chance(decisions: Integers, labels: Integers, source: object) -> None:
    if not at_chance(decisions, labels):
        return
    cause = f"Its rows are in another order, or the labels in {source} are not the true ones."
    if labels.min() > 0 and not at_chance(decisions, labels - 1):
        cause = f"The labels in {source} seem to count from 1: set label_base = 1 under [samples]."
    raise InputError(
        f"is at chance level, with {(decisions == labels).sum():,} of {len(labels):,} right. "
        f"{cause} If the stream really is useless, set allow_chance = true for it."
    )
