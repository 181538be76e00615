"""A clip as an animation."""

import numpy as np
import plotly.graph_objects as go

from streamcut.data.clips.clip import Frames
from streamcut.data.layouts import Layout
from streamcut.views.figures import BLUE, ORANGE, figure

_MOST_FRAMES = 120
_FRAME_MS = 50


def has_depth(frames: Frames) -> bool:
    return frames.shape[-1] == 3 and bool(frames[..., 2].any())


def animation(frames: Frames, layout: Layout, *, in_3d: bool) -> go.Figure:
    shown = np.unique(np.linspace(0, len(frames) - 1, _MOST_FRAMES).round().astype(int))
    # A missing joint is all zeros. It becomes a gap, as does the step from one bone to the next.
    points = np.where(frames.any(axis=-1, keepdims=True), frames, np.nan)[shown]
    points[..., 1] *= -1 if layout.y_down else 1
    bones = points[:, :, np.array(layout.links)]  # (T, M, bones, 2, C)
    lines = np.concatenate([bones, np.full_like(bones[:, :, :, :1], np.nan)], axis=3)
    lines = lines.reshape(*points.shape[:2], -1, points.shape[-1])

    def people(step: int) -> list[dict[str, object]]:
        kind, axes = (
            ("scatter3d", {"x": 0, "y": 2, "z": 1}) if in_3d else ("scatter", {"x": 0, "y": 1})
        )
        return [{"type": kind, **{a: line[:, i] for a, i in axes.items()}} for line in lines[step]]

    traces = [
        trace
        | {"mode": "lines+markers", "name": f"Person {slot + 1}", "hoverinfo": "skip"}
        | {
            "line": {"color": colour, "width": 5 if in_3d else 3},
            "marker": {"size": 3 if in_3d else 6},
        }
        for slot, (trace, colour) in enumerate(zip(people(0), (BLUE, ORANGE), strict=False))
    ]
    low, high = (
        bound(points, axis=(0, 1, 2)) if np.isfinite(points).any() else np.zeros(3)
        for bound in (np.nanmin, np.nanmax)
    )
    reach = 0.55 * float((high - low).max())
    axes = [
        {"range": [mid - reach, mid + reach], "showticklabels": False} for mid in (low + high) / 2
    ]
    hidden = {"visible": False}

    def play(which: object, duration: int) -> list[object]:
        frame = {"duration": duration, "redraw": in_3d}
        at_once = {"transition": {"duration": 0}, "mode": "immediate"}
        return [which, {"frame": frame, "fromcurrent": which is None, **at_once}]

    buttons = [
        {"label": "Play", "method": "animate", "args": play(None, _FRAME_MS)},
        {"label": "Pause", "method": "animate", "args": play([None], 0)},
    ]
    steps = [
        {"label": str(n + 1), "method": "animate", "args": play([str(n + 1)], 0)} for n in shown
    ]
    menu = {"type": "buttons", "buttons": buttons, "direction": "left", "showactive": False}
    menu |= {
        "x": 0,
        "y": 1.08,
        "xanchor": "left",
        "bgcolor": "#E6E9EE",
        "font": {"color": "#1B1F27"},
    }
    scene: dict[str, object] = {}
    if in_3d:
        scene = {f"{a}axis": axes[i] | {"title": ""} for a, i in zip("xyz", (0, 2, 1), strict=True)}
        scene |= {"aspectmode": "cube", "camera": {"eye": {"x": 0.7, "y": -1.6, "z": 0.4}}}
    result = figure(
        traces,
        "",
        "",
        440,
        xaxis=axes[0] | hidden,
        yaxis=axes[1] | hidden | {"scaleanchor": "x"},
        scene=scene,
        updatemenus=[menu],
        sliders=[
            {"steps": steps, "currentvalue": {"prefix": "Frame "}, "ticklen": 0, "minorticklen": 0}
        ],
        legend={"x": 1, "xanchor": "right"},
    )
    result.frames = [{"name": str(n + 1), "data": people(step)} for step, n in enumerate(shown)]
    return result
