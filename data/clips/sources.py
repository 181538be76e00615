"""Finds clip files in folders and zips, and parses them in parallel. Nothing is ever unpacked."""

import zipfile
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath

from streamcut.data import limits
from streamcut.data.clips.clip import Clip, Skipped
from streamcut.data.clips.expected import CONVERT
from streamcut.data.errors import InputError, about, reading
from streamcut.data.phrases import listed
from streamcut.data.processes import cores, process_pool
from streamcut.data.samples import natural_key

Parser = Callable[[str, bytes], Clip]  # from a file's stem and content
_CHUNK = 64
_PARALLEL_FROM_BYTES = 200 * 2**20  # below this, starting processes costs more than it saves


@dataclass(frozen=True, slots=True)
class Member:
    path: Path
    inside: str | None  # its name within the zip at `path`
    size: int

    @property
    def name(self) -> PurePosixPath:
        return PurePosixPath(PurePosixPath(self.inside or self.path.name).name)

    @property
    def place(self) -> PurePosixPath:
        """Its whole path, with a zip as one more folder."""
        if self.inside is None:
            return PurePosixPath(self.path.as_posix())
        return PurePosixPath(self.path.with_suffix("").as_posix(), self.inside)

    def read(self) -> bytes:
        limits.enforce("bytes", self.size, limits.CLIP_BYTES)
        if self.inside is None:
            return self.path.read_bytes()
        return _archive(self.path, self.path.stat().st_ctime_ns).read(self.inside)


@lru_cache(maxsize=4)
def _archive(path: Path, _changed: int) -> zipfile.ZipFile:
    return zipfile.ZipFile(path)


def files_under(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder. Check the path.")
        yield from sorted(p for p in path.rglob("*") if not p.is_dir()) if path.is_dir() else [path]


def find_members(paths: Sequence[Path], suffixes: tuple[str, ...]) -> list[Member]:
    """Files with one of the suffixes, in natural order. A folder of zips stands for the zips."""
    files = list(files_under(paths))
    members = [Member(f, None, f.stat().st_size) for f in files if f.suffix.lower() in suffixes]
    unpacked_already = bool(members)
    for file in files:
        if file.suffix.lower() == ".zip" and (file in paths or not unpacked_already):
            with about(file), reading("a zip"):
                archive = _archive(file, file.stat().st_ctime_ns)
                limits.enforce_unpacked(archive, limits.ARCHIVE_BYTES)
            members += [Member(file, info.filename, info.file_size) for info in archive.infolist()]
    members = [
        member
        for member in members
        if member.name.suffix.lower() in suffixes and not member.name.name.startswith(".")
    ]
    if not members:
        raise InputError(
            f"{', '.join(map(str, paths))}: holds no {listed(suffixes, 'or')} file. "
            f"Check the path and the format. {CONVERT}"
        )
    limits.enforce("clips", len(members), limits.SAMPLES)
    return sorted(members, key=lambda member: natural_key(member.name.stem))


def _parse_chunk(parse: Parser, members: Sequence[Member]) -> list[Clip | Skipped]:
    results: list[Clip | Skipped] = []
    for member in members:
        try:
            with reading("a clip"):
                results.append(parse(member.name.stem, member.read()))
        except InputError as error:
            results.append(Skipped(file=member.name.name, reason=str(error)))
    return results


def parse_members(members: Sequence[Member], parse: Parser) -> Iterator[Clip | Skipped]:
    """In order, with only a few chunks in memory at a time."""
    chunks = (members[start : start + _CHUNK] for start in range(0, len(members), _CHUNK))
    workers = min(cores(), 16)
    if workers == 1 or sum(member.size for member in members) < _PARALLEL_FROM_BYTES:
        for chunk in chunks:
            yield from _parse_chunk(parse, chunk)
        return
    with process_pool(workers) as pool:
        pending: deque[Future[list[Clip | Skipped]]] = deque()
        for chunk in chunks:
            pending.append(pool.submit(_parse_chunk, parse, chunk))
            if len(pending) > 2 * workers:
                yield from pending.popleft().result()
        for future in pending:
            yield from future.result()
