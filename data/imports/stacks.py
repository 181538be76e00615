"""Refuses runs that were stacked in one file. Each sample would count once for every run."""

import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from streamcut.data import limits
from streamcut.data.decided import holds_decisions
from streamcut.data.errors import InputError
from streamcut.data.headings import column_name, meaning_of, singular
from streamcut.data.ids import NAMINGS
from streamcut.data.imports.repeated_rows import (
    ENOUGH,
    KEEP_EACH_ONCE,
    Rows,
    fingerprints,
    require_distinct_rows,
)
from streamcut.data.samples import Grouping, Samples, same_partition
from streamcut.data.systems import Integers, Scores

_OPENING = 48  # labels, by which a run is known to start again
_IRREGULAR_GAPS = 5  # distinct distances between mistakes
_RERUNS = {"seed", "checkpoint", "ckpt", "copy"}
_PERHAPS_RERUNS = {"run", "epoch", "step", "model"}  # recordings have runs and epochs too
_NEW_RECORDINGS = {"take", "t", "cam", "c", "p", "frame", "segment", "seg", "window", "part"}
_ID_WORDS = {"id", "sample", "clip", "file", "filename", "path", "name", "index"}
_ID_FIELDS = (
    r"^(?P<before>.*?)(?P<word>[A-Za-z]*)[_=#-]?(?P<field>[0-9]+)(?P<after>[^0-9]*)$",
    r"^(?P<before>[^0-9]*?)(?P<word>[A-Za-z]*)[_=#-]?(?P<field>[0-9]+)(?P<after>.*)$",
    r"^(?P<before>.*)(?P<word>)[^A-Za-z0-9](?P<field>[A-Za-z]+)(?P<after>)$",
    r"^(?P<before>)(?P<word>)(?P<field>[A-Za-z]+)[^A-Za-z0-9](?P<after>.*)$",
)


@dataclass(frozen=True, eq=False)
class _Layout:
    """A way in which the rows might be the same samples several times."""

    rows: Integers  # (runs, samples)
    least_likeness: float  # of the runs' scores, if the labels do not tell


def require_unstacked(samples: Samples, streams: Rows, *, is_lenient: bool) -> None:
    require_distinct_rows(samples.labels, streams, is_lenient=is_lenient)
    # Stacking multiplies each class's count or repeats the labels. Most data does neither.
    common = int(np.gcd.reduce(np.bincount(samples.labels)))
    counts = [n for n in range(limits.SEEDS, 1, -1) if common % n == 0]
    counts = [n for n in counts if len(samples) >= ENOUGH * n]
    restart = _restart(samples.labels)
    if not (counts or restart) or any(naming.fits(samples.ids) for naming in NAMINGS):
        return
    fields = list(_id_fields(samples.ids))
    columns = [*samples.groups.items(), *((word, field) for word, field, _ in fields)]
    for name, column in columns:
        if len(column.levels) in counts and _is_rerun(name, column, samples.labels):
            _refuse(f"once for each {name}")
    keys = chain((stem for *_, stem in fields), _equal_rows(streams))
    for layout in chain(_layouts(samples, counts, keys), restart):
        labels = samples.labels[layout.rows]
        if (labels != labels[0]).any():
            continue
        names = [name for name, column in columns if _tells_apart(column, layout)]
        reruns = [name for name in names if _words(name) & (_RERUNS | _PERHAPS_RERUNS)]
        if not reruns and _are_new_recordings(names, samples, layout):
            continue
        least = 0.3 if reruns else layout.least_likeness
        if _is_irregular(labels[0]) or _likeness(samples, streams, layout) >= least:
            _refuse(f"once for each {reruns[0]}" if reruns else "several times over")


def _refuse(how: str) -> None:
    raise InputError(
        f"the files hold the same samples {how}, which would count each more than once. "
        f"{KEEP_EACH_ONCE} If they are different recordings, head the column that tells them apart "
        "with subject, camera or trial."
    )


def _recurrence(labels: Integers, opening: int) -> int:
    """Where the first labels occur again, or -1."""
    text = labels.astype("<u4").tobytes().decode("utf-32-le")
    return text.find(text[:opening], opening)


def _restart(labels: Integers) -> list[_Layout]:
    """Where the order of the labels begins again, as it does in runs of unequal length."""
    if (start := _recurrence(labels, _OPENING)) < 0:
        return []
    length = min(start, len(labels) - start)
    length = int(np.argmin(np.r_[labels[:length] == labels[start : start + length], False]))
    if length < 2 * _OPENING or length < len(labels) / (2 * limits.SEEDS):
        return []
    return [_Layout(np.arange(length) + np.array([[0], [start]]), least_likeness=0.5)]


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", singular(column_name(name))))


def _id_fields(ids: list[str]) -> Iterator[tuple[str, Grouping, Grouping]]:
    """A part at either end of the ids with few values: the word before it, itself, and the rest."""
    texts = pa.array(ids)
    for pattern in _ID_FIELDS:
        if not re.match(pattern, ids[0]) or (found := pc.extract_regex(texts, pattern)).null_count:
            continue
        before, word, field, after = found.flatten()
        if 1 < pc.count_distinct(field).as_py() <= len(ids) / ENOUGH:
            rest = pc.binary_join_element_wise(before, after, "\0").dictionary_encode()
            codes = rest.indices.to_numpy().astype(np.int64)
            yield word[0].as_py(), Grouping.of(field), Grouping(rest.dictionary.to_pylist(), codes)


