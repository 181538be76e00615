"""Finds each sample's clip by its id, for scores that were made elsewhere.

A wrong clip would mislead whoever watches it, so any doubt leaves a sample without one.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from unicodedata import normalize

import numpy as np

from streamcut.data.headings import class_key
from streamcut.data.ids import trimmings
from streamcut.data.samples import Samples
from streamcut.data.systems import Integers

NONE = -1
_KINDS = r"(?:rgb|colou?r|depth|ir|video|skeleton|pose|keypoint|clip|frame)s?"
_FILE_TYPES = "avi|mp4|mkv|mov|webm|mpe?g|gif|jpe?g|png|skeleton|txt|json|csv|np[yz]|mat|pkl|pth?"
_KIND_FOLDER = re.compile(rf"\.?|{_KINDS}", re.IGNORECASE)
_ENDING = re.compile(rf"(?:[_.-]{_KINDS})?(?:\.(?:{_FILE_TYPES}))?$", re.IGNORECASE)
_MOST_FOLDERS = 8
_Path = tuple[str, ...]


@dataclass(frozen=True, eq=False, kw_only=True)
class ClipMatch:
    rows: Integers  # each sample's row among the clips, or NONE
    other_label: Integers  # the samples whose namesake has another label, and is not used


def match_clips(
    samples: Samples, classes: Sequence[str], clips: Samples, clip_classes: Sequence[str]
) -> ClipMatch:
    """Clips with one class have no labels to compare."""
    distinct = list(dict.fromkeys(samples.ids))  # seeds repeat them
    row_of = dict(zip(distinct, _rows_by_id(distinct, clips.ids).tolist(), strict=True))
    rows = np.array([row_of[name] for name in samples.ids])
    found = np.flatnonzero(rows != NONE)
    ours, theirs = samples.labels[found], clips.labels[rows[found]]
    keys = [np.array([class_key(name) for name in names]) for names in (classes, clip_classes)]
    # Two tools may number the same names differently, or name the same numbers differently.
    by_name = keys[0][ours] == keys[1][theirs]
    agree = max(by_name, ours == theirs, key=np.count_nonzero) | (len(clip_classes) == 1)
    rows[found[~agree]] = NONE
    return ClipMatch(rows=rows, other_label=found[~agree])


def _rows_by_id(wanted: list[str], held: list[str]) -> Integers:
    row_of = {name: row for row, name in enumerate(held)}
    if all(name in row_of for name in wanted):
        return np.array([row_of[name] for name in wanted])
    ours, theirs = [*map(_as_path, wanted)], [*map(_as_path, held)]
    # An ending that both sides have to lose, as _left and _right, tells two recordings apart.
    forms = chain(
        [(ours, theirs)],
        ((shorter, theirs) for shorter in _without_shared_ending(ours)),
        ((ours, shorter) for shorter in _without_shared_ending(theirs)),
    )
    rows = max((_pair_off(*form) for form in forms), key=lambda found: (found != NONE).sum())
    exact = np.array([row_of.get(name, NONE) for name in wanted])
    return np.where(exact != NONE, exact, np.where(np.isin(rows, exact), NONE, rows))


def _as_path(name: str) -> _Path:
    """Without what only says the kind of file, as `videos/` and `_rgb.avi` do."""
    *folders, last = normalize("NFC", name).replace("\\", "/").split("/")
    stem = _ENDING.sub("", last, count=1)
    kept = (folder for folder in folders if not _KIND_FOLDER.fullmatch(folder))
    return *kept, (stem.lstrip("0") or "0") if stem.isdecimal() else stem


def _without_shared_ending(paths: list[_Path]) -> Iterator[list[_Path]]:
    """One with a digit, such as `_take2`, is part of the name."""
    for ending, stems in trimmings([path[-1] for path in paths]):
        if ending and not re.search(r"\d", ending):
            yield [(*path[:-1], stem) for path, stem in zip(paths, stems, strict=True)]


def _ends_of(paths: list[_Path], others: list[_Path]) -> Iterator[tuple[int, int]]:
    """Each of `paths` with each of `others` that it ends in, unless that one is there twice."""
    counts = Counter(others)
    place = {path: index if counts[path] == 1 else NONE for index, path in enumerate(others)}
    for index, path in enumerate(paths):
        for start in {0, *range(max(0, len(path) - 1 - _MOST_FOLDERS), len(path))}:
            if (other := place.get(path[start:])) is not None:
                yield index, other


def _pair_off(ours: list[_Path], theirs: list[_Path]) -> Integers:
    """Two paths name one clip if either ends in the other, and neither has a second partner."""
    pairs = {*_ends_of(ours, theirs), *(pair[::-1] for pair in _ends_of(theirs, ours))}
    samples, clips = Counter(sample for sample, _ in pairs), Counter(clip for _, clip in pairs)
    rows = np.full(len(ours), NONE)
    for sample, clip in pairs:
        if NONE not in (sample, clip) and samples[sample] == clips[clip] == 1:
            rows[sample] = clip
    return rows
