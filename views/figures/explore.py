"""Figures of other operating points, and of calibration."""

from collections.abc import Mapping

import pandas as pd
import plotly.graph_objects as go

from streamcut.queries.explore import Calibration
from streamcut.views import words
from streamcut.views.figures import (
    BLUE,
    GREY,
    RED,
    ROLE_COLOURS,
    VERDICT_COLOURS,
    all_plain,
    figure,
    plain,
    rule,
)
from streamcut.views.tables import percent

_VERDICT_SYMBOLS = {"met": "circle", "inconclusive": "diamond", "not_met": "x"}


def pareto(subsets: pd.DataFrame, cost_label: str, quality_label: str) -> go.Figure:
    front = subsets[subsets["pareto"]].sort_values("cost")
    line = {"color": GREY, "shape": "hv", "dash": "dot"}
    traces = [
        go.Scatter(
            x=front["cost"],
            y=percent(front["quality"]),
            mode="lines",
            line=line,
            name="Pareto front",
            hoverinfo="skip",
        )
    ]
    for verdict, symbol in _VERDICT_SYMBOLS.items():
        with_verdict = subsets[subsets["verdict"] == verdict]
        labels = all_plain((" + ".join(streams) for streams in with_verdict["streams"]), 200)
        traces.append(
            go.Scatter(
                x=with_verdict["cost"],
                y=percent(with_verdict["quality"]),
                mode="markers",
                name=f"Would be {words.VERDICTS[verdict].lower()}",
                marker={"size": 11, "symbol": symbol, "color": VERDICT_COLOURS[verdict]},
                customdata=labels,
                hovertemplate="%{customdata}: %{y:.2f}%<extra></extra>",
            )
        )
    whole = (subsets["cost"] % 1 == 0).all()
    return figure(
        traces, cost_label, f"{plain(quality_label)} (%)", xaxis={"dtick": 1} if whole else {}
    )


def cascade(curve: pd.DataFrame, threshold: float, cost_label: str) -> go.Figure:
    chosen = curve.iloc[[round(threshold * 100)]]
    hover = "Threshold %{customdata:.2f}: %{y:.2f}% at %{x:.2f}<extra></extra>"
    traces = [
        go.Scatter(
            x=points["cost"],
            y=percent(points["accuracy"]),
            customdata=points["threshold"],
            hovertemplate=hover,
            **style,
        )
        for points, style in (
            (curve, {"name": "Thresholds from 0 to 1", "mode": "lines", "line_color": BLUE}),
            (
                chosen,
                {"name": "Your threshold", "mode": "markers", "marker": {"color": RED, "size": 12}},
            ),
        )
    ]
    whole = rule(y=100 * curve["accuracy"].iloc[-1], dash="dot") | {
        "name": "Always all streams",
        "showlegend": True,
    }
    return figure(
        traces, f"Mean {cost_label[0].lower()}{cost_label[1:]}", "Top-1 (%)", shapes=[whole]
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
