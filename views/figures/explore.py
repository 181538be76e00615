"""Figures of other operating points, and of calibration."""

from collections.abc import Mapping

import pandas as pd
import plotly.graph_objects as go

from streamcut.queries.explore import Calibration
from streamcut.views import words
from streamcut.views.figures import (
    BLUE,
    GAIN,
    GREY,
    LOSS,
    ROLE_COLOURS,
    VERDICT_COLOURS,
    all_plain,
    figure,
    named_ticks,
    plain,
)
from streamcut.views.tables import percent
from streamcut.views.words.about_study import some_of

_VERDICT_SYMBOLS = {"met": "circle", "inconclusive": "diamond", "not_met": "x"}


def pareto(
    subsets: pd.DataFrame, cost_label: str, quality_label: str, *, is_exact: bool
) -> go.Figure:
    front = subsets[subsets["pareto"]].sort_values("cost")
    every = max(subsets["streams"], key=len)
    line = {"color": GREY, "shape": "hv", "dash": "dot"}
    traces = [
        go.Scatter(
            x=front["cost"],
            y=percent(front["quality"]),
            mode="lines",
            line=line,
            name="Pareto front" if is_exact else "The best front found",
            hoverinfo="skip",
        )
    ]
    for verdict, symbol in _VERDICT_SYMBOLS.items():
        with_verdict = subsets[subsets["verdict"] == verdict]
        labels = all_plain((some_of(streams, every) for streams in with_verdict["streams"]), 200)
        traces.append(
            go.Scatter(
                x=with_verdict["cost"],
                y=percent(with_verdict["quality"]),
                mode="markers",
                name=f"{plain(quality_label, 30)} would be {words.VERDICTS[verdict].lower()}",
                marker={"size": 11, "symbol": symbol, "color": VERDICT_COLOURS[verdict]},
                customdata=labels,
                hovertemplate="%{customdata}: %{y:.2f}%<extra></extra>",
            )
        )
    whole = (subsets["cost"] % 1 == 0).all() and subsets["cost"].max() <= 20
    return figure(
        traces,
        plain(cost_label),
        f"{plain(quality_label)} (%)",
        xaxis={"dtick": 1} if whole else {},
    )


def contributions(stream_effects: pd.DataFrame) -> go.Figure:
    """Two panels with a row for each stream, which stay legible however many there are."""
    effects = stream_effects.sort_values("alone", ascending=False)
    rows = list(range(len(effects)))
    traces = [
        go.Scatter(
            x=percent(effects["alone"]),
            y=rows,
            mode="markers",
            marker={"color": BLUE, "size": 9},
            hovertemplate="%{x:.2f}% alone<extra></extra>",
        ),
        go.Bar(
            x=percent(effects["marginal"]),
            y=rows,
            xaxis="x2",
            orientation="h",
            width=0.6,
            marker_color=[LOSS if added < 0 else GAIN for added in effects["marginal"]],
            hovertemplate="Adds %{x:+.2f} pp<extra></extra>",
        ),
    ]
    labels = named_ticks(all_plain(effects["stream"], 24))
    return figure(
        traces,
        "Alone (%)",
        "",
        90 + 24 * len(rows),
        xaxis={"domain": [0, 0.46]},
        xaxis2={"domain": [0.54, 1], "title": {"text": "Adds (pp)"}, "automargin": True},
        yaxis=labels | {"range": [len(rows) - 0.5, -0.5]},
        margin={"t": 10},
        showlegend=False,
    )


def reliability(calibrations: Mapping[str, Calibration]) -> go.Figure:
    traces = [
        go.Scatter(
            x=[0, 100],
            y=[0, 100],
            mode="lines",
            name="Perfect",
            line={"color": GREY, "dash": "dot", "width": 1},
        )
    ]
    traces += [
        go.Scatter(
            x=percent(calibration.bins["confidence"]),
            y=percent(calibration.bins["accuracy"]),
            customdata=calibration.bins["samples"],
            name=role.title(),
            mode="lines+markers",
            marker={"color": ROLE_COLOURS[role], "symbol": index, "size": 8},
            hovertemplate="%{y:.1f}% right at %{x:.1f}% confidence, %{customdata:,} samples",
        )
        for index, (role, calibration) in enumerate(calibrations.items())
    ]
    return figure(traces, "Confidence (%)", "Right (%)", 400)
