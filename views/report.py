"""A study as one HTML page that needs no network."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeAlias

import plotly.graph_objects as go
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from streamcut.data import VERSION
from streamcut.data.errors import InputError
from streamcut.data.store.records import Study
from streamcut.queries import slices, systems, timings
from streamcut.queries.pairs import transitions
from streamcut.queries.search import margins
from streamcut.queries.search.answer import SearchAnswer
from streamcut.views import words
from streamcut.views.figures import decisions as decision_figures
from streamcut.views.figures import latency as latency_figures
from streamcut.views.figures import plain
from streamcut.views.figures import quality as quality_figures
from streamcut.views.figures import searches as search_figures
from streamcut.views.glossary import GLOSSARY
from streamcut.views.html import render
from streamcut.views.tables import Table, decisions, frames, inventory, latency, quality, searches
from streamcut.views.words import about_search, about_study, about_time, about_verdict

if TYPE_CHECKING:
    from streamcut.library.result import Result

Block: TypeAlias = str | Table | go.Figure
_TRANSITIONS, _HARDEST = 25, 10
_METHOD = (
    "Both systems decide on the same samples, from the same stored scores. For each endpoint the "
    "clusters are resampled with replacement, and the family's error rate is divided among the "
    "endpoints. The bounds hold for these trained networks, and not for a retraining."
)


@dataclass(frozen=True, eq=False, kw_only=True)
class Report:
    study: Study
    version: int | None
    verdict: str | None
    lead: str
    notices: list[str]
    sections: dict[str, list[Block]]

    @property
    def tables(self) -> list[Table]:
        blocks = (block for section in self.sections.values() for block in section)
        return [replace(b, simulated=self.study.simulated) for b in blocks if isinstance(b, Table)]

    def html(self) -> str:
        return render(
            "report",
            report=self,
            words=words,
            notices=self.notices,
            glossary=GLOSSARY,
            version=VERSION,
            plotly=Markup(get_plotlyjs()),
            embed=_embed,
        )


def _embed(figure: go.Figure) -> Markup:
    figure.update_layout(template="plotly_white")
    config = {"displayModeBar": False}
    return Markup(figure.to_html(full_html=False, include_plotlyjs=False, config=config))


def _verdict(result: "Result") -> list[Block]:
    comparison, margins, names = result.comparison, result.margins, result.study.class_names
    estimates, alpha = comparison.estimates, result.evidence.protocol.endpoint_alpha
    return [
        quality.endpoints(comparison),
        quality_figures.bounds(estimates, margins),
        about_verdict.paper_rule(estimates, margins),
        about_verdict.missed(comparison),
        *(
            f"{e.endpoint.name}: {about_verdict.endpoint(e.endpoint, names)}. "
            f"{about_verdict.reason(e, e.endpoint.margin, alpha)} {about_verdict.tipping(e)}"
            for e in estimates
        ),
    ]


def _search(result: "Result", answer: SearchAnswer) -> list[Block]:
    by_loss, protocol = margins.savings_by_loss(answer), result.evidence.protocol
    blocks: list[Block] = [about_search.NO_FRESH_DATA]  # the answer is in the lead, just above
    if answer.found:
        blocks += [about_search.how_to_run(answer), searches.stages(answer)]
    if answer.system.is_cascade:
        blocks.append(search_figures.stops(answer))
    blocks += [
        "The same search at other margins, all moved in proportion. Only the study's own margins "
        "give its verdict.",
        search_figures.saving_against_loss(answer, by_loss, margins.own_loss(protocol)),
        searches.savings(answer, by_loss),
    ]
    for column in dict.fromkeys([None, protocol.cluster]) if answer.system.is_cascade else ():
        hardest = slices.hardest(slices.by_level(result.comparison, column)).head(_HARDEST)
        blocks += [about_search.who_needs(hardest, column), searches.hardest(hardest, column)]
    return blocks


def _who_pays(result: "Result") -> dict[str, list[Block]]:
    counts, shifts, names = result.paired, result.by_class, result.study.class_names
    moves = transitions(result.comparison.pair).head(_TRANSITIONS)
    sections: dict[str, list[Block]] = {
        "Decisions": [
            about_verdict.decisions(counts),
            decisions.paired(counts),
            decisions.rates(counts),
            decisions.transitions(moves, names),
        ],
        "Classes": [
            words.DESCRIPTIVE,
            decisions.class_groups(slices.class_summary(shifts)),
            decision_figures.shifts(shifts, "Class", "Change in recall (pp)"),
            decisions.classes(shifts.sort_values("delta", kind="stable")),
        ],
    }
    if column := result.evidence.protocol.cluster:
        levels = result.by_group(column)
        chart = decision_figures.shifts(levels, plain(column), "Top-1 difference (pp)")
        sections["Clusters"] = [words.DESCRIPTIVE, chart, decisions.groups(levels, column)]
    return sections


def _latency(result: "Result") -> list[Block]:
    key, summary = result.timing_key, result.timing
    if key is None or summary is None:
        return ["This pair has not been timed. `streamcut latency` does that."]
    return [
        about_time.timing_setting(summary.timing),
        *about_time.timing_caveats(summary),
        latency.savings(summary, timings.judged_against(result.comparison, key)),
        latency.spread(summary),
        latency_figures.stages(summary.regime),
    ]


def build_report(result: "Result") -> Report:
    if result.is_what_if:
        raise InputError("a what-if has no report. Compare with its settings, and report that.")
    comparison, evidence, study = result.comparison, result.evidence, result.study
    estimates, judged = comparison.estimates, result.verdict is not None
    search = result.search
    differs = search is None or search.found  # or else the candidate is the reference itself
    sections = {"Search": _search(result, search)} if search else {}
    if judged and differs:
        sections["Verdict"] = _verdict(result)
    sections["Systems"] = [
        quality.systems(evidence),
        *(f"{name} = {about_study.system(system)}" for name, system in study.systems.items()),
        f"Below, the reference is {comparison.reference_name} and the candidate is "
        f"{comparison.candidate_name}.",
    ]
    if differs:
        sections |= _who_pays(result) | {"Latency": _latency(result)}
    temporal_table = systems.temporal(evidence, comparison.reference_name)
    if temporal_table is not None and temporal_table["frames"].nunique() > 1:
        sections["Frames"] = [frames.temporal(temporal_table)]
    if judged and differs:
        sections["Robustness"] = [
            quality.bounds(estimates),
            quality.leave_one_out(estimates),
            latency.with_required_saving(
                quality.margin_sweep(estimates),
                "Study",
                [result.saving_verdict] * len(quality.SWEEP_PP),
            ),
        ]
    if judged:
        sections["Method"] = [_METHOD, about_verdict.resampling(comparison)]
    sections["Provenance"] = [
        inventory.runs(study, evidence.source.provenance()),
        quality.history(result.history()),
    ]
    notes = evidence.source.notes()
    sections["Notes"] = [inventory.notes(notes) if notes else "There are no notes."]
    lead = ["No protocol judges this pair, so there is no verdict."]
    if judged:
        lead = [
            about_verdict.answer(result),
            about_time.saving(result) if differs else about_search.NOTHING_FOUND,
            about_verdict.standing(result),
        ]
    return Report(
        study=study,
        version=result.stored.version if result.stored else None,
        verdict=result.verdict,
        lead=" ".join(lead),
        notices=about_study.notices(result),
        sections=sections,
    )
