"""Stand-ins for the paths, users and hosts that a study's names and ids may hold."""

import getpass
import re
import socket
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from streamcut.data.imports.naming import as_name, stream_name
from streamcut.data.samples import level_key

_HOME = re.compile(r"(?i)[/\\](?:home|users)[/\\]+([^/\\\"'\n]+)")
_SEPARATOR = re.compile(r"[/\\]+")
# A slash alone makes no path: "sit/stand" is a class, and 2020/01/31 a day.
_PATH = re.compile(r"(?:~\w*|\.{0,2}|[\w.@-]+:/?)[/\\].|.*[^\W\d].*[/\\].*[/\\]")
_ADDRESS = r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[^\W\d_]{2,}"
_NOBODY = {"root", "user", "admin", "runner", "ubuntu", "localhost", "test", "data", "shared"}
_QUOTED = re.compile(r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")


def private_words(hosts: Iterable[str], texts: Iterable[str]) -> list[str]:
    """This user and host, the other `hosts`, and the owners of home folders in `texts`."""
    machines = [socket.gethostname(), *hosts]
    words = [*machines, *(host.partition(".")[0] for host in machines)]
    with suppress(KeyError, OSError):  # a container's user may have no name
        words.append(getpass.getuser())
    words += _HOME.findall("\n".join(texts))
    folded = dict.fromkeys(word.casefold() for word in words)
    return [w for w in folded if len(w) > 1 and not w.isdecimal() and w not in _NOBODY]


def is_path(name: str) -> bool:
    return bool(_PATH.match(name))


def paths_among(levels: Sequence[str]) -> list[str]:
    """All of a group's levels, if they start in one folder, as `lab/day1` and `lab/day2` do."""
    folders = {parts[0] if parts[1:] else "" for parts in map(_SEPARATOR.split, levels)}
    if len(folders) == 1 and re.search(r"[^\W\d]", folders.pop()):
        return list(levels)
    return [level for level in levels if is_path(level)]


def folders_in(streams: Collection[str], paths: Iterable[str]) -> Iterator[str]:
    """`mnt_lab` of `mnt_lab_old`, the default name for /mnt/lab/old/score.pkl beside another."""
    for path in set(paths):
        *folders, file = _SEPARATOR.split(path)
        parts = [*map(as_name, folders), stream_name(file)]
        for stream in streams:
            rest = stream
            for part in parts:
                if rest == part:
                    leading = stream[: -len(rest)].removesuffix("_")
                    yield from [leading] if leading and leading not in streams else []
                    break
                rest = rest.removeprefix(f"{part}_")


def _last_part(path: str) -> str:
    return _SEPARATOR.split(path.rstrip("/\\"))[-1]


class Aliases:
    def __init__(self, words: Sequence[str]) -> None:
        longest_first = "|".join(map(re.escape, sorted(words, key=len, reverse=True))) or "(?!)"
        word = rf"(?<![^\W\d_])(?:{longest_first})(?![^\W\d_])"
        self._private = re.compile(f"{_ADDRESS}|{word}", re.IGNORECASE)
        self._numbers: dict[str, int] = {}
        self._paths: dict[str, str] = {}

    def _alias(self, match: re.Match[str]) -> str:
        """Levels that differ in case are one, but streams are two."""
        word = "anon" if match[0].islower() else "ANON" if match[0].isupper() else "Anon"
        return f"{word}{self._numbers.setdefault(match[0].casefold(), len(self._numbers) + 1)}"

    def text(self, text: str) -> str:
        return self._private.sub(self._alias, text)

    def notice(self, notice: str) -> str:
        """Notices quote the users' files and ids, and nothing else."""
        return self.text(_QUOTED.sub("…", notice))

    def ids(self, ids: Sequence[str]) -> dict[str, str]:
        """For those that change. Any folder goes, and distinct ids stay distinct."""
        return self._renamed(ids, {i: _last_part(i) for i in ids if "/" in i or "\\" in i})

    def names(self, names: Sequence[str], path_levels: Sequence[str] = ()) -> dict[str, str]:
        """A level's last folder goes too, since /scratch/NAME is as likely as /data/day1."""
        for level in path_levels:
            self._paths.setdefault(level_key(level), f"path{len(self._paths) + 1}")
        shortened = {name: _last_part(name) for name in names if is_path(name)}
        numbered = {name: new for name in names if (new := self._paths.get(level_key(name)))}
        return self._renamed(names, shortened) | numbered

    def _renamed(self, texts: Sequence[str], shortened: Mapping[str, str]) -> dict[str, str]:
        distinct = list(dict.fromkeys(texts))
        shown = [shortened.get(text, text) for text in distinct]
        if self._private.search("\n".join(shown)):
            shown = [*map(self.text, shown)]
        counts = Counter(shown)
        return {
            old: new if new and counts[new] == 1 else f"{number}_{new}"
            for number, (old, new) in enumerate(zip(distinct, shown, strict=True), start=1)
            if old != new
        }
