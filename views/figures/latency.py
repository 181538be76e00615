"""Figures of one timing."""

import plotly.graph_objects as go

from streamcut.queries.latency import ROLES, Regime, TimingSummary
from streamcut.views.figures import (
    PALETTE,
    ROLE_COLOURS,
    figure,
    plain,
    room_for,
)

_STAGES = {
    "access": "Read and resample",
    "transfer": "Transfer",
    "modalities": "Forms",
    "fusion": "Fusion",
}


def times(summary: TimingSummary, regime: Regime) -> go.Figure:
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
            x=[stage_ms.get(stage, 0) for stage_ms in systems],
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
        180 + 20 * (len(traces) // 4),
        barmode="stack",
        yaxis={"autorange": "reversed"},
        meta=room_for(4, 130),  # the legend's columns
    )
