"""The report's sections on changed decisions. Each count of them opens its samples."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd

from streamcut.queries import slices
from streamcut.queries.drill import Filter
from streamcut.queries.pairs import transitions
from streamcut.views import seeds, words
from streamcut.views.figures import decisions as figures
from streamcut.views.figures import plain
from streamcut.views.report.blocks import MOST_ROWS, Block, Chart, Hint, Listing, Tallies
from streamcut.views.report.changed import ChangedSamples, InClassGroup, group_key
from streamcut.views.tables import Table
from streamcut.views.tables import decisions as tables
from streamcut.views.words import about_verdict

if TYPE_CHECKING:
    from streamcut.library.result import Result

_TRANSITIONS = 25
_FLIPS = {"Lost": "lost", "Gained": "gained"}
_FLIPPED = Filter(outcome="flipped")


def _opening(table: Table, rows: Sequence[Filter], outcomes: dict[str, str]) -> Listing:
    """Each of some columns counts one outcome among its row's samples."""
    opens = {
        heading: [
            replace(row, outcome=outcome) if count else None
            for row, count in zip(rows, table.frame[heading], strict=True)
        ]
        for heading, outcome in outcomes.items()
    }
    return Listing(table, opens)


def _levels(table: Table, rows: Sequence[Filter]) -> Listing:
    """A row's name opens its lost and its gained samples together."""
    flips = table.frame["Lost"] + table.frame["Gained"]
    named = [
        replace(row, outcome=_FLIPPED.outcome) if count else None
        for row, count in zip(rows, flips, strict=True)
    ]
    return Listing(table, {table.frame.columns[0]: named, **_opening(table, rows, _FLIPS).opens})


def decisions(result: "Result", changed: ChangedSamples) -> list[Block]:
    counts = result.paired
    chosen = {
        outcome: Filter(outcome=outcome) if getattr(counts, outcome) else None
        for outcome in ("changed", "lost", "gained", "other_wrong")
    }
    lost, gained = chosen["lost"], chosen["gained"]
    cells = {"Candidate right": [None, gained, None], "Candidate wrong": [lost, None, None]}
    rates = {"negative_flip_rate": lost, "positive_flip_rate": gained, "churn": chosen["changed"]}
    moves = transitions(result.comparison.pair).head(_TRANSITIONS)
    return [
        "" if result.verdict else f"{about_verdict.change(result.comparison)}:",
        about_verdict.decisions(counts),
        Tallies([(words.OUTCOMES[o], getattr(counts, o), chosen[o]) for o in chosen]),
        Hint(changed.explanation),
        Listing(tables.paired(counts), cells, is_sortable=False),
        Listing(tables.rates(counts), {"Count": [*map(rates.get, counts.rates)]}),
        _opening(
            tables.transitions(moves, result.study.class_labels),
            [
                Filter(reference_says=a, candidate_says=b)
                for a, b in moves[["source", "target"]].to_numpy()
            ],
            {"Samples": "changed", **_FLIPS, "Both wrong": "other_wrong"},
        ),
    ]


def _worst_first(levels: pd.DataFrame) -> pd.DataFrame:
    return levels.sort_values("delta", kind="stable")


def _descriptive(result: "Result") -> str:
    return f"{words.DESCRIPTIVE} {seeds.totals(result.study)}".strip()


def classes(result: "Result") -> list[Block]:
    shifts = result.by_class
    kinds = slices.class_summary(shifts)
    figure, listed = figures.shifts(shifts, "Class", "Change in recall (pp)"), _worst_first(shifts)
    return [
        _descriptive(result),
        Hint("A bar or a name opens that class's lost and gained samples."),
        Chart(figure, "Change in recall, by class", _FLIPPED, "true"),
        _levels(tables.classes(listed), [Filter(true=index) for index in listed.index]),
        _levels(tables.class_groups(kinds), [InClassGroup(class_group=g) for g in kinds["group"]]),
    ]


def groups(result: "Result") -> list[Block]:
    """The cluster, with a figure, and then each other group that has few enough levels to list."""
    cluster, blocks = result.evidence.protocol.cluster, list[Block]()
    every = result.evidence.samples.groups
    others = [name for name in every if 1 < len(every[name].levels) <= MOST_ROWS]
    for place, name in enumerate(dict.fromkeys(filter(None, [cluster, *others]))):
        levels = result.by_group(name)
        if name == cluster:
            figure = figures.shifts(levels, plain(name), "Top-1 difference (pp)")
            blocks.append(Chart(figure, f"Top-1 difference, by {name}", _FLIPPED, group_key(name)))
        table = tables.groups(listed := _worst_first(levels), name)
        table = replace(table, name=f"groups-{place + 1}") if place else table
        blocks.append(_levels(table, [Filter(group=(name, level)) for level in listed["name"]]))
    return blocks and [_descriptive(result), *blocks]
