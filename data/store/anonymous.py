"""A study's records without host names, user names, paths and notes. No figure changes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from streamcut.data.endpoints import Endpoint
from streamcut.data.files import digest
from streamcut.data.samples import Grouping, Samples, level_key
from streamcut.data.store.aliases import Aliases, paths_among
from streamcut.data.store.bundle import Bundle
from streamcut.data.store.records import Study, Timing, TimingFile, Trace

# A list of what may stay, so that a fact that is recorded later cannot slip through.
_PLAIN_FACTS = frozenset(
    {"kind", "stored", "seed", "recipe", "acfl", "sources", "engine", "precision", "mean_reads"}
    | {"file_sha256", "checkpoint_sha256", "test_data", "scored_on", "versions", "trained_on"}
    | {"training_clips", "training_data", "training_processes", "training_versions"}
    | {"training_seconds", "resumed_after_epoch"}
)
_FILE = "a saved file"


def _substituted(value: Any, new: Mapping[str, str]) -> Any:
    """A name or digest stands in many places of a record, and has to change in them all."""
    if isinstance(value, Mapping):
        return {_substituted(key, new): _substituted(item, new) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_substituted(item, new) for item in value]
    return new.get(value, value) if isinstance(value, str) else value


def _users_names(study: Study) -> Iterator[str]:
    yield from (*study.streams, *study.systems, *study.class_names, *study.groups, *study.claims)
    if study.costs:
        yield study.costs.unit
    if study.search_plan:
        yield study.search_plan.costs.unit
    for signature in filter(None, (stream.signature for stream in study.streams.values())):
        yield signature.layout.name
    for endpoint in study.protocol.endpoints if study.protocol else ():
        yield endpoint.name


def _named_levels(endpoint: Endpoint) -> list[list[str]]:
    return [[*map(str, levels)] for levels in endpoint.where.values()]


def _new_names(
    study: Study, aliases: Aliases, groups: Sequence[Sequence[str]] | None = None
) -> dict[str, str]:
    """`groups` has each group's levels. Without them, those that endpoints name stand for all."""
    endpoints = study.protocol.endpoints if study.protocol else ()
    named = [levels for endpoint in endpoints for levels in _named_levels(endpoint)]
    groups = named if groups is None else groups
    paths = [level for levels in groups for level in paths_among(levels)]
    new = aliases.names([*_users_names(study), *chain(*named, *groups)], paths)
    path_keys = set(map(level_key, paths))
    for number, endpoint in enumerate(endpoints, start=1):
        if path_keys.intersection(map(level_key, chain(*_named_levels(endpoint)))):
            # Its default name spells that path out.
            name = new[endpoint.name] = f"endpoint{number}"
            claims = (claim for claim in study.claims if endpoint.name in claim)
            new |= {claim: aliases.text(claim.replace(endpoint.name, name)) for claim in claims}
    return new


def anonymous_study(study: Study, aliases: Aliases, new: Mapping[str, str] | None = None) -> Study:
    """`new` has the stand-ins for its names and digests, where its samples are known too."""
    new = _new_names(study, aliases) if new is None else new
    record = _substituted(study.model_dump(mode="json"), new)
    notices = [aliases.notice(notice) for notice in study.notices]
    renamed = Study.parse(record | {"description": "", "notices": notices, "clips": None})
    if (plan := renamed.search_plan) and (protocol := renamed.protocol) and protocol.search:
        key = renamed.plan_key(
            renamed.systems[protocol.reference], protocol.search, plan.costs.basis
        )
        renamed = renamed.replace(search_plan=plan.replace(key=key))
    # A study is named after a folder, unless its author chose a name, which may say as much.
    return renamed.replace(name=f"study-{(renamed.protocol_key or renamed.results_key)[:6]}")


def _new_digests(bundle: Bundle, samples: Samples) -> Iterator[tuple[str, str]]:
    """Those that depend on the samples' ids or levels."""
    study, start = bundle.contents.study, 0
    for key, grouping in zip(study.groups.values(), samples.groups.values(), strict=True):
        yield key, grouping.digest
    for index, part in enumerate(study.parts):
        rows, start = slice(start, start + part.size), start + part.size
        sample_set = Samples(samples.ids[rows], samples.labels[rows]).digest
        if sample_set == part.sample_set:
            continue
        yield part.sample_set, sample_set
        for name, stream in study.streams.items():
            run = stream.runs[index]
            made_of = (bundle.scores[name][rows], stream.space) if study.imported else (run,)
            yield run, digest(sample_set, *made_of)


def _facts(provenance: Mapping[str, Any], new: Mapping[str, str]) -> dict[str, Any]:
    kept = {key: fact for key, fact in provenance.items() if key in _PLAIN_FACTS}
    return dict(_substituted(kept, new)) | ({"file": _FILE} if "file" in provenance else {})


def _timing_files(
    files: list[TimingFile], study: Study, aliases: Aliases, new: Mapping[str, str]
) -> Iterator[TimingFile]:
    hosts = list(dict.fromkeys(file.timing.host for file in files))
    for file in files:
        timing = Timing.parse(_substituted(file.timing.model_dump(), new)).replace(
            study=study.name, host=f"host {hosts.index(file.timing.host) + 1}"
        )
        timing = timing.replace(pair=study.timed_pair(timing.reference, timing.candidate))
        stages = {stage: aliases.text(stage) for stage in set(file.trace.stage)}
        columns = {
            "cluster": [new.get(level, level) for level in file.trace.cluster],
            "stage": [stages[stage] for stage in file.trace.stage],
        }
        yield TimingFile(timing=timing, trace=Trace.parse(dict(file.trace) | columns))


def anonymous_bundle(bundle: Bundle, aliases: Aliases) -> Bundle:
    """Rows and clusters keep their order, so the stored draws give the same bounds."""
    contents, study = bundle.contents, bundle.contents.study
    levels = [contents.groups[name][0] for name in study.groups]
    new, new_ids = _new_names(study, aliases, levels), aliases.ids(contents.ids)
    groups = {
        new.get(name, name): (_substituted(contents.groups[name][0], new), contents.groups[name][1])
        for name in study.groups
    }
    ids = [new_ids.get(name, name) for name in contents.ids]
    groupings = {name: Grouping(named, np.array(codes)) for name, (named, codes) in groups.items()}
    new |= _new_digests(bundle, Samples(ids, np.array(contents.labels), groupings))
    study = anonymous_study(study, aliases, new)
    of_traces = new if study.protocol and study.protocol.cluster else new | new_ids
    changed = contents.replace(
        study=study,
        judgement=contents.judgement and _substituted(contents.judgement.model_dump(), new),
        ids=ids,
        groups=groups,
        provenance={new.get(run, run): _facts(p, new) for run, p in contents.provenance.items()},
        curves={
            key: [{aliases.text(metric): value for metric, value in e.items()} for e in epochs]
            for key, epochs in contents.curves.items()
        },
        timings=list(_timing_files(contents.timings, study, aliases, of_traces)),
        notes=[],
    )
    scores = {new.get(name, name): array for name, array in bundle.scores.items()}
    return replace(bundle, contents=changed, scores=scores)
