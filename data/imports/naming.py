"""Names for the streams, systems and studies that a user has not named."""

import glob
import os
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from streamcut.data.errors import InputError

_LONGEST_LABEL = 50


def as_name(text: str) -> str:
    """The nearest valid name for a stream or a study."""
    return re.sub(r"[^\w.+-]+", "_", text).lstrip(".+-")[:100] or "_"


def stream_name(file: str) -> str:
    """Of `joint.csv.gz` as of `joint.csv`."""
    return as_name(Path(re.sub(r"(?i)\.gz$", "", file)).stem)


def stream_names(files: Sequence[str]) -> list[str]:
    """The files' own names if those differ, or else the parts of their paths that do.

    >>> stream_names(["runs/joint/eval/score.pkl", "runs/bone/eval/score.pkl"])
    ['joint', 'bone']
    """
    stems = [stream_name(file) for file in files]
    if len(set(stems)) == len(stems):
        return stems
    # Not resolved: a link's own place is what the user sees.
    folders = [Path(os.path.abspath(file)).parent.parts for file in files]  # noqa: PTH100
    shared = set.intersection(*map(set, folders))
    by_folder = [[part for part in parts if part not in shared] for parts in folders]
    if not all(by_folder) or len({*map(tuple, by_folder)}) < len(files):
        keeps_stem = len(set(stems)) > 1
        by_folder = [
            [*parts, stem] if keeps_stem or not parts else parts
            for parts, stem in zip(by_folder, stems, strict=True)
        ]
    return [as_name("_".join(parts)) for parts in by_folder]


def _known_in(file: str, known: Collection[str]) -> str:
    """The stream that a file is named after, or else the nearest folder above it is."""
    places = [stream_name(file), *map(as_name, Path(file).parent.parts[::-1])]
    return next((name for name in places if name in known), "")


def named_files(entries: Sequence[str], known: Collection[str] = ()) -> dict[str, Path]:
    """Each entry is a file, NAME=FILE, or a pattern that no shell has expanded.

    `known` are the streams that the files should be of, where those have names already.
    """
    listed: list[tuple[str, str]] = []
    for entry in entries:
        name, _, file = entry.partition("=")
        if Path(entry).exists():
            listed.append(("", entry))
        elif "*" in entry and (matches := sorted(glob.glob(entry))):  # noqa: PTH207
            listed += [("", match) for match in matches]
        else:
            listed.append((name, file) if file else ("", entry))
    unnamed = [file for name, file in listed if not name]
    names, recognised = stream_names(unnamed), [_known_in(file, known) for file in unnamed]
    if not set(names) <= set(known) and all(recognised):
        names = recognised
    made_up = iter(names)
    named: dict[str, Path] = {}
    for name, file in listed:
        if (name := name or next(made_up)) in named:
            raise InputError(f"two streams would be named {name!r}. Name them, as in NAME={file}.")
        named[name] = Path(file).resolve()
    return named


def cut_name(streams: Sequence[str], kept: Sequence[str], *, by_kept: bool, joiner: str) -> str:
    """After the streams that the user named, unless that is long."""
    named = ["only", *kept] if by_kept else ["without", *(s for s in streams if s not in kept)]
    label = joiner.join(named)
    is_short = len(named) == 2 or len(label) <= _LONGEST_LABEL
    return (
        label[:100]
        if is_short
        else joiner.join(map(str, [len(kept), "of", len(streams), "streams"]))
    )


def folder_name(files: Mapping[str, str]) -> str:
    """The first file's folder, or the one above it where each stream has a folder of its own."""
    first = Path(next(iter(files.values())))
    if len({Path(file).name for file in files.values()}) < len(files) and all(files.values()):
        first = Path(os.path.commonpath(list(files.values())), first.name)
    return first.parent.name or "scores"
