"""Refuses runs that were stacked in one file. Each sample would count once for every run."""

import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from streamcut.data import limits
from streamcut.data.errors import InputError
from streamcut.data.headings import column_name, meaning_of, singular
from streamcut.data.ids import NAMINGS
from streamcut.data.samples import Grouping, Samples, same_partition
from streamcut.data.setting_names import ALLOW_CHANCE
from streamcut.data.systems import Integers, Scores

_ENOUGH = 30  # samples, or distinct values, below which a pattern can be chance
_RERUNS = {"seed", "checkpoint", "ckpt", "copy"}
_PERHAPS_RERUNS = {"run", "epoch", "step", "model"}  # recordings have runs and epochs too
_NEW_RECORDINGS = {"take", "t", "cam", "c", "p", "frame", "segment", "seg", "window", "part"}
_ID_FIELDS = (
    r"^(?P<before>.*?)(?P<word>[A-Za-z]*)[_=#-]?(?P<field>[0-9]+)(?P<after>[^0-9]*)$",
    r"^(?P<before>[^0-9]*?)(?P<word>[A-Za-z]*)[_=#-]?(?P<field>[0-9]+)(?P<after>.*)$",
    r"^(?P<before>.*)(?P<word>)[^A-Za-z0-9](?P<field>[A-Za-z]+)(?P<after>)$",
    r"^(?P<before>)(?P<word>)(?P<field>[A-Za-z]+)[^A-Za-z0-9](?P<after>.*)$",
)
_ADVICE = (
    "Keep each sample once. For several seeds, give each its own file under the stream's name, or "
    "in Python use streamcut.Seeds."
)

Rows = Sequence[tuple[Scores, Integers]]  # each stream's scores, and its row for every sample


@dataclass(frozen=True, eq=False)
class _Layout:
    """A way in which the rows might be the same samples several times."""

    rows: Integers  # (runs, samples)
    least_likeness: float  # of the runs' scores, if the labels do not tell


def require_unstacked(samples: Samples, streams: Rows, *, is_lenient: bool) -> None:
    """`is_lenient` accepts all but rows that are plainly copies."""
    _require_distinct_rows(samples.labels, streams)
    # Stacking multiplies every class's count, so most data is cleared at once.
    common = int(np.gcd.reduce(np.bincount(samples.labels)))
    counts = [n for n in range(limits.SEEDS, 1, -1) if common % n == 0]
    counts = [n for n in counts if len(samples) >= _ENOUGH * n]
    if is_lenient or not counts or any(naming.fits(samples.ids) for naming in NAMINGS):
        return
    fields = list(_id_fields(samples.ids, counts))
    columns = [*samples.groups.items(), *((word, field) for word, field, _ in fields)]
    for name, column in columns:
        if len(column.levels) in counts and _is_rerun(name, column, samples.labels):
            _refuse(len(column.levels), f"once for each {name}")
    for layout in _layouts(samples, counts, [stem for *_, stem in fields]):
        labels, runs = samples.labels[layout.rows], len(layout.rows)
        if (labels != labels[0]).any():
            continue
        names = [name for name, column in columns if _tells_apart(column, layout)]
        reruns = [name for name in names if _words(name) & (_RERUNS | _PERHAPS_RERUNS)]
        if not reruns and _are_new_recordings(names, samples, layout):
            continue
        least = 0.3 if reruns else layout.least_likeness
        if _is_irregular(labels[0]) or _likeness(samples, streams, layout) >= least:
            _refuse(runs, f"once for each {reruns[0]}" if reruns else "several times over")


def _refuse(runs: int, how: str) -> None:
    raise InputError(
        f"the files hold the same samples {how}, which would count them {runs} times. {_ADVICE} "
        f"If they are different samples, accept a stream with {ALLOW_CHANCE}."
    )


