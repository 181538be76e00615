"""Curves by epoch."""

import pandas as pd
import plotly.graph_objects as go

from streamcut.views.figures import (
    PALETTE,
    figure,
    plain,
)


def curves(history: pd.DataFrame, y: str) -> go.Figure:
    """`found` has the columns line, epoch and value."""
    traces = [
        go.Scatter(
            x=line_history["epoch"],
            y=line_history["value"],
            name=plain(line),
            line_color=PALETTE[index % len(PALETTE)],
            mode="lines" if len(line_history) > 1 else "markers",
        )
        for index, (line, line_history) in enumerate(history.groupby("line", sort=False))
    ]
    return figure(traces, "Epoch", y, 300, showlegend=True)
