"""Figures of the bounds and of their robustness."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from streamcut.queries.verdict import Estimate
from streamcut.views import words
from streamcut.views.figures import (
    BLUE,
    GREY,
    ORANGE,
    PALETTE,
    PINK,
    RED,
    all_plain,
    figure,
    named_ticks,
    plain,
    room_for,
    rule,
)
from streamcut.views.tables import percent

DIFFERENCE = "Candidate minus reference (pp)"
_MOST_CLUSTERS_SHOWN = 40


def row_label(estimate: Estimate, margin: float) -> str:
    verdict = words.VERDICTS[estimate.verdict(margin)]
    return f"{plain(estimate.endpoint.title, 38)}: {verdict.lower()}"


def bounds(
    estimates: Sequence[Estimate], margins: Sequence[float], *, will_move: bool = False
) -> go.Figure:
    """The paper's Figure 2, with the cautious bound added. A report's script moves the margins."""
    rows = list(range(len(estimates)))

    def marks(
        name: str, values: Sequence[float | None], symbol: str, colour: str, size: int
    ) -> go.Scatter:
        marker = {
            "symbol": symbol,
            "color": colour,
            "size": size,
            "line": {"color": colour, "width": 2.5},
        }
        hover = f"{name}: %{{x:+.3f}} pp<extra></extra>"
        return go.Scatter(
            x=percent(values), y=rows, name=name, mode="markers", marker=marker, hovertemplate=hover
        )

    spans = [x for e in estimates for x in (e.bootstrap_bound, e.delta, None)]
    traces = [
        go.Scatter(
            x=percent(spans),
            y=np.repeat(rows, 3),
            mode="lines",
            line={"color": BLUE, "width": 3},
            showlegend=False,
            hoverinfo="skip",
        ),
        marks("Difference", [e.delta for e in estimates], "circle", BLUE, 10),
        marks("Bootstrap bound", [e.bootstrap_bound for e in estimates], "line-ns", BLUE, 14),
        marks("Cautious bound", [e.cautious_bound for e in estimates], "diamond-open", ORANGE, 10),
        marks("Margin", margins, "line-ns", RED, 22),
    ]
    if any(e.search_bound is not None for e in estimates):
        lowest = [e.search_bound for e in estimates]
        traces.append(marks("Search bound", lowest, "x-thin", PINK, 9))
    protocol_margins = [e.endpoint.margin for e in estimates]
    if (has_moved := not np.allclose(protocol_margins, margins)) or will_move:
        own = marks("The study's margin", protocol_margins, "line-ns", GREY, 20)
        traces.append(own.update(visible=has_moved, zorder=-1))
    # Above their rows: beside them, they would leave a phone no room for the plot.
    labels = [
        {
            "text": row_label(e, margin),
            "xref": "paper",
            "x": 0,
            "xanchor": "left",
            "y": row,
            "yshift": 24,
            "showarrow": False,
            "font": {"size": 14},
        }
        for row, e, margin in zip(rows, estimates, margins, strict=True)
    ]
    return figure(
        traces,
        DIFFERENCE,
        "",
        140 + 58 * len(rows),
        yaxis=named_ticks([""] * len(rows))
        | {"showticklabels": False, "title": None, "range": [len(rows) - 0.6, -0.8]},
        shapes=[rule(x=0)],
        annotations=labels,
    )


def distribution(estimate: Estimate) -> go.Figure:
    """Mirrored about the estimate, as the basic bound reads it, so it cuts the left tail."""
    mirrored = percent(2 * estimate.delta - estimate.replicates)
    counts, edges = np.histogram(mirrored, 48)
    centres, bound = (edges[:-1] + edges[1:]) / 2, 100 * estimate.bootstrap_bound
    bars = go.Bar(
        x=centres,
        y=counts,
        width=edges[1] - edges[0] if np.ptp(mirrored) else 0.02,
        marker_color=np.where(centres < bound, GREY, BLUE),
        hovertemplate="%{y:,} resamples near %{x:+.2f} pp<extra></extra>",
        showlegend=False,
    )
    lines = [
        go.Scatter(
            x=[x, x],
            y=[0, counts.max()],
            mode="lines",
            name=name,
            line={"color": colour, "dash": dash},
        )
        for name, x, colour, dash in (
            ("Bootstrap bound", bound, BLUE, "dot"),
            ("Cautious bound", percent([estimate.cautious_bound])[0], ORANGE, "dash"),
            ("The study's margin", estimate.endpoint.margin_pp, RED, "solid"),
        )
    ]
    return figure([bars, *lines], DIFFERENCE, "Resamples", 280)


def leave_one_out(estimates: Sequence[Estimate], levels: list[str], column: str) -> go.Figure:
    estimates = [e for e in estimates if np.isfinite(e.left_out).any()]
    influence = np.nan_to_num([abs(e.left_out - e.delta) for e in estimates]).max(axis=0)
    shown = np.sort(np.argsort(-influence, kind="stable")[:_MOST_CLUSTERS_SHOWN])
    colours = [PALETTE[index % len(PALETTE)] for index in range(len(estimates))]
    traces = [
        go.Scatter(
            x=np.arange(len(shown)) + 0.4 * ((index + 0.5) / len(estimates) - 0.5),
            y=percent(e.left_out[shown]),
            mode="markers",
            name=plain(e.endpoint.title),
            marker={"color": colours[index], "size": 9, "symbol": index % 5},
            hovertemplate="%{y:+.3f} pp",
        )
        for index, e in enumerate(estimates)
    ]
    title = f"The {plain(column)} left out"
    title += f"<br>(the {len(shown)} most influential)" if len(shown) < len(levels) else ""
    return figure(
        traces,
        title,
        "Difference (pp)",
        xaxis=named_ticks(all_plain((words.level_name(levels[index]) for index in shown), 18))
        | {"range": [-0.5, len(shown) - 0.5]},
        shapes=[
            rule(y=100 * e.delta, colour=c, dash="dot")
            for e, c in zip(estimates, colours, strict=True)
        ],
        showlegend=True,
        meta=room_for(len(shown), 14),
    )
