"""From saved scores to a study in memory, and from there into a workspace."""

from dataclasses import dataclass, replace
from itertools import count, filterfalse
from pathlib import Path

import tomli_w

from streamcut.data.clusters import with_cluster
from streamcut.data.files import write_whole
from streamcut.data.imports.compose import CompareOptions
from streamcut.data.imports.intake import describe_import, origins_of, take_in
from streamcut.data.imports.join import Joined
from streamcut.data.store.records import Study
from streamcut.data.store.workspace import Workspace
from streamcut.data.study_file import StudyFile
from streamcut.library.result import Result
from streamcut.library.voice import SILENT, Voice
from streamcut.queries.evidence import Comparison, Evidence
from streamcut.queries.sources import ScoreSource
from streamcut.queries.stored_source import stored_evidence


@dataclass(frozen=True, eq=False, kw_only=True)
class UnsavedImport:
    file: StudyFile
    folder: Path
    joined: Joined
    study: Study
    text: str = ""  # of a study file that the user wrote
    composed: CompareOptions | None = None  # of a comparison of files, whose study file we write

    @classmethod
    def of(cls, file: StudyFile, folder: Path, joined: Joined) -> "UnsavedImport":
        protocol = file.protocol and with_cluster(file.protocol, joined.samples)
        study = describe_import(file, protocol, joined)
        return cls(file=file, folder=folder, joined=joined, study=study)

    def named(self, name: str) -> "UnsavedImport":
        study = Study.parse(dict(self.study) | {"name": name})
        return replace(
            self, study=study, composed=self.composed and self.composed.replace(name=name)
        )

    def result(self) -> Result:
        source = ScoreSource(self.joined.scores, origins_of(self.study, self.file))
        evidence = Evidence(self.study, self.joined.samples, source)
        return Result(comparison=Comparison.frozen(evidence), unsaved=self)


def study_file_in(workspace: Workspace, name: str) -> Path:
    return workspace.studies / name / "study.toml"


def store(unsaved: UnsavedImport, workspace: Workspace, voice: Voice = SILENT) -> Result:
    study, joined, text = _with_checkpoints(unsaved, workspace), unsaved.joined, unsaved.text
    if (options := unsaved.composed) and study.protocol:
        options = options.replace(cluster=study.protocol.cluster or options.cluster)
        text = tomli_w.dumps(options.study_table())
    take_in(workspace, study, unsaved.file, joined, text)
    if options:
        _write_beside_earlier(study_file_in(workspace, study.name), text, voice)
    evidence = stored_evidence(workspace, study, joined.samples, joined.scores)
    return Result.just_stored(workspace, evidence)


def _write_beside_earlier(path: Path, text: str, voice: Voice) -> None:
    """The manual invites edits to this file, so a different one is never overwritten."""
    if path.exists() and path.read_bytes() != text.encode():
        names = (path.with_suffix(f".{number}.toml") for number in count(1))
        earlier = path.rename(next(filterfalse(Path.exists, names)))
        voice.tell(f"The earlier study file is now {earlier}.")
    write_whole(path, text)


def _with_checkpoints(unsaved: UnsavedImport, workspace: Workspace) -> Study:
    study, fitted = unsaved.study, {}
    for name, saved in unsaved.file.scores.items():
        if saved.checkpoint:
            from streamcut.pipeline.models.adoption import OpenCheckpoint

            opened = OpenCheckpoint(saved.checkpoint, unsaved.folder, name)
            fitted[name] = opened, opened.beside_scores(study.class_names)
    streams = dict(study.streams)
    for name, (opened, model) in fitted.items():
        key = opened.keep(model, workspace)
        streams[name] = streams[name].replace(card=model.card, checkpoints=(key,))
    return study.replace(streams=streams)
