"""A bundle: one zip with a study's scores, protocol, traces and notes. It holds no clips."""

import hashlib
import io
import zipfile
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import IO, Any, Literal

import numpy as np
from numpy.typing import NDArray

from streamcut.data import limits
from streamcut.data.errors import InputError, about, reading
from streamcut.data.files import digest
from streamcut.data.protocol import MOST_STORED_CLUSTERS, Draws
from streamcut.data.samples import Grouping, Samples
from streamcut.data.store import looks, writes
from streamcut.data.store.judgement import Judgement
from streamcut.data.store.publishing import freeze_protocol, keep_freeze_time, publish_study
from streamcut.data.store.records import Note, Status, Study, TimingFile
from streamcut.data.store.workspace import Workspace
from streamcut.data.systems import Scores
from streamcut.data.validated import Digest, Validated

_MANIFEST, _SEAL = "manifest.json", "manifest.sha256"


class BundleContents(Validated):
    """All but the large arrays."""

    format: Literal[1, 2] = 2
    study: Study
    origin: tuple[Status, int] | None  # the verdict's status, and the earlier looks
    frozen: datetime | None = None  # when the protocol was; format 1 does not say
    judgement: Judgement | None = None  # the result when it was written; format 1 does not say
    ids: list[str]
    labels: list[int]
    groups: dict[str, tuple[list[str], list[int]]]
    provenance: dict[Digest, dict[str, Any]]
    curves: dict[Digest, list[dict[str, float]]]
    timings: list[TimingFile]
    notes: list[Note]
    arrays: dict[str, str] = {}  # the SHA-256 of each other member

    @property
    def samples(self) -> Samples:
        groups = {
            n: Grouping(levels, np.array(codes)) for n, (levels, codes) in self.groups.items()
        }
        return Samples(self.ids, np.array(self.labels), groups)


@dataclass(frozen=True, eq=False)
class Bundle:
    contents: BundleContents
    scores: dict[str, Scores]
    draws: Draws | None

    def renamed(self, name: str) -> "Bundle":
        study = Study.parse(dict(self.contents.study) | {"name": name})
        timings = [f.replace(timing=f.timing.replace(study=name)) for f in self.contents.timings]
        return replace(self, contents=self.contents.replace(study=study, timings=timings))


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _undated(name: str) -> zipfile.ZipInfo:
    """A member's usual date is in local time, which tells where its author is."""
    return zipfile.ZipInfo(name)


def write_bundle(bundle: Bundle, target: Path | IO[bytes]) -> str:
    """Returns the seal, a digest of everything in the bundle."""
    arrays: dict[str, NDArray[Any]] = {f"scores/{n}.npy": s for n, s in bundle.scores.items()}
    arrays |= {} if bundle.draws is None else {"draws.npy": bundle.draws}
    digests = {}
    with zipfile.ZipFile(target, "w") as archive:
        for name, array in arrays.items():
            np.save(buffer := io.BytesIO(), array)
            archive.writestr(_undated(name), content := buffer.getvalue())
            digests[name] = _sha256(content)
        manifest = bundle.contents.replace(arrays=digests).model_dump_json().encode()
        archive.writestr(_undated(_MANIFEST), manifest, zipfile.ZIP_DEFLATED)
        archive.writestr(_undated(_SEAL), _sha256(manifest))
    return _sha256(manifest)


def _require(condition: object, part: str) -> None:
    if not condition:
        raise InputError(f"has been altered or damaged: {part} does not match. Get a fresh copy.")


