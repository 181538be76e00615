"""From two systems' decisions to each endpoint's estimate and bounds."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from streamcut.data.endpoints import Endpoint
from streamcut.data.errors import InputError
from streamcut.data.protocol import Draws, Protocol
from streamcut.data.samples import Grouping
from streamcut.queries import bounds, resampling
from streamcut.queries.counts import Counts, Floats
from streamcut.queries.pairs import PairedDecisions
from streamcut.queries.rules import TODAY, Rules
from streamcut.queries.scopes import Scope, scopes
from streamcut.queries.verdict import CautiousEstimate, Estimate


def _cautious(
    scope: Scope, tally: Counts, alpha: float, rules: Rules = TODAY, *, rivals: int = 1
) -> CautiousEstimate:
    """All of several levels must pass, but any one could show a loss. So only that shares alpha."""
    delta, left_out = float(tally.differences(tally.total)), tally.left_out()
    weighed = bounds.score_counts(scope.pair, scope.endpoint, tally.classes)

    def distances(alpha: float) -> tuple[float | None, float, float]:
        skewed = bounds.jackknife_distance(delta, left_out, alpha, for_skew=rules.allows_for_skew)
        return skewed, *bounds.score_distances(*weighed, alpha)

    skewed, below, above = distances(alpha)
    # A gain can sit in few clusters as a loss can, so the allowance holds above too.
    skewed_above, _, above = (skewed, below, above) if rivals == 1 else distances(alpha / rivals)
    return CautiousEstimate(
        delta=delta,
        left_out=left_out,
        skew_bound=None if skewed is None else delta - skewed,
        score_bound=delta - below,
        cautious_upper_bound=None if skewed_above is None else delta + max(skewed_above, above),
    )


def _estimate(
    scope: Scope, tally: Counts, replicates: Floats, protocol: Protocol, rules: Rules, rivals: int
) -> Estimate:
    alpha = protocol.endpoint_alpha
    cautious = _cautious(scope, tally, alpha, rules, rivals=rivals)
    delta, upper = cautious.delta, cautious.cautious_upper_bound
    if upper is not None:
        upper = max(upper, -bounds.bootstrap_bound(-delta, -replicates, alpha / rivals))
        upper = upper if scope.endpoint.can_improve else min(upper, 0)
    reference, candidate = tally.values(tally.total)
    jackknife = bounds.jackknife_distance(delta, cautious.left_out, alpha)
    supporting = int(tally.support.sum())
    return Estimate(
        **vars(cautious),
        endpoint=scope.endpoint,
        endpoints=len(protocol.endpoints),
        samples=int(scope.pair.class_outcomes[tally.classes].sum()),
        repeats=scope.pair.repeats,
        classes=tally.classes,
        clusters=supporting,
        missed_share=bounds.missed_share(supporting, alpha),
        reference=float(reference),
        candidate=float(candidate),
        replicates=replicates,
        bootstrap_bound=bounds.bootstrap_bound(delta, replicates, alpha),
        jackknife_bound=None if jackknife is None else delta - jackknife,
        upper_bound=upper,
        level=scope.level,
        within_cluster=scope.within_cluster,
    )


def _lowest(values: Iterable[float | None]) -> float | None:
    """None if one is missing, or if there are none."""
    listed = list(values)
    known = [value for value in listed if value is not None]
    return min(known, default=None) if len(known) == len(listed) else None


def _in_turn(levels: Sequence[Estimate]) -> Estimate:
    lower = "bootstrap_bound", "jackknife_bound", "skew_bound", "score_bound"
    lowest: dict[str, Any] = {name: _lowest(getattr(e, name) for e in levels) for name in lower}
    for name in ("upper_bound", "cautious_upper_bound"):
        lowest[name] = _lowest(getattr(e, name) for e in levels if e.upper_bound is not None)
    by_level = {str(level.level): level for level in levels}
    return replace(min(levels, key=lambda level: level.delta), levels=by_level, **lowest)


def _of_groups(
    parts: Sequence[Scope], count: int, protocol: Protocol, draws: Draws | None
) -> Estimate:
    """For an endpoint on levels of a group. The study has `count` clusters."""
    tallies = [scope.counts() for scope in parts]
    placed = [(t, s.places) for t, s in zip(tallies, parts, strict=True) if s.places is not None]
    if draws is not None and placed:
        resampled = resampling.bootstrap_parts(placed, draws)
    else:
        settings = protocol.replicates, protocol.seed
        resampled = [resampling.bootstrap_alone(tally, *settings) for tally in tallies]
    levels = []
    for scope, tally, replicates in zip(parts, tallies, resampled, strict=True):
        level = _estimate(scope, tally, replicates, protocol, TODAY, len(parts))
        left_out = np.full(count, np.nan)
        if scope.places is not None:
            left_out[scope.places] = level.left_out
        levels.append(replace(level, left_out=left_out))
    return levels[0] if parts[0].level is None else _in_turn(levels)


def estimate(
    pair: PairedDecisions,
    clusters: Grouping,
    protocol: Protocol,
    draws: Draws | None,
    *,
    only: Sequence[Endpoint] = (),
    rules: Rules = TODAY,
) -> list[Estimate]:
    """`draws` is None where there are too many clusters to keep any."""
    endpoints, count = only or protocol.endpoints, len(clusters.levels)
    parts = [scopes(pair, endpoint, clusters) for endpoint in endpoints]
    if empty := [e.name for e, found in zip(endpoints, parts, strict=True) if not found]:
        raise InputError(f"no sample counts towards the endpoint {empty[0]}.")
    tallies = [scope.counts(rules) for scope, *_ in parts if not scope.endpoint.groups]
    # A search chooses by these bounds, and rows without ids may come in any order.
    by_kind = protocol.search is not None and count == len(pair.labels)
    resampled: Iterable[Floats]
    if not tallies:
        resampled = ()
    elif draws is None:
        settings = protocol.replicates, protocol.seed, rules
        resampled = resampling.bootstrap_many(tallies, *settings, by_kind=by_kind)
    else:
        resampled = resampling.bootstrap(tallies, draws, by_kind=by_kind)
    together = zip(tallies, resampled, strict=True)
    return [
        _of_groups(found, count, protocol, None if by_kind else draws)
        if found[0].endpoint.groups
        else _estimate(found[0], *next(together), protocol, rules, rivals=1)
        for found in parts
    ]


def _without_bootstrap(
    pair: PairedDecisions, endpoint: Endpoint, clusters: Grouping, alpha: float
) -> Iterable[CautiousEstimate]:
    return (_cautious(scope, scope.counts(), alpha) for scope in scopes(pair, endpoint, clusters))


def skew_bound(
    pair: PairedDecisions, endpoint: Endpoint, clusters: Grouping, alpha: float
) -> float | None:
    """An estimate's bound of that name, at none of the bootstrap's cost."""
    return _lowest(e.skew_bound for e in _without_bootstrap(pair, endpoint, clusters, alpha))


def cautious_bound(
    pair: PairedDecisions, endpoint: Endpoint, clusters: Grouping, alpha: float
) -> float | None:
    """An estimate's bound of that name, at none of the bootstrap's cost."""
    return _lowest(e.cautious_bound for e in _without_bootstrap(pair, endpoint, clusters, alpha))
