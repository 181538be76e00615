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
    PINK,
    ROLE_COLOURS,
    all_plain,
    figure,
    named_ticks,
    plain,
    room_for,
    rule,
)
from streamcut.views.tables import percent
from streamcut.views.words import OUTCOMES, level_name

MOST_BARS = 400
_MOST_NAMED_BARS, _MOST_NAMED_MARKS = 40, 3
_MOST_ROOMY_COLUMNS = 20


def transitions(changes: pd.DataFrame, names: tuple[str, ...], top: int = 12) -> go.Figure:
    changes = changes.head(top)
    moves = changes[["source", "target"]].to_numpy().tolist()
    parts = {
        "lost": (changes["lost"], LOSS),
        "gained": (changes["gained"], GAIN),
        "other_wrong": (changes["samples"] - changes["lost"] - changes["gained"], GREY),
    }
    traces = [
        go.Bar(
            x=[count or None for count in counts.tolist()],  # an empty segment would catch clicks
            orientation="h",
            name=OUTCOMES[outcome],
            marker_color=colour,
            customdata=[[*move, outcome] for move in moves],
            hovertemplate=f"{OUTCOMES[outcome]}: %{{x:,}}<extra></extra>",
        )
        for outcome, (counts, colour) in parts.items()
    ]
    labels = [f"{plain(names[a], 26)}<br>→ {plain(names[b], 24)}" for a, b in moves]
    xaxis = {"dtick": 1} if changes["samples"].max() < 8 else {}
    yaxis = {**named_ticks(labels), "autorange": "reversed"}
    return figure(
        traces,
        "Samples",
        "",
        110 + 36 * len(moves),
        barmode="stack",
        xaxis=xaxis,
        yaxis=yaxis,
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
    is_crowded = len(columns) > _MOST_ROOMY_COLUMNS
    pitch, traces = 18 if is_crowded else 24, []  # pixels from one column to the next
    for name, sign, colour in (("More of this error", 1, LOSS), ("Less of this error", -1, GAIN)):
        signed_cells = shown[shown["change"] * sign > 0]
        cells_of = signed_cells[["true", "predicted", "new", "mended"]].to_numpy().tolist()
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
                    "opacity": 1,
                    "size": 17 + (pitch - 18) * signed_cells["change"].abs() / largest,
                },
                customdata=[
                    [t, p, plain(names[t]), plain(names[p]), *counts] for t, p, *counts in cells_of
                ],
                hovertemplate="%{customdata[2]} taken for %{customdata[3]}: %{text}<br>"
                "%{customdata[4]} new and %{customdata[5]} mended<extra></extra>",
            )
        )
    xaxis = {
        **named_ticks(all_plain((names[c] for c in columns), 24)),
        "tickangle": -90 if is_crowded else -45,
        "range": [-0.6, len(columns) - 0.4],
        "showgrid": True,
    }
    labels = all_plain((names[c] for c in rows), 28)
    yaxis = {**named_ticks(labels), "range": [len(rows) - 0.4, -0.6]}
    return figure(
        traces,
        "Predicted class",
        "True class",
        230 + (pitch + 2) * len(rows),
        xaxis=xaxis,
        yaxis=yaxis,
        meta=room_for(len(columns), pitch, labels),
    )


def _marks_of(levels: pd.DataFrame) -> dict[str, object]:
    """Where each row's mark goes, what it selects and what it says when pointed at."""
    told = zip(
        levels.index,
        all_plain(levels["name"]),
        *(levels[count] for count in ("samples", "lost", "gained")),
        strict=True,
    )
    return {
        "x": levels["place"],
        "y": percent(levels["delta"]),
        "customdata": [list(row) for row in told],
        "hovertemplate": "%{customdata[1]}: %{y:+.2f} pp<br>%{customdata[3]} lost and "
        "%{customdata[4]} gained of %{customdata[2]:,}<extra></extra>",
    }


def _beyond_chance(levels: pd.DataFrame, bars: int) -> go.Scatter:
    """A few are named beside their marks, on the side that has room."""
    is_named = len(levels) <= _MOST_NAMED_MARKS
    return go.Scatter(
        **_marks_of(levels),
        name="Beyond chance",
        mode="markers+text" if is_named else "markers",
        text=all_plain(levels["name"], 32),
        textposition=["middle right" if x < bars / 2 else "middle left" for x in levels["place"]],
        marker={"symbol": "diamond", "size": 12, "color": PINK},
        cliponaxis=False,
        showlegend=True,
    )


def shifts(shift_table: pd.DataFrame, x: str, y: str) -> go.Figure:
    """The paper's Figure 3: a bar for each row, coloured by class group, within its chance band."""
    shift_table = shift_table.dropna(subset="delta")
    if len(shift_table) > MOST_BARS:
        x += f" (the {MOST_BARS} largest changes)"
        shift_table = shift_table[
            shift_table["delta"].abs().rank(method="first", ascending=False) <= MOST_BARS
        ]
    names = shift_table["name"].map(level_name)
    shift_table, traces = shift_table.assign(name=names, place=range(len(shift_table))), []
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
        traces.append(
            go.Bar(
                **_marks_of(shift_table[shift_table["group"] == kind]),
                width=0.8,
                name=plain(kind),
                marker_color=GREY if kind == OTHER_CLASSES else PALETTE[index % len(PALETTE)],
                showlegend=len(kinds) > 1,
            )
        )
    if "beyond_chance" in shift_table and (beyond := shift_table["beyond_chance"]).any():
        traces.append(_beyond_chance(shift_table[beyond], len(shift_table)))
    named = len(shift_table) <= _MOST_NAMED_BARS
    ticks = named_ticks(all_plain(shift_table["name"], 24)) if named else {"showticklabels": False}
    xaxis = {**ticks, "range": [-0.6, len(shift_table) - 0.4]}
    title = x if named else f"{x}<br>Point at a bar for its name"
    room = room_for(len(shift_table), 14) if named else None
    return figure(
        traces, title, y, 400, barmode="overlay", xaxis=xaxis, shapes=[rule(y=0)], meta=room
    )


def leads(stream_leads: pd.DataFrame) -> go.Figure:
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
    title = "Weighted score<br>← rival | true class →"
    yaxis = {"autorange": "reversed", "type": "category"}
    streams = stream_leads["stream"].nunique()
    return figure(
        traces,
        title,
        "",
        140 + 22 * (streams + min(streams, 6)),
        yaxis=yaxis,
        shapes=[rule(x=0)],
    )
