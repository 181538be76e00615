"""A result as a notebook shows it. Its figure is SVG, which needs no script and no network."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from streamcut.queries.claims import checked_claims
from streamcut.views import claims, figures, overview, seeds, summary, words
from streamcut.views.html import render
from streamcut.views.tables import quality
from streamcut.views.words import about_bounds, about_plan, about_study, about_verdict

if TYPE_CHECKING:
    from streamcut.library.result import Result

_AXIS_PIXELS = 20, 620


def _ticks(low: float, high: float) -> list[float]:
    """Round values that cover the range."""
    rough = max(high - low, 1e-4) / 5
    power = 10.0 ** math.floor(math.log10(rough))
    step = power * next(size for size in (1, 2, 5, 10) if size * power >= rough)
    return [step * n for n in range(math.floor(low / step - 0.1), math.ceil(high / step + 0.1) + 1)]


def _bounds_figure(result: "Result") -> dict[str, Any]:
    judged = list(zip(result.comparison.estimates, result.margins, strict=True))
    marks = [
        {
            "delta": e.delta,
            "bootstrap": e.bootstrap_bound,
            "cautious": e.cautious_bound,
            "search": e.search_bound,
            "margin": m,
        }
        for e, m in judged
    ]
    values = [0, *(value for row in marks for value in row.values() if value is not None)]
    ticks = _ticks(min(values), max(values))

    def place(value: float) -> float:
        return round(float(np.interp(value, (ticks[0], ticks[-1]), _AXIS_PIXELS)), 1)

    rows = [
        {name: None if value is None else place(value) for name, value in row.items()}
        | {"label": f"{e.endpoint.title}: {words.VERDICTS[e.verdict(margin)].lower()}"}
        for row, (e, margin) in zip(marks, judged, strict=True)
    ]
    labels = [(place(tick), f"{100 * tick:z.6g}".replace("-", "−")) for tick in ticks]
    return {"rows": rows, "ticks": labels, "zero": place(0)}


def as_html(result: "Result") -> str:
    verdict = result.verdict
    shown: dict[str, Any] = {"figure": None, "table": quality.systems(result.evidence), "lines": []}
    if verdict is not None:
        shown = {
            "figure": _bounds_figure(result),
            "table": quality.endpoints(result.comparison, result.margins),
            "lines": [about_bounds.MARGINS_AND_BOUNDS, about_verdict.standing(result)],
        }
    if settle := about_plan.would_settle(result):
        shown["lines"].insert(0, settle)
    if spread := seeds.spread_of(result):
        shown["lines"].append(" ".join(seeds.sentences(spread, result)))
    if checked := checked_claims(result.evidence):
        shown["lines"].append(claims.tally(checked))
    return render(
        "result",
        lead=summary.headline(result),
        colour=figures.VERDICT_COLOURS.get(verdict or "", figures.GREY),
        notices=about_study.notices(result),
        findings=overview.all_findings(result),
        palette=figures,
        **shown,
    )
