"""All that the report says at other margins, worked out for each position of each slider."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import TYPE_CHECKING, Any

from streamcut.queries.notices import stricter_clusters
from streamcut.queries.search.answer import SearchAnswer
from streamcut.queries.search.options import Options
from streamcut.queries.verdict import BEST_TO_WORST, Estimate
from streamcut.views import margin_range, overview, words
from streamcut.views.figures.quality import row_label
from streamcut.views.overview import Finding
from streamcut.views.report.blocks import column
from streamcut.views.tables import quality
from streamcut.views.words import about_time, about_verdict, precision

if TYPE_CHECKING:
    from streamcut.library.result import Result

MOST_POSITIONS = 6500  # of all sliders together
_SENTENCES = {
    "met": "At these margins, the evidence rules out a loss beyond the margin on every endpoint.",
    "inconclusive": "At these margins, the evidence is too thin to rule out a larger loss.",
    "not_met": "At these margins, a larger loss is not ruled out on at least one endpoint.",
}
_NO_CANDIDATE = (
    "The study's search found no candidate to judge. What it would certify at these margins is "
    "shown below."
)
_HELD = " The what-if judges the same candidate; the cheapest at these margins is shown below."
_FEW_OPTIONS = (
    "This file holds the search's answers for some margins only. A search at exactly these may "
    "save more."
)


@dataclass(frozen=True, eq=False, kw_only=True)
class Slider:
    estimate: Estimate
    margins_pp: list[float]  # at each position
    texts: dict[str, list[Any]]  # the same, by the name that the page asks for

    @property
    def title(self) -> str:
        return self.estimate.endpoint.title

    @property
    def own(self) -> int:
        return self.margins_pp.index(self.estimate.endpoint.margin_pp)

    def shown(self, name: str) -> Any:
        return self.texts[name][self.own]

    @property
    def zones(self) -> str:
        """The colours of its track, as the stops of a CSS gradient."""
        if not self.shown("verdict"):
            return "var(--none) 0 100%"
        stops, passed = [], 0
        for rank, run in groupby(self.texts["rank"]):
            passed += len(list(run))
            share = (passed - 0.5) / (len(self.margins_pp) - 1)
            stops.append(f"var(--{BEST_TO_WORST[rank]}) 0 {share:.2%}")
        return ", ".join(stops)


@dataclass(frozen=True, kw_only=True)
class Headline:
    rank: int  # the highest of the endpoints'
    verdict: str | None
    label: str
    text: str


@dataclass(frozen=True, eq=False, kw_only=True)
class WhatIfs:
    sliders: list[Slider]
    headlines: list[Headline]
    standing: str
    own_notices: list[str]  # those that other margins replace
    certified: list[Finding]  # the cheapest first, and last the reference
    last_positions: list[list[int]]  # at which each of them is certified

    @property
    def lookup(self) -> dict[str, Any]:
        texts = [{name: column(each) for name, each in s.texts.items()} for s in self.sliders]
        return {"endpoints": texts, "options": self.last_positions}


def reason(estimate: Estimate, margin: float, alpha: float) -> str:
    verdict = words.VERDICTS[estimate.verdict(margin)]
    return f"{verdict}. {about_verdict.reason(estimate, margin, alpha)}"


def _margins_pp(estimate: Estimate, most: int) -> list[float]:
    """The dashboard's steps. If they are too many, some, and all at which the verdict tips."""
    steps = round(margin_range.reach_pp(estimate) / margin_range.STEP_PP)
    grid = [round(-step * margin_range.STEP_PP, 6) for step in range(steps + 1)]
    zones = [list(run) for _, run in groupby(grid, lambda pp: estimate.verdict(pp / 100))]
    edges = (zone[end] for zone in zones for end in (0, -1))
    return sorted({*grid[:: math.ceil(len(grid) / most)], *edges, estimate.endpoint.margin_pp})


def _figures(estimate: Estimate, margin: float, every: Sequence[Estimate]) -> str:
    lowest, digits = estimate.lower_bound, precision.of_estimates([estimate], [margin], every)
    bound = "no bound" if lowest is None else f"bound {words.pp(lowest, digits)}"
    return f"Difference {words.pp(estimate.delta, digits)}, {bound}"


