"""Figures of a plan: a line for each size of cluster."""

from collections.abc import Callable
from itertools import cycle, groupby
from typing import Any

import plotly.graph_objects as go

from streamcut.queries.power.forecasts import ENOUGH
from streamcut.queries.power.plans import Forecast, Outlook
from streamcut.views.figures import PALETTE, figure, rule
from streamcut.views.tables import percent
from streamcut.views.words.about_plan import unit


def _lines(
    outlook: Outlook, value: Callable[[Forecast], float | None], hover: str, *, faint: bool = False
) -> list[go.Scatter]:
    by_size = groupby(outlook.forecasts, lambda forecast: forecast.design.samples)
    lines = [(size, list(forecasts)) for size, forecasts in by_size]
    return [
        go.Scatter(
            x=[forecast.design.clusters for forecast in forecasts],
            y=percent([value(forecast) for forecast in forecasts]),
            name="Independent samples" if size == 1 else f"{size:,} samples each",
            legendgroup=str(size),
            showlegend=not faint,
            mode="lines" if faint else "lines+markers",
            line={"color": colour, "dash": "dot" if faint else "solid", "width": 1 if faint else 2},
            hovertemplate=f"%{{x:,}}: {hover}",
            cliponaxis=False,
        )
        for (size, forecasts), colour in zip(lines, cycle(PALETTE))
    ]


def _by_clusters(outlook: Outlook, traces: list[go.Scatter], y: str, **layout: Any) -> go.Figure:
    counts = sorted({design.clusters for design in outlook.designs})
    ticks = counts[:1]
    for count in counts:
        if count >= ticks[-1] * (counts[-1] / counts[0]) ** (1 / 14) and count > ticks[-1]:
            ticks.append(count)
    x = "Independent samples" if outlook.wanted.independent else f"{unit(outlook).title()}s"
    axis = {"type": "log", "tickvals": ticks, "tickformat": ","}
    return figure(traces, x, y, xaxis=axis, **layout)


def power(outlook: Outlook) -> go.Figure:
    traces = _lines(outlook, lambda forecast: forecast.power, "%{y:.0f}%")
    if outlook.pilot:
        hover = "%{y:.0f}% if the pilot was lucky"
        traces += _lines(outlook, lambda forecast: forecast.power_if_lucky, hover, faint=True)
        key = {"color": PALETTE[-1], "dash": "dot", "width": 1}
        traces.append(
            go.Scatter(x=[None], y=[None], mode="lines", line=key, name="If the pilot was lucky")
        )
    return _by_clusters(
        outlook,
        traces,
        "Simulated studies that are met (%)",
        yaxis={"range": [0, 102]},
        shapes=[rule(y=100 * ENOUGH, dash="dash")],
    )


def smallest_margins(outlook: Outlook) -> go.Figure:
    traces = _lines(outlook, lambda forecast: forecast.smallest_margin, "%{y:.2f} pp")
    return _by_clusters(outlook, traces, "Smallest margin (pp)", yaxis={"rangemode": "tozero"})
