"""Figures of a search's answer."""

import pandas as pd
import plotly.graph_objects as go

from streamcut.queries.search.answer import SearchAnswer
from streamcut.queries.search.margins import leading_endpoint
from streamcut.views.figures import BLUE, GREY, ORANGE, all_plain, figure, named_ticks, plain
from streamcut.views.tables import percent
from streamcut.views.words import about_search, named

_HEIGHT = 290
_BAR_HEIGHT = 18


def saving_against_loss(
    answer: SearchAnswer, savings: pd.DataFrame, loss: float | None
) -> go.Figure:
    """Steps, since what is certified at one margin is certified at every wider one."""
    shown = savings.index[savings["loss"] == loss].tolist()
    traces = [
        go.Scatter(
            y=percent(savings["saving"]),
            mode="lines+markers",
            line={"color": BLUE, "shape": "hv"},
            marker={"color": [BLUE if found else GREY for found in savings["found"]], "size": 7},
            customdata=savings["loss"],
            hovertemplate="%{y:.1f}% at %{customdata} pp<extra></extra>",
            cliponaxis=False,
        ),
        go.Scatter(
            x=shown,
            y=percent(savings["saving"][shown]),
            text=[about_search.share(saving) for saving in savings["saving"][shown]],
            mode="markers+text",
            textposition="top center",
            marker={"color": ORANGE, "size": 13},
            hoverinfo="skip",
            cliponaxis=False,
        ),
    ]
    endpoint = named(leading_endpoint(answer.walk.evidence.protocol))
    return figure(
        traces,
        f"Acceptable loss in {plain(endpoint, 30)} (pp)",
        "Certified saving (%)",
        _HEIGHT,
        xaxis=named_ticks([f"{value:g}" for value in savings["loss"]]) | {"showgrid": False},
        yaxis={"range": [0, 100]},
        margin={"t": 20},
        showlegend=False,
    )


def stops(answer: SearchAnswer) -> go.Figure:
    """A bar for each stage of a cascade, with that as its customdata."""
    names = about_search.stage_names(answer.system)
    shares, places = answer.stops[: len(names)], range(len(names))
    bars = go.Bar(
        x=percent(shares),
        y=list(places),
        orientation="h",
        text=[about_search.share(share) for share in shares],
        textposition="outside",
        constraintext="none",
        cliponaxis=False,
        marker_color=BLUE,
        customdata=[[place] for place in places],
        hovertemplate="%{x:.2f}% stop here<extra></extra>",
    )
    return figure(
        [bars],
        "Stop here (%)",
        "",
        max(_HEIGHT, 80 + _BAR_HEIGHT * len(names)),
        showlegend=False,
        xaxis={"range": [0, 112], "tickvals": [0, 25, 50, 75, 100]},
        yaxis=named_ticks(all_plain(names, 24)) | {"autorange": "reversed"},
        margin={"t": 20},
        hovermode="y",  # so that a click finds a bar that is too short to see
    )
