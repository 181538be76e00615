"""From saved scores to a study in memory, and from there into a workspace."""

from contextlib import nullcontext
from dataclasses import dataclass, replace
from itertools import count, filterfalse
from pathlib import Path

import tomli_w

from streamcut.data.clusters import with_cluster
from streamcut.data.errors import about
from streamcut.data.files import write_whole
from streamcut.data.imports.compose import CompareOptions
from streamcut.data.imports.in_memory import InMemory
from streamcut.data.imports.intake import describe_import, origins_of, take_in
from streamcut.data.imports.join import Joined
from streamcut.data.imports.seeds import load_seeds
from streamcut.data.imports.validation import load_validation
from streamcut.data.store.records import Status, Study
from streamcut.data.store.workspace import Workspace
from streamcut.data.study_file import StudyFile
from streamcut.library.result import Result
from streamcut.library.searching import SearchPlace, with_answer
from streamcut.library.voice import SILENT, Voice
from streamcut.queries.evidence import Comparison, Evidence
from streamcut.queries.search.planning import Validation
from streamcut.queries.sources import ScoreSource
from streamcut.queries.stored_source import stored_evidence
from streamcut.views.words import about_reading


@dataclass(frozen=True, eq=False, kw_only=True)
class UnsavedImport:
    file: StudyFile
    folder: Path
    joined: Joined
    study: Study
    spare: Joined | None = None  # the validation scores
    text: str = ""  # of a study file that the user wrote
    composed: CompareOptions | None = None  # of a comparison of files, whose study file we write
    status: Status = "imported"  # only a workspace can know better

    @classmethod
    def read(
        cls,
        file: StudyFile,
        folder: Path,
        voice: Voice,
        in_memory: InMemory | None = None,
        named: Path | None = None,
    ) -> "UnsavedImport":
        """`named` is the study file, for messages on what it asks."""
        joined = load_seeds(file, folder, in_memory)
        voice.tell("\n".join(about_reading.saved_scores(joined)))
        if spare := load_validation(file, folder, joined, in_memory and in_memory.validation):
            voice.tell("\n".join(about_reading.saved_scores(spare, "validation sample")))
        with about(named) if named else nullcontext():
            protocol = file.protocol and with_cluster(file.protocol, joined.samples)
            study = describe_import(file, protocol, joined, spare)
        return cls(file=file, folder=folder, joined=joined, study=study, spare=spare)

    def _searched(self, study: Study, place: SearchPlace | None) -> Study:
        samples, source = self.joined.samples, ScoreSource(self.joined.scores)
        validation = (
            Validation(spare.scores, spare.samples.labels) if (spare := self.spare) else None
        )
        return with_answer(study, samples, source, validation=validation, place=place)

    def named(self, name: str) -> "UnsavedImport":
        study = Study.parse(dict(self.study) | {"name": name})
        return replace(
            self, study=study, composed=self.composed and self.composed.replace(name=name)
        )

    def result(self) -> Result:
        study = self._searched(self.study, None)
        source = ScoreSource(self.joined.scores, origins_of(study, self.joined))
        evidence = Evidence(study, self.joined.samples, source)
        return Result(comparison=Comparison.frozen(evidence), unsaved=replace(self, study=study))

    def store(self, workspace: Workspace, voice: Voice = SILENT, device: str = "auto") -> Result:
        place = SearchPlace(workspace=workspace, device=device, voice=voice)
        joined, text = self.joined, self.text
        study = _with_checkpoints(self, workspace)
        if self.file.dataset:
            from streamcut.library.attaching import with_attached_clips

            study = with_attached_clips(study, self.file, self.folder, joined, workspace, voice)
        study = self._searched(study, place)
        if (options := self.composed) and study.protocol:
            options = options.replace(cluster=study.protocol.cluster or options.cluster)
            text = tomli_w.dumps(options.study_table())
        take_in(workspace, study, joined, text)
        if options:
            _write_beside_earlier(study_file_in(workspace, study.name), text, voice)
        evidence = stored_evidence(workspace, study, joined.samples, joined.scores)
        return Result.just_stored(workspace, evidence)


def study_file_in(workspace: Workspace, name: str) -> Path:
    return workspace.studies / name / "study.toml"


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
