"""Stand-ins for the paths, users and hosts that a study's names and ids may hold."""

import getpass
import re
import socket
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress

from streamcut.data.imports.naming import as_name, stream_name

_HOME = re.compile(r"(?i)[/\\](?:home|users)[/\\]+([^/\\\"'\n]+)")
_SEPARATOR = re.compile(r"[/\\]+")
# A slash alone makes no path: "sit/stand" is a class, and 2020/01/31 a day.
_PATH = re.compile(r"(?:[~.]{0,2}|[A-Za-z]:|\w+:/)[/\\].|.*[^\W\d].*[/\\].*[/\\]")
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


class Aliases:
    def __init__(self, words: Sequence[str]) -> None:
        longest_first = "|".join(map(re.escape, sorted(words, key=len, reverse=True))) or "(?!)"
        self._private = re.compile(rf"(?<![^\W\d_])(?:{longest_first})(?![^\W\d_])", re.IGNORECASE)
        self._numbers: dict[str, int] = {}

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
        return self._renamed(ids, [name for name in ids if "/" in name or "\\" in name])

    def names(self, names: Sequence[str]) -> dict[str, str]:
        return self._renamed(names, [name for name in names if is_path(name)])

    def _renamed(self, texts: Sequence[str], paths: Sequence[str]) -> dict[str, str]:
        distinct = list(dict.fromkeys(texts))
        parts = {path: _SEPARATOR.split(path.rstrip("/\\")) for path in paths}
        shown = [parts[text][-1] if text in parts else text for text in distinct]
        if self._private.search("\n".join(shown)):
            shown = [*map(self.text, shown)]
        counts = Counter(shown)
        return {
            old: new if new and counts[new] == 1 else f"{number}_{new}"
            for number, (old, new) in enumerate(zip(distinct, shown, strict=True), start=1)
            if old != new
        }
