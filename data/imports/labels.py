"""From a column of labels, as numbers or as names, to classes that count from 0."""

import re
from collections.abc import Sequence

import numpy as np

from streamcut.data.errors import InputError, examples
from streamcut.data.headings import class_key
from streamcut.data.imports.sheets import Column
from streamcut.data.setting_names import CLASS_NAMES, LABEL_BASE, LABEL_COLUMN, SCORE_COLUMNS
from streamcut.data.systems import Integers
from streamcut.data.tables import WHOLE_NUMBER

_BOOLEANS = {"false": "0", "true": "1"}


def label_texts(column: Column) -> tuple[list[str], Integers]:
    """The distinct labels, and each row's place among them."""
    encoded = column.text.dictionary_encode()
    return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()


def whole_number(text: str) -> int | None:
    number = _BOOLEANS.get(text.lower(), text)
    is_whole = re.match(WHOLE_NUMBER, number) and float(number).is_integer()
    return int(float(number)) if is_whole else None


def class_indices(
    column: Column,
    classes: int | None,
    base: int | None,
    names: Sequence[str] | None,
    *,
    names_are_numbers: bool = False,
) -> Integers:
    """`classes` is None where only the labels tell their number.

    `names_are_numbers` marks classes that are called by numbers with gaps, such as 3, 7 and 12.
    """
    texts, codes = label_texts(column)
    numbers = [whole_number(text) for text in texts]
    position = {class_key(name): index for index, name in enumerate(names or ())}
    are_named_booleans = all(t.lower() in _BOOLEANS and t.lower() in position for t in texts)
    # Names such as 1, 2, 5 and 7 are meant where the labels could not count the classes.
    is_beyond = any(n is not None and not 0 <= n < len(position) for n in numbers)
    by_value = base is None and is_beyond and all(str(n) in position for n in numbers)
    if None in numbers or names_are_numbers or by_value or are_named_booleans:
        keys = [class_key(text) for text in texts]
        keys = [k if k in position else str(n) for k, n in zip(keys, numbers, strict=True)]
        if strays := [text for text, key in zip(texts, keys, strict=True) if key not in position]:
            if names_are_numbers:
                raise InputError(
                    f"has labels for which there is no score column: {examples(strays)}. The "
                    "numbered score columns have a gap. Save all classes."
                )
            words = [text for text in strays if whole_number(text) is None]
            raise InputError(
                f"has labels that are neither whole numbers nor class names: "
                f"{examples(words or strays)}. Correct them, or list the names in class order as "
                f"{CLASS_NAMES}."
            )
        return np.array([position[key] for key in keys])[codes]
    values = np.array(numbers, dtype=np.int64)
    if classes == 2 and base is None and sorted(values.tolist()) == [-1, 1]:
        return (values[codes] + 1) // 2
    if base is None and values.min() == 1 and classes in (None, values.max()):
        raise InputError(
            f"has labels from 1 to {values.max()}, so they seem to count from 1. Set "
            f"{LABEL_BASE.at(1)}, or 0 if class 0 just has no sample."
        )
    first = base or 0
    if values.min() < first or (classes is not None and values.max() >= first + classes):
        raise InputError(
            f"has labels from {values.min()} to {values.max()}, which do not fit "
            f"{classes or 'the'} classes that count from {first}. Check the file and "
            f"{LABEL_BASE}, or name the columns as {LABEL_COLUMN} and {SCORE_COLUMNS}."
        )
    return values[codes] - first
