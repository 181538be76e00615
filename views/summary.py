"""A result as plain text, for the command and for `print`."""

from typing import TYPE_CHECKING

from streamcut.views import claims, words
from streamcut.views.tables import Table, quality, searches
from streamcut.views.words import about_search, about_study, about_time, about_verdict

if TYPE_CHECKING:
    from streamcut.library.result import Result


def headline(result: "Result") -> str:
    if (verdict := result.verdict) is None:
        return "The study has no [protocol], so there is no verdict."
    label = words.VERDICTS[verdict]
    label = f"What-if: {label.lower()}" if result.is_what_if else label
    return f"{label}. {about_verdict.answer(result)}"


def _table_text(table: Table) -> str:
    return f"\n{table.as_text().to_string(index=False)}\n"


def _search_lines(result: "Result") -> list[str]:
    if (search := result.search) is None:
        return []
    return [about_search.NO_FRESH_DATA, _table_text(searches.stages(search)).rstrip("\n")]


def as_text(result: "Result") -> str:
    study, evidence = result.study, result.evidence
    version = f", version {result.stored.version}" if result.stored else ""
    lines = [
        f"{study.name}{version}: {study.size:,} samples",
        *about_study.notices(result),
        _table_text(quality.streams(evidence)).rstrip("\n"),
        _table_text(quality.systems(evidence)),
        headline(result),
    ]
    if result.search and not result.search.found:  # its endpoints would pass, and say nothing
        lines.append(about_verdict.standing(result))
    elif result.verdict is not None:
        lines += [
            about_verdict.standing(result),
            *_search_lines(result),
            _table_text(quality.endpoints(result.comparison, result.margins)),
            about_verdict.missed(result.comparison),
            about_verdict.decisions(result.paired),
            about_time.saving(result),
        ]
    lines += claims.lines(evidence)
    return "\n".join(lines)
