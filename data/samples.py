"""The samples that a study is judged on: ids, labels and groups."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa

from streamcut.data.files import digest
from streamcut.data.systems import Integers

SEED = "seed"  # the group that numbers a study's seeds, where it has several
_NUMBER = re.compile(r"([0-9]+)")
_DIGITS_AS_ZERO = str.maketrans("123456789", "0" * 9)
_DECIMAL_ZEROS = re.compile(r"^(-?[0-9]+)\.0+$")


def level_key(level: str) -> str:
    """Equal for texts that differ in case, Unicode form, spacing or a number's leading zeros."""
    text = " ".join(unicodedata.normalize("NFKC", level).casefold().split())
    return text.lstrip("0") or "0" if text.isdecimal() else text


def same_partition(first: Integers, second: Integers) -> bool:
    """Whether two columns of codes from 0 divide the samples in the same way."""
    for codes, other in ((first, second), (second, first)):
        partner = np.zeros(codes.max() + 1, np.int64)
        partner[codes] = other
        if (partner[codes] != other).any():
            return False
    return True


def natural_key(text: str) -> str:
    """Sorts 2 before 10 and signer6 before signer14."""
    parts = _NUMBER.split(text)
    parts[1::2] = [number.zfill(24) for number in parts[1::2]]
    return f"{''.join(parts)}\0{text}"


def natural_order(texts: Sequence[str]) -> Integers:
    shapes = set("\0".join(texts).translate(_DIGITS_AS_ZERO).split("\0"))
    if len(shapes) == 1:  # as NTU's ids are: their numbers line up, so plain order is natural
        keys: Sequence[str] = texts
    elif not "".join(shapes).strip("0"):
        keys = [f"{text.zfill(24)}\0{text}" for text in texts]
    else:
        keys = [natural_key(text) for text in texts]
    return np.array(sorted(range(len(keys)), key=keys.__getitem__), dtype=np.int64)


@dataclass(frozen=True, eq=False)
class Grouping:
    """A column such as setup or subject. Its levels are in natural order."""

    levels: list[str]
    codes: Integers

    @classmethod
    def of(cls, values: Sequence[object] | Integers) -> "Grouping":
        """Spellings of one level, such as Anna and anna or 7 and 7.0, are one level."""
        encoded = pa.array(values).dictionary_encode(null_encoding="encode")
        distinct = encoded.dictionary.cast(pa.string()).fill_null("").to_pylist()
        texts = [_DECIMAL_ZEROS.sub(r"\1", text.strip()) for text in distinct]
        spelling = {level_key(text): text for text in sorted(texts, reverse=True)}
        levels = sorted(spelling.values(), key=natural_key)
        code = {level_key(level): index for index, level in enumerate(levels)}
        codes = np.array([code[level_key(text)] for text in texts], dtype=np.int64)
        return cls(levels, codes[encoded.indices.to_numpy()])

    def take(self, rows: Integers) -> "Grouping":
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        return Grouping([self.levels[i] for i in used], codes)

    @property
    def values(self) -> list[str]:
        return [self.levels[code] for code in self.codes.tolist()]

    @cached_property
    def digest(self) -> str:
        return digest(self.levels, self.codes)


@dataclass(frozen=True, eq=False)
class Samples:
    ids: list[str]
    labels: Integers
    groups: dict[str, Grouping] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def distinct(self) -> int:
        """How many there are if each counts once, however many seeds have scored it."""
        return len(set(self.ids)) if SEED in self.groups else len(self)

    def take(self, rows: Integers) -> "Samples":
        groups = {name: grouping.take(rows) for name, grouping in self.groups.items()}
        return Samples([self.ids[i] for i in rows.tolist()], self.labels[rows], groups)

    def clusters(self, column: str | None) -> Grouping:
        """Without a column each clip is a cluster, together with its repeats under other seeds."""
        if column is not None:
            return self.groups[column]
        codes = pa.array(self.ids).dictionary_encode()
        return Grouping(codes.dictionary.to_pylist(), codes.indices.to_numpy().astype(np.int64))

    @cached_property
    def digest(self) -> str:
        """Of the ids and labels, in their order."""
        return digest(self.ids, self.labels)
