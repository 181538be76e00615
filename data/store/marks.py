"""Hashes by which test samples are recognised again, in whatever study, file or order.

They are stored, so what is hashed, and how, is part of the workspace's format.
"""

import hashlib
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from streamcut.data.ids import id_keys, trimmings
from streamcut.data.samples import Samples
from streamcut.data.systems import Integers, Scores, Space, convert

Hashes = NDArray[np.uint64]
IdKind = Literal["names", "counters", "row_numbers"]
ScoreKind = Literal["exact_scores", "score_gaps", "score_runs", "gap_runs"]
Kind = IdKind | ScoreKind | Literal["label_runs", "mistake_runs", "clips"]

_SKETCH = 4096  # hashes kept of a stream's scores, however many samples it has
_TOP_SCORES, _SCORE_RUN, _LABEL_RUN, _MISTAKE_RUN = 6, 8, 48, 12
_LABEL_BITS = np.uint64(16)  # the low bits of an id's hash hold its label
_COUNTER = re.compile(r"[^0-9]*[0-9]+[^0-9]*")
_ROW_NUMBER = re.compile(r"(?:(?:test|val|train)_)?([0-9]{1,9})")


@dataclass(frozen=True, eq=False)
class Marks:
    kind: Kind
    hashes: Hashes  # ascending
    rows: int
    twins: int = 0  # hashes that two rows share, which tells how often they match by chance

    @property
    def family(self) -> str:
        """Only marks of one family can be compared."""
        return "ids" if self.kind in ("names", "counters", "row_numbers") else self.kind

    def overlaps(self, other: "Marks") -> bool:
        if self.family != other.family or not len(self.hashes) or not len(other.hashes):
            return False
        if self.family == "ids":
            return _share_ids(self, other)
        shared = len(np.intersect1d(self.hashes, other.hashes, assume_unique=True))
        return shared > (0 if self.kind == "clips" else _chance_ceiling(self, other))


def sample_marks(samples: Samples) -> Iterator[Marks]:
    """From the ids, in each form by which files are joined, and from the order of the labels."""
    for _, trimmed in trimmings(samples.ids):
        named = _text_hashes(ids := id_keys(trimmed)) >> _LABEL_BITS << _LABEL_BITS
        hashes = np.unique(np.bitwise_or(named, samples.labels.astype(np.uint64)))
        yield Marks(_id_kind(ids), hashes, len(hashes))
    if _is_irregular(samples.labels):
        yield _sketch("label_runs", _runs(samples.labels, _LABEL_RUN))


def clip_marks(digests: Iterable[str]) -> Marks:
    hashes = np.unique(_text_hashes(digests))
    return Marks("clips", hashes, len(hashes))


def score_marks(scores: Scores, space: Space) -> Iterator[Marks]:
    """From each row's highest scores, so that the order of the classes does not matter."""
    blocks = np.array_split(scores, 1 + scores.size // 2**20)
    top = np.concatenate([np.sort(block)[:, -_TOP_SCORES:].copy() for block in blocks])
    yield _sketch("exact_scores", top.view(np.uint32))
    # Gaps between logits outlast a softmax and a few decimals, in any order of the rows.
    gaps = np.diff(convert(top, space, "logits").astype(float))
    yield _sketch("score_gaps", _steps(gaps, 0.02))
    # With few classes, or rounded probabilities, one row says too little. A run of rows is enough.
    yield _sketch("score_runs", _runs(_steps(top[:, -1].astype(float), 0.025), _SCORE_RUN))
    yield _sketch("gap_runs", _runs(_steps(gaps.sum(axis=1), 0.1), _SCORE_RUN))


def decision_marks(decisions: Integers, labels: Integers) -> Iterator[Marks]:
    """From the distances between a model's mistakes, which sorted labels leave irregular."""
    distances = np.diff(np.flatnonzero(decisions != labels))
    if len(distances) >= _MISTAKE_RUN:
        yield _sketch("mistake_runs", _runs(distances, _MISTAKE_RUN))


def _text_hashes(texts: Iterable[str]) -> Hashes:
    digests = (hashlib.blake2b(text.encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), "<u8")


def _id_kind(ids: list[str]) -> IdKind:
    numbers = {int(match[1]) if (match := _ROW_NUMBER.fullmatch(name)) else -1 for name in ids}
    if min(numbers) in (0, 1) and max(numbers) - min(numbers) < len(numbers):
        return "row_numbers"
    counters = sum(_COUNTER.fullmatch(name) is not None for name in ids)
    return "counters" if 2 * counters > len(ids) else "names"


def _is_irregular(labels: Integers) -> bool:
    """Sorted or cycling labels look the same in unrelated data sets, and compress to nothing."""
    return 8 * len(zlib.compress(np.diff(labels).astype(np.int16).tobytes())) > len(labels) + 512


def _steps(values: NDArray[np.float64], width: float) -> Integers:
    return np.rint(np.clip(values / width, -(2**53), 2**53)).astype(np.int64)


def _runs(values: Integers, length: int) -> Integers:
    return np.lib.stride_tricks.sliding_window_view(values, min(length, len(values)))


def _sketch(kind: Kind, rows: NDArray[Any]) -> Marks:
    """The lowest hashes of the rows that occur once: a random sample, the same in every file."""
    hashes = np.zeros(len(rows), np.uint64)
    for column in rows.T:
        hashes = (hashes + column.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    distinct, counts = np.unique(hashes, return_counts=True)
    return Marks(kind, distinct[counts == 1][:_SKETCH], len(rows), int((counts == 2).sum()))


def _chance_ceiling(one: Marks, other: Marks) -> float:
    """A number of shared hashes that two unrelated sketches stay well below.

    By Good and Turing, a second file as large would match 2 x twins of a file's single rows.
    """
    small, large = sorted((one, other), key=lambda marks: (marks.rows, marks.twins))
    sampled = min(
        int(m.hashes[-1]) / 2**64 if len(m.hashes) == _SKETCH else 1 for m in (one, other)
    )
    expected = 2 * (large.twins + 1) * small.rows / large.rows * sampled
    return 4 * expected + (2 * _SCORE_RUN if one.kind.endswith("_runs") else 2)


def _share_ids(one: Marks, other: Marks) -> bool:
    if one.kind == other.kind == "row_numbers":
        return False
    ids = one.hashes >> _LABEL_BITS, other.hashes >> _LABEL_BITS
    _, here, there = np.intersect1d(*ids, assume_unique=True, return_indices=True)
    if not len(here) or one.kind == other.kind == "names":
        return bool(len(here))
    # Unrelated data sets both have a clip7, so the labels must agree too: Cohen's kappa of 0.8.
    labels = one.hashes[here].astype(np.uint16), other.hashes[there].astype(np.uint16)
    shares = [np.bincount(side, minlength=2**16) / len(side) for side in labels]
    chance = shares[0] @ shares[1]
    return bool((labels[0] == labels[1]).mean() - chance >= 0.8 * (1 - chance))
