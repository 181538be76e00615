"""Tables and charts whose counts and marks open their own samples on the Clips page."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from streamcut.pages.shared import widgets
from streamcut.pages.shared.filters import open_clips
from streamcut.queries.drill import Filter
from streamcut.queries.evidence import Comparison
from streamcut.views.tables import Table

_COUNTED = {"Samples": "all", "Lost": "lost", "Gained": "gained", "Both wrong": "both_wrong"}


def table(
    shown: Table, samples_of: Callable[[int], Filter], comparison: Comparison, **look: Any
) -> None:
    """`samples_of` selects all the samples of a row. The clicked column narrows them down."""
    counts = [column for column in shown.frame.columns if column in _COUNTED]
    widgets.table(shown, buttons=counts, **look)
    for column in counts:
        if (row := widgets.pressed_row(shown, column)) is not None:
            open_clips(replace(samples_of(row), outcome=_COUNTED[column]), comparison)


def chart(
    figure: go.Figure, alt: str, samples_of: Callable[..., Filter], comparison: Comparison, key: str
) -> None:
    """`samples_of` takes the customdata of a mark."""
    if mark := widgets.chart(figure, alt, key=key, pick=True):
        open_clips(samples_of(*mark), comparison)


def level(levels: pd.DataFrame, index: int, column: str | None, outcome: str = "all") -> Filter:
    """The samples of a level of a group, or without a `column` those of a class."""
    if column is None:
        return Filter(outcome=outcome, true=int(index))
    return Filter(outcome=outcome, group=(column, str(levels["name"][index])))


def levels_table(
    shown: Table, levels: pd.DataFrame, column: str | None, comparison: Comparison, **look: Any
) -> None:
    """`levels` has the rows of `shown`, in its order."""
    table(shown, lambda row: level(levels, levels.index[row], column), comparison, **look)


def levels_chart(
    figure: go.Figure, alt: str, levels: pd.DataFrame, column: str | None, comparison: Comparison
) -> None:
    """A bar is the gained samples less the lost ones, so it opens both and no others."""
    chart(
        figure, alt, lambda index, *_: level(levels, index, column, "flipped"), comparison, "levels"
    )
