"""Plotly figures. Colours are Okabe and Ito's, which stay apart for colour-blind readers."""

import html
from collections.abc import Iterable

import plotly.graph_objects as go

BLUE, ORANGE, GREEN, RED = "#1F83C3", "#E69F00", "#009E73", "#D55E00"
SKY, PINK, GREY = "#56B4E9", "#CC79A7", "#8A8F98"
PALETTE = (BLUE, ORANGE, GREEN, PINK, SKY, RED, "#B8A900", GREY)
ROLE_COLOURS = {"reference": GREY, "candidate": BLUE}
LOSS, GAIN = RED, BLUE
VERDICT_COLOURS = {"met": GREEN, "inconclusive": ORANGE, "not_met": RED}


def plain(text: object, longest: int = 80) -> str:
    """Plotly reads tags in its labels, and these come from users' files."""
    text = str(text)
    ending = longest // 3  # names often differ only there
    short = text if len(text) <= longest else f"{text[: longest - ending - 1]}…{text[-ending:]}"
    return html.escape(short, quote=False).replace("%{", "%&#123;")


def all_plain(texts: Iterable[object], longest: int = 80) -> list[str]:
    return [plain(text, longest) for text in texts]


def figure(
    traces: Iterable[object], x: str, y: str, height: int = 360, **layout: object
) -> go.Figure:
    common = {
        "height": height,
        "margin": {"l": 10, "r": 10, "t": 36, "b": 10},
        "legend": {
            "orientation": "h",
            "x": 0,
            "y": 1.0,
            "yanchor": "bottom",
            "traceorder": "normal",
        },
        "xaxis": {"title": {"text": x}, "automargin": True},
        "yaxis": {"title": {"text": y}, "automargin": True},
    }
    for key, value in layout.items():
        default = common.get(key)
        common[key] = (
            default | value if isinstance(default, dict) and isinstance(value, dict) else value
        )
    return go.Figure(list(traces), common)


def room_for(marks: int, pitch: int, labels: Iterable[str] = ()) -> dict[str, int]:
    """A figure's `meta`: the pixels for marks in a row, beside the labels of its other axis."""
    return {"least_width": 70 + 6 * max(map(len, labels), default=0) + marks * pitch}


def least_width(figure: go.Figure) -> int | None:
    return (figure.layout.meta or {}).get("least_width")


def rule(
    *, x: float | None = None, y: float | None = None, colour: str = GREY, dash: str = "solid"
) -> dict[str, object]:
    """A line across the whole plot."""
    line = {"type": "line", "line": {"color": colour, "width": 1.5, "dash": dash}}
    if x is None:
        return {**line, "xref": "paper", "x0": 0, "x1": 1, "y0": y, "y1": y}
    return {**line, "yref": "paper", "y0": 0, "y1": 1, "x0": x, "x1": x}


def named_ticks(labels: list[str]) -> dict[str, object]:
    """Positions stand in for labels, so that two equal labels never merge."""
    ticks = {"tickvals": list(range(len(labels))), "ticktext": labels}
    return {**ticks, "zeroline": False, "ticklabeloverflow": "allow"}  # or the last may be hidden
