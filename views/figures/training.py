"""Curves by epoch."""

import pandas as pd
import plotly.graph_objects as go

from streamcut.views.figures import (
    PALETTE,
    figure,
    plain,
)


def curves(found: pd.DataFrame, y: str) -> go.Figure:
    """`found` has the columns line, epoch and value."""
    traces = [
        go.Scatter(
            x=own["epoch"],
            y=own["value"],
            name=plain(line),
            line_color=PALETTE[index % len(PALETTE)],
            mode="lines" if len(own) > 1 else "markers",
        )
        for index, (line, own) in enumerate(found.groupby("line", sort=False))
    ]
    return figure(traces, "Epoch", y, 300, showlegend=True)