def _slider(result: "Result", estimate: Estimate) -> Slider:
    comparison, alpha = result.comparison, result.evidence.protocol.endpoint_alpha
    margins_pp = _margins_pp(estimate, MOST_POSITIONS // len(comparison.estimates))
    margins, name = [pp / 100 for pp in margins_pp], estimate.endpoint.name
    every = comparison.estimates
    verdicts = [estimate.verdict(margin) for margin in margins]
    places = precision.of_margins(margins)
    rows = quality.at_margins(comparison, [estimate] * len(margins), margins).as_text()
    texts: dict[str, list[Any]] = {
        "rank": [*map(BEST_TO_WORST.index, verdicts)],
        "position": margins_pp,
        "margin": [words.pp(margin, places).removeprefix("+") for margin in margins],
        "verdict": [words.VERDICTS[verdict] for verdict in verdicts],
        "figures": [_figures(estimate, margin, every) for margin in margins],
        "label": [row_label(estimate, margin) for margin in margins],
        "reason": [reason(estimate, margin, alpha) for margin in margins],
        "notices": [" ".join(stricter_clusters(comparison, {name: m})) for m in margins],
        **{f"cell {heading}": rows[heading].tolist() for heading in rows},
    }
    return Slider(estimate=estimate, margins_pp=margins_pp, texts=texts)


def _headline(result: "Result", sliders: Sequence[Slider], rank: int) -> Headline | None:
    """The result itself judges one case of this rank, so a required saving counts too."""
    if result.search and not result.search.found:
        return Headline(rank=rank, verdict=None, label="What-if", text=_NO_CANDIDATE)
    case = {s.estimate.endpoint.name: s.margins_pp[0] for s in sliders}
    deciding = next((s for s in sliders if rank in s.texts["rank"]), None)
    if deciding is None or any(s.texts["rank"][0] > rank for s in sliders):
        return None
    case[deciding.estimate.endpoint.name] = deciding.margins_pp[deciding.texts["rank"].index(rank)]
    verdict, of_endpoints = str(result.what_if(margin=case).verdict), BEST_TO_WORST[rank]
    besides = "" if verdict == of_endpoints else f" {about_time.requirement(result)}"
    label = f"What-if: {words.VERDICTS[verdict].lower()}"
    return Headline(
        rank=rank, verdict=verdict, label=label, text=_SENTENCES[of_endpoints] + besides
    )


def _certified(answer: SearchAnswer, sliders: Sequence[Slider]) -> list[tuple[Finding, list[int]]]:
    options = Options(answer, [[pp / 100 for pp in slider.margins_pp] for slider in sliders])
    found = [(overview.certified(option.answer), list(option.last)) for option in options]
    nothing = overview.uncertified(
        f"No cheaper {answer.kind} {'' if options.are_all else 'in this file '}is certified at "
        "these margins."
    )
    found.append((nothing, [len(slider.margins_pp) for slider in sliders]))
    note = nothing.note if options.are_all else _FEW_OPTIONS
    return [(replace(finding, mark="What-if", note=note), last) for finding, last in found]


def work_out(result: "Result", answer: SearchAnswer | None) -> WhatIfs:
    """`answer` is that of a search at the study's own margins, where one can be run."""
    comparison = result.comparison
    sliders = [_slider(result, estimate) for estimate in comparison.estimates]
    if result.search and not result.search.found:  # the reference would pass against itself
        sliders = [replace(s, texts=_unjudged(s)) for s in sliders]
    headlines = (_headline(result, sliders, rank) for rank in range(len(BEST_TO_WORST)))
    own = {e.endpoint.name: e.endpoint.margin for e in comparison.estimates}
    certified = _certified(answer, sliders) if answer else []
    held = _HELD if result.search and result.search.found else ""
    return WhatIfs(
        sliders=sliders,
        headlines=list(filter(None, headlines)),
        standing=f"The study's own verdict is: {overview.label(result).lower()}.{held}",
        own_notices=list(stricter_clusters(comparison, own)),
        certified=[finding for finding, _ in certified],
        last_positions=[last for _, last in certified],
    )


def _unjudged(slider: Slider) -> dict[str, list[Any]]:
    count = len(slider.margins_pp)
    blank = dict.fromkeys(["verdict", "figures"], [""] * count)
    return {"rank": [0] * count, "margin": slider.texts["margin"], **blank}
