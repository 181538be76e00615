"""A study as one HTML page that needs no network."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import plotly.graph_objects as go
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from streamcut.data import VERSION
from streamcut.queries import catalogue, slices, systems, timings
from streamcut.queries.catalogue import StudyVersion
from streamcut.queries.evidence import Comparison, Evidence
from streamcut.queries.pairs import OutcomeCounts, transitions
from streamcut.queries.result import overall_verdict
from streamcut.queries.verdict import Verdict
from streamcut.views import words
from streamcut.views.figures import decisions as decision_figures
from streamcut.views.figures import latency as latency_figures
from streamcut.views.figures import plain
from streamcut.views.figures import quality as quality_figures
from streamcut.views.glossary import GLOSSARY
from streamcut.views.tables import Table, decisions, frames, inventory, latency, quality
from streamcut.views.words import about_study, about_time, about_verdict

Block: TypeAlias = str | Table | go.Figure
_TRANSITIONS = 25
_METHOD = (
    "Both systems decide on the same samples, from the same stored scores. For each endpoint the "
    "clusters are resampled with replacement, and the family's error rate is divided among the "
    "endpoints. The bounds hold for these trained networks, and not for a retraining."
)


@dataclass(frozen=True, eq=False)
class Report:
    entry: StudyVersion
    verdict: str | None
    lead: str
    notices: list[str]
    sections: dict[str, list[Block]]

    @property
    def tables(self) -> list[Table]:
        return [b for blocks in self.sections.values() for b in blocks if isinstance(b, Table)]

    def html(self) -> str:
        loader = FileSystemLoader(Path(__file__).with_name("templates"))
        environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
        environment.tests["table"] = lambda block: isinstance(block, Table)
        return environment.get_template("report.html").render(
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


def _verdict(entry: StudyVersion, comparison: Comparison) -> list[Block]:
    estimates, alpha = comparison.estimates, comparison.evidence.protocol.endpoint_alpha
    margins, names = [e.endpoint.margin for e in estimates], entry.study.class_names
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


def _who_pays(comparison: Comparison) -> dict[str, list[Block]]:
    evidence, pair, names = comparison.evidence, comparison.pair, comparison.study.class_names
    counts, moves = OutcomeCounts.of(pair), transitions(pair).head(_TRANSITIONS)
    groups = slices.class_groups(evidence.protocol, evidence.classes)
    shifts = slices.class_shifts(pair, names, groups)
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
    if column := evidence.protocol.cluster:
        found = slices.group_differences(pair, evidence.samples.groups[column], groups)
        chart = decision_figures.shifts(found, plain(column), "Top-1 difference (pp)")
        sections["Clusters"] = [words.DESCRIPTIVE, chart, decisions.groups(found, column)]
    return sections


def _latency(comparison: Comparison) -> list[Block]:
    if (key := timings.counting_key(comparison)) is None:
        return ["This pair has not been timed. `streamcut latency` does that."]
    summary = timings.summary_of(comparison.evidence, key)
    return [
        about_time.timing_setting(summary.timing),
        *about_time.timing_caveats(summary),
        latency.savings(summary, timings.judged_against(comparison, key)),
        latency.spread(summary),
        latency_figures.stages(summary.regime),
    ]


def _verdict_of(version: StudyVersion, entry: StudyVersion, evidence: Evidence) -> Verdict | None:
    own = evidence if version.key == entry.key else Evidence(evidence.workspace, version.study)
    return overall_verdict(Comparison.frozen(own)) if version.freeze else None


def build_report(entry: StudyVersion, comparison: Comparison) -> Report:
    evidence, study = comparison.evidence, entry.study
    workspace, estimates = evidence.workspace, comparison.estimates
    judged = entry.freeze is not None and comparison.is_frozen
    sections = {"Verdict": _verdict(entry, comparison)} if judged else {}
    sections["Systems"] = [
        quality.systems(evidence),
        *(f"{name} = {about_study.system(system)}" for name, system in study.systems.items()),
        f"Below, the reference is {comparison.reference_name} and the candidate is "
        f"{comparison.candidate_name}.",
    ]
    sections |= _who_pays(comparison) | {"Latency": _latency(comparison)}
    found = systems.temporal(evidence, comparison.reference_name)
    if found is not None and found["frames"].nunique() > 1:
        sections["Frames"] = [frames.temporal(found)]
    if judged:
        sections["Robustness"] = [
            quality.bounds(estimates),
            quality.leave_one_out(estimates),
            latency.with_required_saving(
                quality.margin_sweep(estimates),
                "Study",
                [timings.saving_verdict(comparison)] * len(quality.SWEEP_PP),
            ),
        ]
        sections["Method"] = [
            _METHOD,
            about_verdict.resampling(comparison),
        ]
    versions = catalogue.list_studies(workspace)[study.name]
    sections["Provenance"] = [
        inventory.runs(study, catalogue.load_provenance(workspace, study)),
        quality.history([(own, _verdict_of(own, entry, evidence)) for own in versions]),
    ]
    notes = catalogue.load_notes(workspace, study.name)
    sections["Notes"] = [inventory.notes(notes) if notes else "There are no notes."]
    notices = about_study.notices(comparison)
    if entry.freeze is None or not judged:
        unjudged = "No protocol judges this pair, so there is no verdict."
        return Report(entry, None, unjudged, notices, sections)
    lead = [
        about_verdict.answer(comparison),
        about_time.saving(comparison),
        about_verdict.status(entry.freeze),
    ]
    return Report(
        entry, overall_verdict(comparison), " ".join(filter(None, lead)), notices, sections
    )
