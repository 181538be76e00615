"""Names for the streams, systems and studies that a user has not named."""

import glob
import os
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from streamcut.data.errors import InputError
from streamcut.data.samples import natural_key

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


def short_paths(files: Sequence[str]) -> list[str]:
    """Each file's name, with its folder if that is what tells them apart.

    >>> short_paths(["runs/1/score.pkl", "runs/2/score.pkl"])
    ['1/score.pkl', '2/score.pkl']
    """
    paths = [Path(file) for file in files]
    if len({path.name for path in paths}) == len(set(paths)):
        return [path.name for path in paths]
    shared = len(os.path.commonprefix([path.parent.parts for path in paths]))  # noqa: RUF071
    return ["/".join(path.parts[shared:][-3:]) for path in paths]


def _matches(pattern: str) -> list[str]:
    is_pattern = "*" in pattern and not Path(pattern).exists()
    return glob.glob(pattern) if is_pattern else []  # noqa: PTH207


def named_files(entries: Sequence[str], known: Collection[str] = ()) -> dict[str, Path]:
    """As `named_runs`, where a stream can have only one file."""
    runs = named_runs(entries, known)
    for name, files in runs.items():
        if len(files) > 1:
            raise InputError(f"{name} has {len(files)} files, but takes one here. Choose a seed.")
    return {name: Path(files[0]) for name, files in runs.items()}


def named_runs(entries: Sequence[str], known: Collection[str] = ()) -> dict[str, list[str]]:
    """Each entry is a file, NAME=FILE, or a pattern that no shell has expanded.

    The files that are given one NAME, one by one or as a pattern, are that stream's seeds.
    `known` are the streams that the files should be of, where those have names already.
    """
    listed: list[tuple[str, str]] = []
    for entry in entries:
        name, _, file = entry.partition("=")
        if Path(entry).exists():
            listed.append(("", entry))
        elif matches := sorted(_matches(entry)):
            listed += [("", match) for match in matches]
        elif matches := sorted(_matches(file), key=natural_key):
            listed += [(name, match) for match in matches]
        else:
            listed.append((name, file) if file else ("", entry))
    unnamed = [file for name, file in listed if not name]
    names, recognised = stream_names(unnamed), [_known_in(file, known) for file in unnamed]
    if not set(names) <= set(known) and all(recognised):
        names = recognised
    made_up = iter(names)
    named: dict[str, list[str]] = {}
    for stated, file in listed:
        if (name := stated or next(made_up)) in named and name in names:
            raise InputError(f"two streams would be named {name!r}. Name them, as in NAME={file}.")
        named.setdefault(name, []).append(str(Path(file).resolve()))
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


def folder_name(by_stream: Mapping[str, str | Sequence[str]]) -> str:
    """The first file's folder, or the one above it where each run has a folder of its own."""
    files = [f for runs in by_stream.values() for f in ([runs] if isinstance(runs, str) else runs)]
    first = Path(files[0])
    if len({Path(file).name for file in files}) < len(files) and all(files):
        first = Path(os.path.commonpath([Path(file).parent for file in files]), first.name)
    return first.parent.name or "scores"
