"""A study as one HTML page that needs no network."""

import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import plotly.io

from streamcut.data import VERSION
from streamcut.data.errors import InputError
from streamcut.data.store.records import Study
from streamcut.views import seeds, words
from streamcut.views.glossary import GLOSSARY, meaning
from streamcut.views.html import render
from streamcut.views.overview import Finding, Overview, cheapest, overview
from streamcut.views.report import outline, searching
from streamcut.views.report.assets import load_assets
from streamcut.views.report.blocks import Block, dressed, tables_in
from streamcut.views.report.changed import ChangedSamples
from streamcut.views.report.what_ifs import WhatIfs, work_out
from streamcut.views.tables import Table

if TYPE_CHECKING:
    from streamcut.library.result import Result

_EVIDENCE = {"change": "Decisions", "saving": "Latency", "payers": "Classes", "cheapest": "Search"}


@dataclass(frozen=True, eq=False, kw_only=True)
class Report:
    study: Study
    version: int | None
    overview: Overview
    findings: list[tuple[Finding, str | None]]  # each with the section that holds its evidence
    what_ifs: WhatIfs | None
    changed: ChangedSamples
    sections: dict[str, list[Block]]

    @property
    def tables(self) -> list[Table]:
        found = (table for section in self.sections.values() for table in tables_in(section))
        return [replace(table, simulated=self.study.simulated) for table in found]

    def html(self) -> str:
        export = {
            "name": self.study.name,
            "template": {"layout": plotly.io.templates["plotly_white"].layout.to_plotly_json()},
            "marks": [words.SIMULATED] * self.study.simulated,
            "what_if": "What-if: the margins are not the study's.",
        }
        return render(
            "report/page",
            report=self,
            assets=load_assets(),
            export=export,
            words=words,
            size=seeds.size(self.study),
            glossary=GLOSSARY,
            meaning=meaning,
            version=VERSION,
            dressed=dressed,
            anchor=lambda title: re.sub(r"\W+", "-", title.lower()).strip("-"),
        )


def build_report(result: "Result") -> Report:
    if result.is_what_if:
        raise InputError("a what-if has no report. Compare with its settings, and report that.")
    brief, searched = overview(result), searching.searched(result)
    changed, answer = ChangedSamples(result.comparison), searched.search if searched else None
    findings = [*brief.findings, *filter(None, [cheapest(result) or searching.nothing(result)])]
    what_ifs = work_out(result, answer) if result.verdict else None
    sections = outline.sections(result, searched, changed)
    return Report(
        study=result.study,
        version=result.stored.version if result.stored else None,
        overview=brief,
        findings=[
            (f, _EVIDENCE[f.topic] if _EVIDENCE[f.topic] in sections else None) for f in findings
        ],
        what_ifs=what_ifs,
        changed=changed,
        sections=sections,
    )
