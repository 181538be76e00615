"""Figures of what reading fewer frames costs and saves."""

import pandas as pd
import plotly.graph_objects as go

from streamcut.views.figures import (
    BLUE,
    GREY,
    RED,
    all_plain,
    figure,
    rule,
)
from streamcut.views.tables import percent


def reads_against_accuracy(
    temporal_table: pd.DataFrame, reference: str, candidate: str
) -> go.Figure:
    """The paper's Figure 1a."""
    base = temporal_table.loc[temporal_table["name"] == reference, "accuracy"].iloc[0]
    points = go.Scatter(
        x=percent(temporal_table["read_reduction"]),
        y=percent(temporal_table["accuracy"] - base),
        text=all_plain(temporal_table["name"]),
        mode="markers+text",
        textposition="top center",
        cliponaxis=False,
        marker={
            "size": 12,
            "color": [RED if name == candidate else BLUE for name in temporal_table["name"]],
        },
        hovertemplate="%{text}: %{x:.1f}% fewer reads, %{y:+.2f} pp<extra></extra>",
    )
    return figure(
        [points], "Fewer source frames read (%)", "Top-1 difference (pp)", shapes=[rule(y=0)]
    )


def savings_against_ceilings(temporal_table: pd.DataFrame, required: float | None) -> go.Figure:
    """The paper's Figure 1b."""
    timed = temporal_table.dropna(subset="saving")
    traces = [
        go.Bar(
            x=all_plain(timed["name"]),
            y=percent(timed[column]),
            name=name,
            marker_color=colour,
            hovertemplate="%{y:.1f}%",
        )
        for column, name, colour in (
            ("saving", "Measured", BLUE),
            ("saving_ceiling", "Ceiling", GREY),
        )
    ]
    legend = {"name": "Required", "showlegend": True}
    lines = [] if required is None else [rule(y=100 * required, colour=RED, dash="dash") | legend]
    return figure(traces, "", "Saving in time (%)", xaxis={"type": "category"}, shapes=lines)
