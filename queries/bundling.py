"""Gathers what a bundle or a timing file holds."""

from collections.abc import Iterator
from itertools import product

from streamcut.data.store.bundle import Bundle, BundleContents
from streamcut.data.store.records import Study, Timing, TimingFile, Trace
from streamcut.data.store.workspace import Workspace
from streamcut.queries import catalogue
from streamcut.queries.catalogue import StudyVersion
from streamcut.queries.evidence import Evidence
from streamcut.queries.judgements import judgement_today


def timing_file(workspace: Workspace, key: str, timing: Timing) -> TimingFile:
    trace = Trace.parse(catalogue.load_trace(workspace, key).to_dict("list"))
    return TimingFile(timing=timing, trace=trace)


def _timing_files(workspace: Workspace, study: Study) -> Iterator[TimingFile]:
    """All that bear on the study, under its names, even if another study took them."""
    by_work = catalogue.load_timings(workspace, study)
    for reference, candidate in product(study.systems, repeat=2):
        work = study.timed_work(study.systems[reference], study.systems[candidate])
        for key, timing in by_work.pop(work, {}).items():
            if not study.is_timed_by(timing):
                pair = study.timed_pair(reference, candidate)
                timing = timing.replace(reference=reference, candidate=candidate, pair=pair)
            yield timing_file(workspace, key, timing.replace(study=study.name))


def gather_bundle(entry: StudyVersion, evidence: Evidence) -> Bundle:
    workspace, study, samples = evidence.workspace, entry.study, evidence.samples
    curves = {
        str(weights): own.pivot(index="epoch", columns="metric", values="value").to_dict("records")
        for weights, own in catalogue.load_curves(workspace, study).groupby("weights")
    }
    contents = BundleContents(
        study=study,
        origin=entry.freeze and (entry.freeze.status, entry.freeze.earlier_looks),
        frozen=entry.freeze and entry.freeze.frozen,
        judgement=judgement_today(evidence),
        ids=samples.ids,
        labels=samples.labels.tolist(),
        groups={name: (g.levels, g.codes.tolist()) for name, g in samples.groups.items()},
        provenance=catalogue.load_provenance(workspace, study),
        curves=curves,
        timings=list(_timing_files(workspace, study)),
        notes=catalogue.load_notes(workspace, study.name),
    )
    draws = None
    if study.protocol:
        clusters, _ = evidence.clusters(study.protocol.cluster)
        draws = catalogue.load_draws(workspace, study, len(clusters.levels))
    return Bundle(contents, evidence.scores(list(study.streams)), draws)
