"""The report's sections on the verdict's bounds, and on how firm they are."""

from typing import TYPE_CHECKING

from streamcut.queries import influence
from streamcut.views.figures import quality as figures
from streamcut.views.report.blocks import AtOwnMargins, Block, Chart, Listing, Reason
from streamcut.views.report.what_ifs import reason
from streamcut.views.tables import levels, quality
from streamcut.views.tables.intervals import intervals
from streamcut.views.tables.latency import with_required_saving
from streamcut.views.words import (
    about_bounds,
    about_direction,
    about_influence,
    about_verdict,
    precision,
)

if TYPE_CHECKING:
    from streamcut.library.result import Result


def verdict(result: "Result") -> list[Block]:
    comparison, margins, protocol = result.comparison, result.margins, result.evidence.protocol
    estimates, digits = comparison.estimates, precision.decimals(comparison)
    figure = figures.bounds(estimates, margins, will_move=True)
    reasons = [
        Reason(
            endpoint=place,
            subject=about_verdict.endpoint(e.endpoint, result.study.class_labels),
            text=reason(e, e.endpoint.margin, protocol.endpoint_alpha),
            tipping=about_verdict.tipping(e, digits),
        )
        for place, e in enumerate(estimates)
    ]
    own: list[Block] = [about_verdict.paper_rule(estimates, margins)]
    if comparison.is_replacement:
        own += [intervals(comparison, margins), about_direction.coverage(protocol)]
    return [
        about_bounds.TWO_BOUNDS,
        Chart(figure, "Each endpoint's bounds and margin", follows_margins=True),
        Listing(quality.endpoints(comparison), follows_margins=True),
        *reasons,
        AtOwnMargins([*own, *levels.in_turn(estimates, margins)]),
        about_verdict.missed(comparison),
    ]


def _without_a_cluster(result: "Result") -> str:
    estimates, column = result.comparison.estimates, result.evidence.protocol.cluster
    whole, clusters = influence.with_least_room(estimates), result.evidence.clusters(column)[0]
    if not (column and whole) or len(clusters.levels) > influence.MOST_JUDGED_AT_ONCE:
        return ""
    own = result.verdict_on(estimates)
    judged = about_influence.judged_without(result, column, whole, own)
    return about_influence.without_each(judged, own, column, precision.decimals(result.comparison))


def robustness(result: "Result") -> list[Block]:
    estimates = result.comparison.estimates
    on_cost = "not_met" if result.exceeds_budget else result.saving_verdict
    sweep = quality.margin_sweep(estimates)
    return [
        "These checks come after the fact. None of them changes the study's verdict.",
        AtOwnMargins([_without_a_cluster(result), quality.bounds(estimates)]),
        quality.leave_one_out(estimates),
        with_required_saving(sweep, "Study", [on_cost] * len(sweep.frame)),
    ]
