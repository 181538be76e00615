"""What a reader should know beside a verdict. Every interface shows these same sentences."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from streamcut.data.clusters import possible_clusters
from streamcut.data.errors import InputError, examples
from streamcut.data.phrases import level_name, listed, named
from streamcut.data.systems import Space, System, convert, fusion_space
from streamcut.queries import bounds
from streamcut.queries.estimating import skew_bound
from streamcut.queries.evidence import Comparison, Evidence
from streamcut.queries.scopes import nested_group
from streamcut.queries.verdict import Estimate, Verdict, worst

_CLEAR = 0.001  # the chance that noise alone puts any stream clearly ahead of its system
_TENFOLD = 8  # streams of one scale still differ a little, so tenfold can measure as less
_SCALE_VALUES = 2**18
_QUICKLY_RESAMPLED = 100  # clusters


def result_notices(comparison: Comparison, margins: Sequence[float] | None = None) -> list[str]:
    """Those that were stored with the study, then those that follow from its scores.

    `margins` are a what-if's, in place of the protocol's.
    """
    evidence, study = comparison.evidence, comparison.study
    if study.protocol is None:
        return [*study.notices, *_unequal_scales(evidence, list(study.systems.values()))]
    margins = margins or [endpoint.margin for endpoint in study.protocol.endpoints]
    names = (endpoint.name for endpoint in study.protocol.endpoints)
    return [
        *study.notices,
        *_unequal_scales(evidence, [comparison.reference, comparison.candidate]),
        *_weak_reference(comparison),
        *_no_cluster(evidence),
        *_within_a_cluster(comparison),
        *stricter_clusters(comparison, dict(zip(names, margins, strict=True))),
        *_classes_left_out(comparison),
    ]


def _scale(evidence: Evidence, stream: str, space: Space) -> float:
    """The median SD within a row, as it enters the sum. An offset changes no decision."""
    scores = evidence.scores([stream])[stream]
    rows = scores[:: math.ceil(scores.size / _SCALE_VALUES)]
    fused = convert(rows, evidence.study.spaces[stream], space)
    return float(np.median(fused.std(axis=1, dtype=np.float64)))


def _unequal_scales(evidence: Evidence, systems: Sequence[System]) -> list[str]:
    def sentences() -> Iterator[str]:
        for system in (system for system in systems if len(system.fused_streams) > 1):
            space = fusion_space(system, evidence.study.spaces)
            scales = {name: _scale(evidence, name, space) for name in system.fused_streams}
            varying = sorted((name for name in scales if scales[name]), key=scales.__getitem__)
            if not varying:
                continue
            small, large = varying[0], varying[-1]
            ratio = scales[large] / scales[small]
            weighted = ratio * system.weights[large] / system.weights[small]
            if ratio >= _TENFOLD and weighted >= math.sqrt(_TENFOLD):
                yield (
                    f"The scores of {large} vary about {ratio:,.0f} times as much as those of "
                    f"{small}, which therefore has little say in their sum. Check that both were "
                    "saved on one scale, or make up for it in the weights."
                )

    key = "scales", repr([(system.weights, system.space) for system in systems])
    return evidence.remember(key, lambda: list(dict.fromkeys(sentences())))


def _weak_reference(comparison: Comparison) -> list[str]:
    """Against a reference that its fusion has spoilt, almost any candidate passes."""
    evidence, reference = comparison.evidence, comparison.reference
    if len(reference.streams) == 1:
        return []
    labels, repeats = evidence.samples.labels, len(evidence.study.seeds)

    def sentences() -> list[str]:
        fused = evidence.decisions(reference) == labels
        alone = {
            name: scores.argmax(axis=1) == labels
            for name, scores in evidence.scores(reference.streams).items()
        }

        def least_lead(name: str) -> float:
            lost, gained = (fused & ~alone[name]).sum(), (alone[name] & ~fused).sum()
            clips = len(labels) / repeats
            return bounds.score_bound(lost / repeats, gained / repeats, clips, _CLEAR / len(alone))

        best = max(alone, key=least_lead)
        if least_lead(best) <= 0:
            return []
        return [
            f"The reference is clearly worse than its stream {best} alone: {fused.mean():.2%} "
            f"top-1 against {alone[best].mean():.2%}. Matching it says little. Check its weights "
            "and its other streams."
        ]

    return evidence.remember(("weak reference", repr(reference)), sentences)


def _no_cluster(evidence: Evidence) -> Iterator[str]:
    if evidence.protocol.cluster is None:
        yield (
            "There is no cluster, so the samples count as independent. If some share a subject or "
            "a setup, the bounds are too optimistic: name that group as the cluster."
        )


def _within_a_cluster(comparison: Comparison) -> Iterator[str]:
    if titles := [e.endpoint.title for e in comparison.estimates if e.within_cluster]:
        cluster = comparison.evidence.protocol.cluster
        nested = nested_group(comparison.pair, comparison.evidence.samples.clusters(cluster))
        units = "samples" if nested is None else f"levels of {nested}"
        yield (
            f"Within one {cluster} the {units} count as independent, and a bound holds for that "
            f"{cluster} alone. This applies to: {'; '.join(titles)}."
        )


def _verdicts(estimates: Sequence[Estimate], margins: Mapping[str, float]) -> dict[str, Verdict]:
    return {n: e.verdict(margins[n]) for e in estimates if (n := e.endpoint.name) in margins}


def _may_fail(comparison: Comparison, group: str, margins: Mapping[str, float]) -> bool:
    """Many clusters take seconds to resample, so the jackknife has to raise a doubt first."""
    evidence = comparison.evidence
    clusters, protocol = evidence.samples.groups[group], evidence.protocol
    if len(clusters.levels) <= _QUICKLY_RESAMPLED:
        return True
    lowest = evidence.remember(
        ("skew bounds", repr(comparison.reference), repr(comparison.candidate), group),
        lambda: {
            endpoint.name: skew_bound(comparison.pair, endpoint, clusters, protocol.endpoint_alpha)
            for endpoint in protocol.endpoints
        },
    )
    return any((bound := lowest[name]) is None or bound <= margins[name] for name in margins)


def _clustered_by(comparison: Comparison, group: str) -> list[Estimate] | None:
    """None if hardly any of its resamples supports all endpoints, which is slow to find out."""
    evidence, systems = comparison.evidence, (comparison.reference, comparison.candidate)

    def build() -> list[Estimate] | None:
        try:
            return evidence.estimates(*systems, group)
        except InputError:
            return None

    return evidence.remember(("clustered by", group, *map(repr, systems)), build)


def stricter_clusters(comparison: Comparison, margins: Mapping[str, float]) -> Iterator[str]:
    """The only notices that depend on the margins. They cover the endpoints that are named."""
    evidence = comparison.evidence
    verdict = worst(_verdicts(comparison.estimates, margins).values())
    if verdict == "not_met":
        return
    for group in evidence.remember("possible", lambda: possible_clusters(evidence.samples)):
        if group == evidence.protocol.cluster or not _may_fail(comparison, group, margins):
            continue
        if (estimates := _clustered_by(comparison, group)) is None:
            yield f"With {group} as the cluster, too few clusters would hold each endpoint."
            continue
        others = _verdicts(estimates, margins)
        if (other := worst([verdict, *others.values()])) != verdict:
            failing = listed(
                named(e.endpoint) for e in estimates if others.get(e.endpoint.name) == other
            )
            yield (
                f"With {group} as the cluster ({len(evidence.samples.groups[group].levels):,} "
                f"levels), {failing} would be {other.replace('_', ' ')}. If new data will bring "
                f"new levels of {group}, go by that."
            )


def _classes_left_out(comparison: Comparison) -> Iterator[str]:
    """Accuracy over all samples promises nothing about any one class, so it needs no notice."""
    names = comparison.study.class_labels
    for estimate in comparison.estimates:
        endpoint, left_out = estimate.endpoint, estimate.classes_left_out
        if left_out and (endpoint.classes or endpoint.weighs_classes_equally):
            subject = f"The endpoint {endpoint.name}" if endpoint.classes else endpoint.title
            subject += "" if estimate.level is None else f" (for {level_name(estimate.level)})"
            yield (
                f"{subject} leaves out the classes without a test sample, {len(left_out):,} of "
                f"{endpoint.covered(len(names)).sum():,} "
                f"({examples(names[index] for index in left_out)})."
            )
