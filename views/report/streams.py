"""The report's sections on the streams: each alone, what each adds, and their subsets."""

from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd

from streamcut.queries import cost, front
from streamcut.views import words
from streamcut.views.figures import explore as figures
from streamcut.views.report.blocks import AtOwnMargins, Block, Chart
from streamcut.views.tables import Table, quality
from streamcut.views.tables import explore as tables
from streamcut.views.words import about_cost, about_front, about_study

if TYPE_CHECKING:
    from streamcut.library.result import Result

_HINDSIGHT = "Picked with hindsight on the test labels."


def systems(result: "Result") -> list[Block]:
    comparison, evidence, study = result.comparison, result.evidence, result.study
    made = {"System": study.systems.keys(), "Sum": map(about_study.system, study.systems.values())}
    return [
        f"The reference is {comparison.reference_name} and the candidate is "
        f"{comparison.candidate_name}.",
        quality.systems(evidence),
        Table(name="definitions", title="How each system is made", frame=pd.DataFrame(made)),
        quality.streams(evidence),
    ]


def subsets(result: "Result") -> list[Block]:
    """Of the reference's streams, on the first endpoint."""
    evidence, reference = result.evidence, result.comparison.reference
    every, endpoint = reference.fused_streams, evidence.protocol.endpoints[0]
    if len(every) < 2 or not result.study.has_scores(*every):
        return []
    effects = front.contributions(evidence, reference, endpoint)
    costs = cost.stream_costs(result.comparison)
    found = front.best_subsets(evidence, reference, endpoint, costs)
    listed = found.table.sort_values(
        ["pareto", "cost", "quality"], ascending=[False, True, False], ignore_index=True
    )
    label, coverage = about_cost.label(costs.unit), about_front.coverage(found)
    label = label[0].upper() + label[1:]
    figure = figures.pareto(listed, label, endpoint.title, is_exact=found.is_exact)
    table = tables.subsets(listed, label, every)
    return [
        "A stream's own accuracy is not its contribution: one that is weak alone may add what the "
        f"others lack. Here, quality is {words.named(endpoint)}.",
        Chart(figures.contributions(effects), "Each stream alone, against what it adds"),
        replace(tables.contributions(effects), what_if=_HINDSIGHT),
        "The subsets below are picked with hindsight on the test labels, and judged on that one "
        f"endpoint, which proves nothing. {coverage} {about_front.basis(costs)}",
        AtOwnMargins(
            [
                Chart(figure, "Quality against cost for each subset", mark=_HINDSIGHT),
                replace(table, what_if=f"{_HINDSIGHT} {coverage}"),
            ]
        ),
    ]