def _is_rerun(name: str, column: Grouping, labels: Integers) -> bool:
    """In any order of the rows, each level has the very same labels."""
    classes = int(labels.max()) + 1
    cells = np.bincount(column.codes * classes + labels, minlength=len(column.levels) * classes)
    by_level = cells.reshape(-1, classes)
    if not _words(name) & _RERUNS or (by_level != by_level[0]).any():
        return False
    # A column that merely counts along sorted or cycling labels is balanced too.
    cycle = len(np.unique(labels))
    return bool((np.diff(labels) < 0).any() and (labels[cycle:] != labels[:-cycle]).any())


def _equal_rows(streams: Rows) -> Iterator[Grouping]:
    """One run may have been repeated, to stand beside the seeds of another stream."""
    for scores, rows in streams:
        if not holds_decisions(scores):
            distinct, codes = np.unique(fingerprints(scores)[rows], return_inverse=True)
            if len(distinct) < len(rows):
                yield Grouping([""] * len(distinct), codes)


def _layouts(samples: Samples, counts: list[int], keys: Iterable[Grouping]) -> Iterator[_Layout]:
    in_order = np.arange(len(samples))
    for runs in counts:
        yield _Layout(in_order.reshape(runs, -1), least_likeness=0.5)
    # Repeated trials lie side by side or share most of an id, and score much alike.
    for runs in counts:
        yield _Layout(in_order.reshape(-1, runs).T, least_likeness=0.9)
    for key in chain(keys, samples.groups.values()):
        sizes = np.bincount(key.codes)
        if sizes.min() == sizes.max() and sizes[0] in counts:
            by_key = np.argsort(key.codes, kind="stable").reshape(len(sizes), -1)
            yield _Layout(by_key[np.argsort(by_key[:, 0])].T, least_likeness=0.9)


def _tells_apart(column: Grouping, layout: _Layout) -> bool:
    """Whether every sample has another level in its second run than in its first."""
    return bool(np.not_equal(*column.codes[layout.rows[:2]]).all())


def _are_new_recordings(names: list[str], samples: Samples, layout: _Layout) -> bool:
    """Other subjects or cameras, or the pieces of one recording, which is then the cluster."""
    if any(meaning_of(name) == "group" or _words(name) & _NEW_RECORDINGS for name in names):
        return True
    places = np.tile(np.arange(layout.rows.shape[1]), len(layout.rows))
    for name, group in samples.groups.items():
        is_id = _words(name) & _ID_WORDS and meaning_of(name) != "group"
        if not is_id and same_partition(group.codes[layout.rows.ravel()], places):
            return True
    return False


def _is_irregular(labels: Integers) -> bool:
    """No design repeats a long random order. Sorted or cycling labels compress to nothing."""
    steps = np.diff(labels)
    packed = len(zlib.compress(steps.astype(np.int16).tobytes()))
    is_long = len(labels) >= 2 * len(np.unique(labels))
    is_cycle = _recurrence(labels, ENOUGH // 2) in range(len(labels) // 2 + 1)
    return is_long and not is_cycle and (steps < 0).mean() > 0.1 and 12 * packed > len(labels) + 400


def _ease(values: Scores, labels: Integers) -> Scores | None:
    """How easy each sample is in two runs. None where that is too coarse or regular to tell."""
    size = len(labels)
    if holds_decisions(values[0]):
        right = np.equal(values[:, :, 0], labels).astype(np.float32)
        is_irregular = len(np.unique(np.diff(np.flatnonzero(right[0] == 0)))) >= _IRREGULAR_GAPS
        return right if is_irregular else None
    true = values[:, np.arange(size), labels]
    values[:, np.arange(size), labels] = -np.inf
    leads: Scores = true - values.max(axis=2)
    return leads if len(np.unique(leads[0])) >= max(ENOUGH, size / 10) else None


def _likeness(samples: Samples, streams: Rows, layout: _Layout) -> float:
    """How well the first two runs agree on which samples are hard, less three standard errors.

    What the class and the groups explain does not count.
    """
    size = layout.rows.shape[1]
    rows = layout.rows[:2, :: 1 + size // 4000]
    size, labels = rows.shape[1], samples.labels[rows[0]]
    known = [
        labels,
        *(g.codes[rows[0]] for g in samples.groups.values() if len(g.levels) < size / 4),
    ]
    best = 0.0
    for scores, places in streams:
        if (leads := _ease(scores[places[rows]], labels)) is None:
            continue
        ranks = np.array([np.searchsorted(np.sort(lead), lead) for lead in leads], np.float64)
        for codes in known:
            members = np.maximum(np.bincount(codes), 1)
            ranks -= [(np.bincount(codes, rank) / members)[codes] for rank in ranks]
        free = size - sum(len(np.unique(codes)) for codes in known)
        if free >= ENOUGH and (scale := np.prod(np.linalg.norm(ranks, axis=1))):
            best = max(best, ranks[0] @ ranks[1] / scale - 3 / np.sqrt(free))
    return best
