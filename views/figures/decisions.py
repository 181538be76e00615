"""Figures of changed decisions. Each mark's customdata starts with what a click on it selects."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from streamcut.queries.slices import OTHER_CLASSES
from streamcut.views.figures import (
    GAIN,
    GREY,
    LOSS,
    PALETTE,
    ROLE_COLOURS,
    all_plain,
    figure,
    named_ticks,
    plain,
    rule,
)
from streamcut.views.tables import percent

MOST_BARS = 400
_MOST_NAMED_BARS = 40


def transitions(changes: pd.DataFrame, names: tuple[str, ...], top: int = 12) -> go.Figure:
    changes = changes.head(top)
    moves = changes[["source", "target"]].to_numpy().tolist()
    parts = {
        "Lost": (changes["lost"], LOSS),
        "Gained": (changes["gained"], GAIN),
        "Wrong to other wrong": (changes["samples"] - changes["lost"] - changes["gained"], GREY),
    }
    traces = [
        go.Bar(
            x=counts.tolist(),
            orientation="h",
            name=name,
            marker_color=colour,
            customdata=moves,
            hovertemplate="%{x} samples",
        )
        for name, (counts, colour) in parts.items()
    ]
    labels = [f"{plain(names[a], 28)} → {plain(names[b], 28)}" for a, b in moves]
    xaxis = {"dtick": 1} if changes["samples"].max() < 8 else {}
    yaxis = {**named_ticks(labels), "autorange": "reversed"}
    return figure(
        traces, "Samples", "", 110 + 26 * len(moves), barmode="stack", xaxis=xaxis, yaxis=yaxis
    )


def confusion_difference(cells: pd.DataFrame, names: tuple[str, ...], top: int) -> go.Figure:
    """Only the rows and columns of the largest changes, so that any class count is legible."""
    errors = cells[cells["true"] != cells["predicted"]]
    ranked = errors.iloc[np.argsort(-errors["change"].abs().to_numpy(), kind="stable")]
    sides = ("true", "predicted")
    top_true, top_predicted = (ranked[side].unique()[:top] for side in sides)
    shown = errors[errors["true"].isin(top_true) & errors["predicted"].isin(top_predicted)]
    rows, columns = (np.unique(shown[side]) for side in sides)  # a cut can leave a class no cell
    largest = max(errors["change"].abs().max(), 3)
    traces = []
    for name, sign, colour in (("More of this error", 1, LOSS), ("Less of this error", -1, GAIN)):
        signed_cells = shown[shown["change"] * sign > 0]
        cells_of = signed_cells[["true", "predicted"]].to_numpy().tolist()
        traces.append(
            go.Scatter(
                x=np.searchsorted(columns, signed_cells["predicted"]),
                y=np.searchsorted(rows, signed_cells["true"]),
                name=name,
                mode="markers+text",
                text=[f"{change:+d}" for change in signed_cells["change"]],
                textfont={"color": "white", "size": 10},
                marker={
                    "color": colour,
                    "symbol": "square",
                    "size": 17 + 7 * signed_cells["change"].abs() / largest,
                },
                customdata=[[t, p, plain(names[t]), plain(names[p])] for t, p in cells_of],
                hovertemplate="%{customdata[2]} taken for %{customdata[3]}: %{text}<extra></extra>",
            )
        )
    xaxis = {
        **named_ticks(all_plain((names[c] for c in columns), 24)),
        "tickangle": -45,
        "showgrid": True,
    }
    yaxis = {
        **named_ticks(all_plain((names[c] for c in rows), 28)),
        "range": [len(rows) - 0.4, -0.6],
    }
    return figure(
        traces, "Predicted class", "True class", 230 + 26 * len(rows), xaxis=xaxis, yaxis=yaxis
    )


def shifts(shift_table: pd.DataFrame, x: str, y: str) -> go.Figure:
    """The paper's Figure 3: a bar for each row, coloured by class group, within its chance band."""
    shift_table = shift_table.dropna(subset="delta")
    if len(shift_table) > MOST_BARS:
        x += f" (the {MOST_BARS} largest changes)"
        shift_table = shift_table[
            shift_table["delta"].abs().rank(method="first", ascending=False) <= MOST_BARS
        ]
    shift_table, traces = shift_table.assign(place=range(len(shift_table))), []
    if "band" in shift_table:
        band = percent(shift_table["band"])
        traces.append(
            go.Bar(
                x=shift_table["place"],
                y=2 * band,
                base=-band,
                width=1,
                name="Chance band",
                hoverinfo="skip",
                marker={"color": "rgba(138,143,152,0.18)", "line_width": 0},
            )
        )
    kinds = sorted(shift_table["group"].unique(), key=lambda kind: kind == OTHER_CLASSES)
    for index, kind in enumerate(kinds):
        group_shifts = shift_table[shift_table["group"] == kind]
        counts = zip(
            group_shifts.index,
            all_plain(group_shifts["name"]),
            group_shifts["samples"],
            group_shifts["lost"],
            group_shifts["gained"],
            strict=True,
        )
        traces.append(
            go.Bar(
                x=group_shifts["place"],
                y=percent(group_shifts["delta"]),
                width=0.8,
                name=plain(kind),
                marker_color=GREY if kind == OTHER_CLASSES else PALETTE[index % len(PALETTE)],
                customdata=[list(row) for row in counts],
                hovertemplate="%{customdata[1]}: %{y:+.2f} pp<br>%{customdata[3]} lost and "
                "%{customdata[4]} gained of %{customdata[2]:,}<extra></extra>",
                showlegend=len(kinds) > 1,
            )
        )
    named = len(shift_table) <= _MOST_NAMED_BARS
    xaxis = named_ticks(all_plain(shift_table["name"], 24)) if named else {"showticklabels": False}
    title = x if named else f"{x}; point at a bar for its name"
    return figure(traces, title, y, 400, barmode="overlay", xaxis=xaxis, shapes=[rule(y=0)])


def leads(stream_leads: pd.DataFrame, true: str, rival: str) -> go.Figure:
    traces = [
        go.Bar(
            y=all_plain(role_leads["stream"]),
            x=role_leads["lead"],
            orientation="h",
            name=f"In the {role}",
            marker_color=ROLE_COLOURS[str(role)],
            hovertemplate="%{x:+.3f}",
        )
        for role, role_leads in stream_leads.groupby("role", sort=False)
    ]
    title = f"Weighted score: ← {plain(rival, 22)} | {plain(true, 22)} (true) →"
    yaxis = {"autorange": "reversed", "type": "category"}
    streams = stream_leads["stream"].nunique()
    return figure(
        traces,
        title,
        "",
        120 + 22 * (streams + min(streams, 6)),
        yaxis=yaxis,
        shapes=[rule(x=0)],
    )