def read_bundle(path: Path, seal: str | None = None) -> tuple[Bundle, str]:
    """`seal` is the digest that the bundle's author published, where there is one."""
    with about(path), reading("a bundle"), zipfile.ZipFile(path) as archive:
        limits.enforce_unpacked(archive, limits.SCORE_FILE_BYTES)
        manifest = archive.read(_MANIFEST)
        computed_seal = _sha256(manifest)
        intact = computed_seal == archive.read(_SEAL).decode()
        _require(intact and seal in (None, computed_seal), "its seal")
        contents, arrays = BundleContents.model_validate_json(manifest), {}
        for name, expected in contents.arrays.items():
            content = archive.read(name)
            _require(_sha256(content) == expected, name)
            arrays[name] = np.lib.format.read_array(io.BytesIO(content))
        scores = {name: arrays[f"scores/{name}.npy"] for name in contents.study.streams}
        bundle = Bundle(contents, scores, arrays.get("draws.npy"))
        _check_consistent(bundle)
    return bundle, computed_seal


def _parts(study: Study) -> list[NDArray[np.int64]]:
    return np.split(np.arange(study.size), np.cumsum([part.size for part in study.parts])[:-1])


def _check_consistent(bundle: Bundle) -> None:
    """The study's own keys are digests of its content, so they must come out the same."""
    study, samples = bundle.contents.study, bundle.contents.samples
    classes = len(study.class_names)
    in_range = set(samples.labels.tolist()) <= set(range(classes))
    _require(len(samples) == study.size and in_range, "a label")
    for part, rows in zip(study.parts, _parts(study), strict=True):
        _require(samples.take(rows).digest == part.sample_set, "a sample")
    _require({name: g.digest for name, g in samples.groups.items()} == study.groups, "a group")
    for name, scores in bundle.scores.items():
        stream = study.streams[name]
        fits = scores.shape == (study.size, study.width_of(name)) and scores.dtype == np.float32
        fits = fits and (study.has_scores(name) or bool(np.isin(scores, np.arange(classes)).all()))
        by_part = zip(study.parts, np.array_split(scores, len(study.parts)), strict=True)
        runs = (digest(part.sample_set, run, stream.space) for part, run in by_part)
        same = not study.imported or stream.runs == tuple(runs)
        known = bundle.contents.provenance.keys() >= set(stream.runs)
        _require(fits and same and known and np.isfinite(scores).all(), f"the stream {name}")
    _require(study.streams.keys() >= set(study.streams_of(*study.systems)), "a system")
    if protocol := study.protocol:
        _require(study.systems.keys() >= set(protocol.systems), "the protocol")
        protocol.check_against(samples, classes)
        count, draws = len(samples.clusters(protocol.cluster).levels), bundle.draws
        if count <= MOST_STORED_CLUSTERS:
            fits = draws is not None and draws.shape == (protocol.replicates, count)
            _require(fits and np.isin(np.asarray(draws), np.arange(count)).all(), "a draw")


def take_in_bundle(workspace: Workspace, bundle: Bundle) -> None:
    contents = bundle.contents
    study, samples = contents.study, contents.samples
    with workspace.write() as connection:
        looks.recognise(connection, study, samples, workspace.clips, bundle.scores)
        keep_freeze_time(connection, study, contents.frozen)
        freeze_protocol(connection, study, bundle.draws, contents.origin)
        for index, rows in enumerate(_parts(study)):
            writes.add_samples(connection, samples.take(rows))
            for name, stream in study.streams.items():
                run, scores = stream.runs[index], bundle.scores[name][rows[0] : rows[-1] + 1]
                writes.add_run(
                    connection,
                    run,
                    scores,
                    sample_set=study.parts[index].sample_set,
                    test_set=study.test_set,
                    checkpoint=None if study.imported else stream.checkpoints[index],
                    provenance=contents.provenance[run],
                )
        for grouping in samples.groups.values():
            writes.add_grouping(connection, grouping)
        for checkpoint, curves in contents.curves.items():
            writes.add_curves(connection, checkpoint, curves)
        for note in contents.notes:
            writes.add_note(connection, study.name, note)
        publish_study(connection, study, source="", scores=bundle.scores)
        for file in contents.timings:
            writes.add_timing(connection, file.timing, file.trace)
