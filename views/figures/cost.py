"""Figures of time, and of the trade between cost and quality."""

from collections.abc import Mapping

import pandas as pd
import plotly.graph_objects as go

from queries.explore import Calibration
from queries.latency import ROLES, Regime, Summary
from views import words
from views.figures import (
    BLUE,
    GREY,
    PALETTE,
    RED,
    ROLE_COLOURS,
    VERDICT_COLOURS,
    all_plain,
    figure,
    plain,
    rule,
)
from views.tables import percent

_STAGES = {
    "access": "Read and resample",
    "transfer": "Transfer",
    "modalities": "Forms",
    "fusion": "Fusion",
}
_VERDICT_SYMBOLS = {"met": "circle", "inconclusive": "diamond", "not_met": "x"}


def times(summary: Summary, regime: Regime) -> go.Figure:
    totals = summary.totals[summary.totals["regime"] == regime.name]
    traces = [
        go.Box(
            x=totals.loc[totals["role"] == role, "ms"],
            name=role.title(),
            marker_color=ROLE_COLOURS[role],
            boxmean=True,
        )
        for role in ROLES
    ]
    axes = {"xaxis": {"rangemode": "tozero"}, "yaxis": {"autorange": "reversed"}}
    return figure(traces, "Time for one clip (ms)", "", 200, showlegend=False, **axes)


def stages(regime: Regime) -> go.Figure:
    systems = regime.reference.stages_ms, regime.candidate.stages_ms
    forwards = [stage for stage in systems[0] | systems[1] if stage not in _STAGES]
    colours = dict(zip(_STAGES, ("#5D626B", "#787D86", "#9EA3AB", "#C2C6CC"), strict=True))
    colours |= {stage: PALETTE[index % (len(PALETTE) - 1)] for index, stage in enumerate(forwards)}
    traces = [
        go.Bar(
            y=[role.title() for role in ROLES],
            x=[own.get(stage, 0) for own in systems],
            orientation="h",
            name=_STAGES.get(stage)
            or plain(stage.removeprefix("forward").strip() or "All networks"),
            marker_color=colours[stage],
            hovertemplate="%{x:.3f} ms",
        )
        for stage in ("access", "transfer", "modalities", *forwards, "fusion")
    ]
    return figure(
        traces,
        "Mean time for one clip (ms)",
        "",
        220,
        barmode="stack",
        yaxis={"autorange": "reversed"},
    )


def reads_against_accuracy(found: pd.DataFrame, reference: str, candidate: str) -> go.Figure:
    """The paper's Figure 1a."""
    base = found.loc[found["name"] == reference, "accuracy"].iloc[0]
    points = go.Scatter(
        x=percent(found["read_reduction"]),
        y=percent(found["accuracy"] - base),
        text=all_plain(found["name"]),
        mode="markers+text",
        textposition="top center",
        cliponaxis=False,
        marker={
            "size": 12,
            "color": [RED if name == candidate else BLUE for name in found["name"]],
        },
        hovertemplate="%{text}: %{x:.1f}% fewer reads, %{y:+.2f} pp<extra></extra>",
    )
    return figure(
        [points], "Fewer source frames read (%)", "Top-1 difference (pp)", shapes=[rule(y=0)]
    )


def savings_against_ceilings(found: pd.DataFrame, required: float) -> go.Figure:
    """The paper's Figure 1b."""
    timed = found.dropna(subset="saving")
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
    line = rule(y=100 * required, colour=RED, dash="dash") | {
        "name": "Required",
        "showlegend": True,
    }
    return figure(traces, "", "Saving in time (%)", xaxis={"type": "category"}, shapes=[line])


def pareto(found: pd.DataFrame, cost_label: str, quality_label: str) -> go.Figure:
    front = found[found["pareto"]].sort_values("cost")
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
        own = found[found["verdict"] == verdict]
        labels = all_plain((" + ".join(streams) for streams in own["streams"]), 200)
        traces.append(
            go.Scatter(
                x=own["cost"],
                y=percent(own["quality"]),
                mode="markers",
                name=f"Would be {words.VERDICTS[verdict].lower()}",
                marker={"size": 11, "symbol": symbol, "color": VERDICT_COLOURS[verdict]},
                customdata=labels,
                hovertemplate="%{customdata}: %{y:.2f}%<extra></extra>",
            )
        )
    whole = (found["cost"] % 1 == 0).all()
    return figure(
        traces, cost_label, f"{plain(quality_label)} (%)", xaxis={"dtick": 1} if whole else {}
    )


def cascade(curve: pd.DataFrame, threshold: float, cost_label: str) -> go.Figure:
    chosen = curve.iloc[[round(threshold * 100)]]
    hover = "Threshold %{customdata:.2f}: %{y:.2f}% at %{x:.2f}<extra></extra>"
    traces = [
        go.Scatter(
            x=own["cost"],
            y=percent(own["accuracy"]),
            customdata=own["threshold"],
            hovertemplate=hover,
            **style,
        )
        for own, style in (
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
            x=percent(own.bins["confidence"]),
            y=percent(own.bins["accuracy"]),
            customdata=own.bins["samples"],
            name=role.title(),
            mode="lines+markers",
            marker={"color": ROLE_COLOURS[role], "symbol": index, "size": 8},
            hovertemplate="%{y:.1f}% right at %{x:.1f}% confidence, %{customdata:,} samples",
        )
        for index, (role, own) in enumerate(calibrations.items())
    ]
    return figure(traces, "Confidence (%)", "Right (%)", 400)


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
