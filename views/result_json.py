"""A study's result as JSON values: fractions, at full precision."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from streamcut.data.stop_mix import StopMix
from streamcut.data.systems import System
from streamcut.queries import explore, systems, timings
from streamcut.queries.claims import checked_claims
from streamcut.queries.direction import interval_level
from streamcut.queries.evidence import Comparison
from streamcut.queries.rules import TODAY
from streamcut.queries.search.answer import SearchAnswer
from streamcut.queries.verdict import Estimate
from streamcut.views import claims, plan, seeds

if TYPE_CHECKING:
    from streamcut.library.result import Result


def _timed_stops(mix: StopMix) -> list[dict[str, float]]:
    strata = zip(mix.strata, mix.shares.tolist(), strict=True)
    return [{"reference": r, "candidate": c, "share": share} for (r, c), share in strata]


def timing_result(comparison: Comparison, key: str) -> dict[str, Any]:
    summary = timings.summary_of(comparison.evidence, key)
    required = timings.judged_against(comparison, key)
    timing = summary.timing.model_dump(mode="json", exclude={"bounds_means", "stop_mix"})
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
        "stops": (mix := summary.timing.stop_mix) and _timed_stops(mix),
        "regimes": [asdict(regime) for regime in summary.regimes],
    }


def search_result(search: SearchAnswer) -> dict[str, Any]:
    return {
        "kind": search.kind,
        "found": search.found,
        "order": search.order,
        "stops": search.stops,
        "system": search.system.model_dump(mode="json", exclude_defaults=True),
        "cost": asdict(search.cost),
        "budget": search.settings.budget,
        "fitted_on_validation": search.walk.plan.fitted_on_validation,
        "validation_samples": search.walk.plan.validation_samples,
    }


def _records(table: pd.DataFrame) -> list[Any]:
    return table.astype(object).where(table.notna(), None).to_dict("records")


def _endpoint(estimate: Estimate, margin: float, class_names: tuple[str, ...]) -> dict[str, Any]:
    endpoint, left_out = estimate.endpoint, estimate.left_out[~np.isnan(estimate.left_out)]
    values = "reference", "candidate", "delta", "samples", "clusters", "missed_share"
    bounds = ("bootstrap", "jackknife", "skew", "score", "cautious", "upper", "search")
    levels = [_endpoint(level, margin, class_names) for level in estimate.levels.values()]
    return {
        "name": endpoint.name,
        "metric": endpoint.metric,
        "margin": margin,
        **{name: getattr(estimate, name) for name in values},
        **{f"{name}_bound": getattr(estimate, f"{name}_bound") for name in bounds},
        "classes_left_out": [class_names[index] for index in estimate.classes_left_out],
        "leave_one_out": [float(left_out.min()), float(left_out.max())] if len(left_out) else None,
        "p_adjusted": estimate.p_adjusted(margin),
        "bootstrap_rule_met": estimate.bootstrap_bound > margin,
        "verdict": estimate.verdict(margin),
        "interval": estimate.interval and [float(end) for end in estimate.interval],
        "better": estimate.better,
        "worse": bool(estimate.worse),
        "worse_than_margin": bool(estimate.shown_worse(margin)),
        **endpoint.model_dump(mode="json", include={"k", "where", "each"}, exclude_defaults=True),
        **({} if estimate.level is None else {"level": estimate.level}),
        **({"levels": levels} if levels else {}),
    }


def endpoints(result: "Result") -> list[dict[str, Any]]:
    if result.verdict is None:
        return []
    judged = zip(result.comparison.estimates, result.margins, strict=True)
    with_retraining = spread.retraining_bounds if (spread := seeds.spread_of(result)) else {}
    return [
        _endpoint(estimate, margin, result.study.class_names)
        | {"retraining_bound": with_retraining.get(estimate.endpoint.name)}
        for estimate, margin in judged
    ]


def study_result(result: "Result") -> dict[str, Any]:
    study, evidence, comparison = result.study, result.evidence, result.comparison
    alone = {name: System(weights={name: 1}) for name in study.streams}
    described: dict[str, Any] = {
        "study": study.name,
        "version": result.stored and result.stored.version,
        "verdict": result.verdict,
        "status": result.status,
        "samples": study.size,
        "rules": TODAY.release,
        "simulated": study.simulated,
        "notices": result.notices,
        "streams": {name: {"accuracy": evidence.accuracy(s)} for name, s in alone.items()},
        "systems": {row.pop("name"): row for row in _records(systems.overview(evidence))},
        "paired": None,
        "endpoints": endpoints(result),
        "cost": None,
        "search": result.search and search_result(result.search),
    }
    if checked := checked_claims(evidence):
        described["claims"] = claims.records(checked)
    if spread := seeds.spread_of(result):
        described["seeds"] = seeds.record(spread)
    if result.verdict is None:
        return described
    paired, timing, by_cluster = result.paired, result.timing_key, result.by_cluster
    counts = ("both_correct", "lost", "gained", "both_wrong", "changed")
    frozen = None if result.is_what_if else result.frozen_protocol
    return described | {
        **({"what_if": True} if result.is_what_if else {}),
        "earlier_looks": frozen and frozen.earlier_looks,
        "protocol_digest": None if result.is_what_if else study.protocol_key,
        "reference": comparison.reference_name,
        "candidate": comparison.candidate_name,
        "better": result.better,
        "worse": result.worse,
        "worse_than_margin": result.worse_than_margin,
        "interval_level": interval_level(evidence.protocol.endpoint_alpha),
        "would_settle": plan.would_settle(result),
        "cluster": evidence.protocol.cluster,
        "paired": {name: getattr(paired, name) for name in counts},
        "wrong_to_other_wrong": paired.other_wrong,
        "rates": {name: {"count": n, "of": of} for name, (n, of) in paired.rates.items()},
        "cost": asdict(result.cost),
        "required_saving": result.required_saving and asdict(result.required_saving),
        "latency": timing and timing_result(comparison, timing),
        "normalisation_disagreements": explore.normalisation_disagreements(
            evidence, comparison.reference, comparison.candidate
        ),
        "by_class": _records(result.by_class),
        "by_cluster": None if by_cluster is None else _records(by_cluster),
    }
