"""A study's result as JSON values: fractions, at full precision."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from streamcut.data.systems import System
from streamcut.queries import explore, slices, systems, timings
from streamcut.queries.catalogue import StudyVersion
from streamcut.queries.evidence import Comparison, Evidence
from streamcut.queries.notices import result_notices
from streamcut.queries.pairs import OutcomeCounts
from streamcut.queries.rules import TODAY
from streamcut.queries.verdict import Estimate, Verdict, worst


def overall_verdict(comparison: Comparison, margins: list[float] | None = None) -> Verdict:
    estimates = comparison.estimates
    margins = margins or [estimate.endpoint.margin for estimate in estimates]
    verdicts = [
        estimate.verdict(margin) for estimate, margin in zip(estimates, margins, strict=True)
    ]
    return worst([*verdicts, timings.saving_verdict(comparison) or "met"])


def timing_result(comparison: Comparison, key: str) -> dict[str, Any]:
    summary = timings.summary_of(comparison.evidence, key)
    required = timings.judged_against(comparison, key)
    timing = summary.timing.model_dump(mode="json")
    settings = timing.pop("settings")
    return {
        **timing,
        **settings,
        "indicative": settings["protocol"] == "quick",
        "noisy": summary.noisy,
        "counts": key == timings.counting_key(comparison),
        "regime": summary.regime.name,
        "saving": summary.regime.saving,
        "required_saving": timings.required_saving(comparison.evidence),
        "verdict": None if required is None else summary.verdict(required),
        "regimes": [asdict(regime) for regime in summary.regimes],
    }


def _records(table: pd.DataFrame) -> list[Any]:
    return table.astype(object).where(table.notna(), None).to_dict("records")


def _endpoint(estimate: Estimate, class_names: tuple[str, ...]) -> dict[str, Any]:
    endpoint, left_out = estimate.endpoint, estimate.left_out[~np.isnan(estimate.left_out)]
    values = "reference", "candidate", "delta", "samples", "clusters", "missed_share"
    bounds = ("bootstrap", "jackknife", "skew", "score", "cautious", "upper")
    return {
        "name": endpoint.name,
        "metric": endpoint.metric,
        "margin": endpoint.margin,
        **{name: getattr(estimate, name) for name in values},
        **{f"{name}_bound": getattr(estimate, f"{name}_bound") for name in bounds},
        "classes_left_out": [class_names[index] for index in estimate.classes_left_out],
        "leave_one_out": [float(left_out.min()), float(left_out.max())] if len(left_out) else None,
        "p_adjusted": estimate.p_adjusted(endpoint.margin),
        "bootstrap_rule_met": estimate.bootstrap_bound > endpoint.margin,
        "verdict": estimate.verdict(endpoint.margin),
    }


def study_result(entry: StudyVersion, evidence: Evidence) -> dict[str, Any]:
    study, freeze = entry.study, entry.freeze
    alone = {name: System(weights={name: 1}) for name in study.streams}
    result: dict[str, Any] = {
        "study": study.name,
        "version": entry.version,
        "verdict": None,
        "status": None,
        "samples": study.size,
        "rules": TODAY.release,
        "simulated": study.simulated,
        "notices": result_notices(Comparison.frozen(evidence)),
        "streams": {name: {"accuracy": evidence.accuracy(own)} for name, own in alone.items()},
        "systems": {row.pop("name"): row for row in _records(systems.overview(evidence))},
        "paired": None,
        "endpoints": [],
    }
    if study.protocol is None or freeze is None:
        return result
    comparison, protocol = Comparison.frozen(evidence), study.protocol
    pair, groups = comparison.pair, slices.class_groups(protocol, evidence.classes)
    paired, timing = OutcomeCounts.of(pair), timings.counting_key(comparison)
    counts = ("both_correct", "lost", "gained", "both_wrong", "changed")
    cluster = evidence.samples.groups.get(protocol.cluster or "")
    return result | {
        "verdict": overall_verdict(comparison),
        "status": freeze.status,
        "earlier_looks": freeze.earlier_looks,
        "protocol_digest": freeze.digest,
        "reference": protocol.reference,
        "candidate": protocol.candidate,
        "cluster": protocol.cluster,
        "paired": {name: getattr(paired, name) for name in counts},
        "wrong_to_other_wrong": paired.other_wrong,
        "rates": {name: {"count": n, "of": of} for name, (n, of) in paired.rates.items()},
        "endpoints": [_endpoint(estimate, study.class_names) for estimate in comparison.estimates],
        "latency": timing and timing_result(comparison, timing),
        "normalisation_disagreements": explore.normalisation_disagreements(
            evidence, comparison.reference, comparison.candidate
        ),
        "by_class": _records(slices.class_shifts(pair, study.class_names, groups)),
        "by_cluster": cluster and _records(slices.group_differences(pair, cluster, groups)),
    }
