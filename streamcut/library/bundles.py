"""Gathers a study into a bundle or a timing into a file, and takes a bundle in."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

from streamcut.data.store.bundle import Bundle, BundleContents, read_bundle, take_in_bundle
from streamcut.data.store.judgement import Judgement
from streamcut.data.store.records import Study, Timing, TimingFile, Trace
from streamcut.data.store.workspace import Workspace
from streamcut.library.judgements import differing_judgement, judgement_today
from streamcut.library.result import Result
from streamcut.library.voice import Voice
from streamcut.queries import catalogue
from streamcut.queries.stored_source import stored_evidence


def timing_file(workspace: Workspace, key: str, timing: Timing) -> TimingFile:
    trace = Trace.parse(catalogue.load_trace(workspace, key).to_dict("list"))
    return TimingFile(timing=timing, trace=trace)


def _timing_files(workspace: Workspace, study: Study) -> Iterator[TimingFile]:
    """All that bear on the study, under its names, even if another study took them."""
    stored = catalogue.load_timings(workspace, study)
    for reference, candidate in product(study.systems, repeat=2):
        work = study.timed_work(
            study.systems[reference], study.systems[candidate], stored.first_networks
        )
        for key, timing in stored.by_work.pop(work, {}).items():
            if not study.is_timed_by(timing):
                pair = study.timed_pair(reference, candidate)
                timing = timing.replace(reference=reference, candidate=candidate, pair=pair)
            yield timing_file(workspace, key, timing.replace(study=study.name))


def _curves(workspace: Workspace, study: Study) -> dict[str, Any]:
    return {
        str(checkpoint): rows.pivot(index="epoch", columns="metric", values="value").to_dict(
            "records"
        )
        for checkpoint, rows in catalogue.load_curves(workspace, study).groupby("weights")
    }


def gather(result: Result) -> Bundle:
    """A result that is not saved has no curves, timings or notes."""
    workspace, evidence, frozen = result.workspace, result.evidence, result.frozen_protocol
    study, samples = evidence.study, evidence.samples
    contents = BundleContents(
        study=study,
        origin=frozen and (frozen.status, frozen.earlier_looks),
        frozen=frozen and frozen.frozen,
        judgement=judgement_today(result),
        ids=samples.ids,
        labels=samples.labels.tolist(),
        groups={name: (g.levels, g.codes.tolist()) for name, g in samples.groups.items()},
        provenance=evidence.source.provenance(),
        curves=_curves(workspace, study) if workspace else {},
        timings=list(_timing_files(workspace, study)) if workspace else [],
        notes=evidence.source.notes(),
    )
    draws = evidence.clusters(study.protocol.cluster)[1] if study.protocol else None
    return Bundle(contents, evidence.held(list(study.streams)), draws)


def take_in(bundle: Bundle, workspace: Workspace) -> Result:
    take_in_bundle(workspace, bundle)
    study, samples = bundle.contents.study, bundle.contents.samples
    return Result.just_stored(workspace, stored_evidence(workspace, study, samples, bundle.scores))


def open_bundle(
    path: Path, workspace: Workspace, *, seal: str | None, name: str | None, voice: Voice
) -> tuple[Result, Judgement | None]:
    """Today's result, and the one that the bundle was written with if that is another."""
    bundle, its_seal = read_bundle(path, seal)
    bundle = bundle.renamed(name) if name else bundle
    study = bundle.contents.study
    namesakes = catalogue.list_studies(workspace).get(study.name)
    result = take_in(bundle, workspace)
    voice.tell(f"The bundle is intact. Its seal is {its_seal}")
    if namesakes and namesakes[0].key != study.key:
        voice.tell(
            f"It is a new version of this workspace's {study.name}. --name keeps them apart."
        )
    return result, differing_judgement(bundle.contents, result)
