"""A result as plain text, for the command and for `print`."""

from typing import TYPE_CHECKING

from streamcut.views import claims, overview, seeds
from streamcut.views.tables import Table, quality, searches
from streamcut.views.tables.intervals import intervals
from streamcut.views.tables.levels import in_turn
from streamcut.views.words import (
    about_bounds,
    about_direction,
    about_plan,
    about_study,
    about_verdict,
)

if TYPE_CHECKING:
    from streamcut.library.result import Result


def headline(result: "Result") -> str:
    answer = overview.answer(result)
    return answer if result.verdict is None else f"{overview.label(result)}. {answer}"


def _table_text(table: Table) -> str:
    return f"\n{table.as_text().to_string(index=False)}\n"


def _search_lines(result: "Result") -> list[str]:
    if (search := result.search) is None:
        return []
    return [_table_text(searches.stages(search)).rstrip("\n")]


def _finding_lines(result: "Result") -> list[str]:
    lines = [""]
    for finding in overview.all_findings(result):
        lines += [finding.line, f"  {finding.note}"] if finding.note else [finding.line]
    return lines


def _bound_lines(result: "Result") -> list[str]:
    comparison, margins = result.comparison, result.margins
    lines = [
        f"\n{about_bounds.MARGINS_AND_BOUNDS}",
        _table_text(quality.endpoints(comparison, margins)),
    ]
    if comparison.is_replacement:
        lines += [
            _table_text(intervals(comparison, margins)).lstrip("\n"),
            about_direction.coverage(result.evidence.protocol),
        ]
    for table in in_turn(comparison.estimates, margins):
        lines += [table.title, _table_text(table).lstrip("\n")]
    return [
        *lines,
        about_bounds.two_bounds(comparison.estimates, margins),
        about_verdict.missed(comparison),
    ]


def as_text(result: "Result") -> str:
    study, evidence = result.study, result.evidence
    version = f", version {result.stored.version}" if result.stored else ""
    lines = [
        f"{study.name}{version}: {seeds.size(study)}",
        *about_study.notices(result),
        _table_text(quality.streams(evidence)).rstrip("\n"),
        _table_text(quality.systems(evidence)),
        headline(result),
        *filter(None, [about_plan.would_settle(result)]),
    ]
    if result.search and not result.search.found:  # its endpoints would pass, and say nothing
        lines.append(about_verdict.standing(result))
    elif result.verdict is not None:
        lines += [
            about_verdict.standing(result),
            *_finding_lines(result),
            *_search_lines(result),
            *_bound_lines(result),
        ]
    lines += seeds.lines(result)
    lines += claims.lines(evidence)
    return "\n".join(lines)
