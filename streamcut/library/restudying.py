"""A new study over the scores of a stored one: other systems, or another protocol."""

from dataclasses import dataclass, replace
from pathlib import Path

from streamcut.data.clusters import with_cluster
from streamcut.data.store.bundle import Bundle
from streamcut.data.store.publishing import freeze, publish
from streamcut.data.store.records import Status, Study
from streamcut.data.store.workspace import Workspace
from streamcut.data.study_file import StudyFile
from streamcut.data.tied_ranks import require_ranked
from streamcut.library import bundles
from streamcut.library.result import Result
from streamcut.library.searching import SearchPlace, earlier_plan, with_answer
from streamcut.library.stored import load
from streamcut.library.voice import SILENT, Voice
from streamcut.queries.evidence import Comparison, Evidence
from streamcut.queries.sources import ScoreSource
from streamcut.queries.stored_source import stored_evidence


@dataclass(frozen=True, eq=False, kw_only=True)
class UnsavedRestudy:
    base: Result
    study: Study
    text: str

    @classmethod
    def of(cls, file: StudyFile, text: str, folder: Path, place: SearchPlace) -> "UnsavedRestudy":
        assert file.stored is not None
        root = folder / file.stored.workspace if file.stored.workspace else place.workspace.root
        base = load(file.stored.study, root, version=file.stored.version)
        earlier, samples = base.study, base.evidence.samples
        if protocol := file.protocol:
            protocol = with_cluster(protocol, samples, base.evidence.protocol.cluster)
            protocol.check_against(samples, len(earlier.class_names))
        kept = "simulated", "imported", "class_names", "test_set", "parts", "groups", "notices"
        made = {name: getattr(earlier, name) for name in (*kept, "clips")}
        study = file.describe(protocol, earlier.streams, earlier.costs, **made)
        if protocol and protocol.search:
            # Validation scores are not stored, but the plan that was fitted on them is.
            fitted = study.replace(validation=earlier.validation)
            study = fitted if earlier_plan(fitted, [earlier]) else study
        scores = base.evidence.held(study.judged_streams if protocol else [])
        require_ranked(study, samples, scores)
        source = ScoreSource(scores)
        assert base.workspace is not None
        study = with_answer(study, samples, source, place=replace(place, workspace=base.workspace))
        return cls(base=base, study=study, text=text)

    @property
    def origin(self) -> tuple[Status, int]:
        """Its status and earlier looks, as far as the stored study's workspace tells."""
        if (frozen := self.base.frozen_protocol) is None:
            return "post_hoc", 1
        is_same = frozen.digest == self.study.protocol_key
        return (frozen.status if is_same else "post_hoc"), frozen.earlier_looks + (not is_same)

    @property
    def status(self) -> Status:
        return self.origin[0]

    def named(self, name: str) -> "UnsavedRestudy":
        return replace(self, study=self.study.replace(name=name))

    def result(self) -> Result:
        stored = self.base.evidence
        source = ScoreSource(stored.held(list(self.study.streams)), stored.source.provenance())
        evidence = Evidence(self.study, stored.samples, source)
        return Result(comparison=Comparison.frozen(evidence), unsaved=self)

    def store(self, workspace: Workspace, voice: Voice = SILENT) -> Result:
        study, samples, home = self.study, self.base.evidence.samples, self.base.workspace
        if home is None or home.root.resolve() != workspace.root.resolve():
            return bundles.take_in(self._as_bundle(), workspace)
        scores = self.base.evidence.held(list(study.streams))
        freeze(workspace, study, samples)
        publish(workspace, study, samples, self.text, scores)
        return Result.just_stored(workspace, stored_evidence(workspace, study, samples, scores))

    def _as_bundle(self) -> Bundle:
        """Another workspace takes the scores in, with the looks that they have had."""
        study, samples, bundle = self.study, self.base.evidence.samples, bundles.gather(self.base)
        contents = bundle.contents.replace(
            study=study, origin=self.origin, frozen=None, judgement=None, timings=[], notes=[]
        )
        return Bundle(contents, bundle.scores, study.draw(samples))