def _require_distinct_rows(labels: Integers, streams: Rows) -> None:
    prints = [_fingerprints(scores)[rows] for scores, rows in streams]
    joint = labels.astype(np.uint64)
    for of_stream in prints:
        joint = joint * np.uint64(0x9E3779B97F4A7C15) + of_stream
    _, counts = np.unique(joint, return_counts=True)
    repeated = counts[counts > 1]
    if len(counts) < _ENOUGH or len(repeated) < 0.2 * len(counts):
        return
    # Votes and saturated probabilities repeat by themselves, but not all equally often.
    is_even = np.bincount(repeated).max() >= 0.95 * len(repeated) >= _ENOUGH
    is_multiple = np.gcd.reduce(counts) > 1
    if len(repeated) > len(counts) / 2 or is_even:
        for (scores, rows), of_stream in zip(streams, prints, strict=True):
            values = len(np.unique(scores[rows[:: 1 + scores.size // 2**20]]))
            is_telling = len(np.unique(of_stream)) >= 0.9 * len(counts)
            is_continuous = values >= len(counts) or len(np.unique(scores[:, 0])) >= 256
            if (
                scores.shape[1] > 1
                and values >= _ENOUGH
                and (is_multiple or (is_telling and (is_even or is_continuous)))
            ):
                raise InputError(
                    f"the files repeat their rows: {len(labels):,} rows hold only "
                    f"{len(counts):,} different ones, as when a run is appended twice. {_ADVICE}"
                )


def _fingerprints(scores: Scores) -> NDArray[np.uint64]:
    """Whole numbers, since a float product may round equal rows differently."""
    factors = np.random.RandomState(0).randint(2**62, size=scores.shape[1], dtype=np.uint64)
    return np.asarray(np.einsum("ij,j->i", scores.view(np.uint32), factors))


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", singular(column_name(name))))


def _id_fields(ids: list[str], counts: list[int]) -> Iterator[tuple[str, Grouping, Grouping]]:
    """A part at either end of the ids with few values: the word before it, itself, and the rest."""
    texts = pa.array(ids)
    for pattern in _ID_FIELDS:
        if not re.match(pattern, ids[0]) or (found := pc.extract_regex(texts, pattern)).null_count:
            continue
        before, word, field, after = found.flatten()
        if pc.count_distinct(field).as_py() in counts:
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


def _layouts(samples: Samples, counts: list[int], stems: list[Grouping]) -> Iterator[_Layout]:
    in_order = np.arange(len(samples))
    for runs in counts:
        yield _Layout(in_order.reshape(runs, -1), least_likeness=0.5)
    # Repeated trials lie side by side or share most of an id, and score much alike.
    for runs in counts:
        yield _Layout(in_order.reshape(-1, runs).T, least_likeness=0.9)
    for key in (*stems, *samples.groups.values()):
        sizes = np.bincount(key.codes)
        if sizes.min() == sizes.max() and sizes[0] in counts:
            by_key = np.argsort(key.codes, kind="stable").reshape(len(sizes), -1)
            yield _Layout(by_key[np.argsort(by_key[:, 0])].T, least_likeness=0.9)


def _tells_apart(column: Grouping, layout: _Layout) -> bool:
    """Whether every sample has a different level in each run, out of as many as there are runs."""
    if len(column.levels) != len(layout.rows):
        return False
    return bool(np.diff(np.sort(column.codes[layout.rows], axis=0), axis=0).all())


def _are_new_recordings(names: list[str], samples: Samples, layout: _Layout) -> bool:
    """Other subjects or cameras, or the pieces of one recording, which is then the cluster."""
    if any(meaning_of(name) == "group" or _words(name) & _NEW_RECORDINGS for name in names):
        return True
    places = np.empty(len(samples), np.int64)
    places[layout.rows] = np.arange(layout.rows.shape[1])
    for name, group in samples.groups.items():
        codes = group.codes[layout.rows]
        if meaning_of(name) == "group" and (codes[0] != codes[1]).all():
            return True
        is_id = _words(name) & {"id", "sample", "clip", "file", "filename", "path", "name", "index"}
        if (meaning_of(name) == "group" or not is_id) and same_partition(group.codes, places):
            return True
    return False


def _is_irregular(labels: Integers) -> bool:
    """No design repeats a long random order. Sorted or cycling labels compress to nothing."""
    steps = np.diff(labels)
    packed = len(zlib.compress(steps.astype(np.int16).tobytes()))
    is_long = len(labels) >= 2 * len(np.unique(labels))
    return is_long and (steps < 0).mean() > 0.1 and 12 * packed > len(labels) + 400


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
        if scores.shape[1] == 1:
            continue
        values = scores[places[rows]]  # (2, size, classes)
        true = values[:, np.arange(size), labels]
        values[:, np.arange(size), labels] = -np.inf
        leads = true - values.max(axis=2)
        if len(np.unique(leads[0])) < max(_ENOUGH, size / 10):
            continue
        ranks = np.array([np.searchsorted(np.sort(lead), lead) for lead in leads], np.float64)
        for codes in known:
            members = np.maximum(np.bincount(codes), 1)
            ranks -= [(np.bincount(codes, rank) / members)[codes] for rank in ranks]
        free = size - sum(len(np.unique(codes)) for codes in known)
        if free >= _ENOUGH and (scale := np.prod(np.linalg.norm(ranks, axis=1))):
            best = max(best, ranks[0] @ ranks[1] / scale - 3 / np.sqrt(free))
    return best
