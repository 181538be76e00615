"""The report's sections, in order."""

from typing import TYPE_CHECKING

from streamcut.queries import systems, timings
from streamcut.views import claims
from streamcut.views.figures import latency as latency_figures
from streamcut.views.report import between_seeds, judgement, planning, searching, streams, who_pays
from streamcut.views.report.blocks import AtOwnMargins, Block, Chart, Passage
from streamcut.views.report.changed import ChangedSamples
from streamcut.views.tables import frames, inventory, latency, quality
from streamcut.views.words import about_time, about_verdict, for_paper

if TYPE_CHECKING:
    from streamcut.library.result import Result

_METHOD = (
    "Both systems decide on the same samples, from the same stored scores. For each endpoint the "
    "clusters are resampled with replacement, and the family's error rate is divided among the "
    "endpoints. The verdict's bounds hold for these trained networks, and not for a retraining."
)


def _latency(result: "Result") -> list[Block]:
    key, summary = result.timing_key, result.timing
    if key is None or summary is None:
        return [about_time.saving(result), "The command “streamcut latency” times a pair."]
    return [
        about_time.saving(result),
        about_time.timing_setting(summary.timing),
        *about_time.timing_caveats(summary),
        latency.savings(summary, timings.judged_against(result.comparison, key)),
        latency.spread(summary),
        Chart(latency_figures.stages(summary.regime), "Where the time goes"),
    ]


def _frames(result: "Result") -> list[Block]:
    table = systems.temporal(result.evidence, result.comparison.reference_name)
    return [frames.temporal(table)] if table is not None and table["frames"].nunique() > 1 else []


def sections(
    result: "Result", searched: "Result | None", changed: ChangedSamples
) -> dict[str, list[Block]]:
    """Empty ones are left out."""
    study, source, judged = result.study, result.evidence.source, result.verdict is not None
    differs = result.search is None or result.search.found  # or the candidate is the reference
    found: dict[str, list[Block]] = {}
    if judged and differs:
        found["Verdict"] = judgement.verdict(result)
        found["Seeds"] = between_seeds.section(result)
    found[claims.TITLE] = [*claims.report_section(result.evidence)]
    found["What would settle it"] = planning.section(result)
    if differs:
        found["Decisions"] = who_pays.decisions(result, changed)
        found["Classes"] = who_pays.classes(result)
        found["Groups"] = who_pays.groups(result)
        found["Latency"] = _latency(result)
    found["Search"] = searching.section(searched) if searched else []
    found["Systems"] = streams.systems(result)
    found["Subsets"] = streams.subsets(result)
    found["Frames"] = _frames(result)
    if judged and differs:
        found["Robustness"] = judgement.robustness(result)
    if judged:
        found["For your paper"] = [AtOwnMargins([Passage(for_paper.paragraph(result))])]
        found["Method"] = [_METHOD, about_verdict.resampling(result.comparison)]
    found["Provenance"] = [
        inventory.runs(study, source.provenance()),
        AtOwnMargins([quality.history(result.history())]) if result.stored else "",
    ]
    found["Notes"] = [
        inventory.notes(notes) if (notes := source.notes()) else "There are no notes."
    ]
    return {title: blocks for title, blocks in found.items() if blocks}
