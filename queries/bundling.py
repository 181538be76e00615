"""Gathers what a bundle or a timing file holds."""

from data.store.bundle import Bundle, Contents
from data.store.records import Timing, TimingFile, Trace
from data.store.workspace import Workspace
from queries import catalogue
from queries.catalogue import Entry
from queries.evidence import Evidence
from queries.judgements import judgement_today


def timing_file(workspace: Workspace, key: str, timing: Timing) -> TimingFile:
    trace = Trace.parse(catalogue.load_trace(workspace, key).to_dict("list"))
    return TimingFile(timing=timing, trace=trace)


def gather_bundle(entry: Entry, evidence: Evidence) -> Bundle:
    workspace, study, samples = evidence.workspace, entry.study, evidence.samples
    curves = {
        str(weights): own.pivot(index="epoch", columns="metric", values="value").to_dict("records")
        for weights, own in catalogue.load_curves(workspace, study).groupby("weights")
    }
    timings = catalogue.load_timings(workspace, study.name)
    contents = Contents(
        study=study,
        origin=entry.freeze and (entry.freeze.status, entry.freeze.earlier_looks),
        frozen=entry.freeze and entry.freeze.frozen,
        judgement=judgement_today(evidence),
        ids=samples.ids,
        labels=samples.labels.tolist(),
        groups={name: (g.levels, g.codes.tolist()) for name, g in samples.groups.items()},
        provenance=catalogue.load_provenance(workspace, study),
        curves=curves,
        timings=[timing_file(workspace, key, timing) for key, timing in timings.items()],
        notes=catalogue.load_notes(workspace, study.name),
    )
    draws = None
    if study.protocol:
        clusters, _ = evidence.clusters(study.protocol.cluster)
        draws = catalogue.load_draws(workspace, study, len(clusters.levels))
    return Bundle(contents, evidence.scores(list(study.streams)), draws)
