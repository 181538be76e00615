"""The report's section on the cheapest certified system."""

from dataclasses import replace
from typing import TYPE_CHECKING

from streamcut.data.errors import InputError
from streamcut.queries import slices
from streamcut.queries.search import margins
from streamcut.views import overview
from streamcut.views.figures import searches as figures
from streamcut.views.report.blocks import AtOwnMargins, Block, Chart
from streamcut.views.tables import searches as tables
from streamcut.views.words import about_search, about_verdict

if TYPE_CHECKING:
    from streamcut.library.result import Result

_HARDEST = 10
_EXPLORED = (
    "The study did not ask for this search, and its verdict does not rest on it. It looks for the "
    "cheapest way to run the reference's streams that is certified at the study's margins."
)
_OTHER_MARGINS = (
    "The same search at other margins, all moved in proportion. The orange point is at the study's "
    "own margins, and only those give its verdict."
)


def searched(result: "Result") -> "Result | None":
    """The study's own search, or else the usual one where it can be run."""
    try:
        return overview.explored(result) if result.verdict else None
    except InputError:  # the summary gives the reason
        return None


def nothing(result: "Result") -> overview.Finding | None:
    """For a search that found nothing, so that other margins have a place to show theirs."""
    return overview.uncertified(about_search.NOTHING_FOUND) if result.search else None


def section(result: "Result") -> list[Block]:
    """`result` is one of a search, whether the study's own or not."""
    answer, protocol = result.search, result.evidence.protocol
    assert answer is not None
    own: list[Block] = [about_search.headline(answer, result.margins, answer.cost)]
    if answer.found:
        mark = about_verdict.standing(result) if result.is_what_if else ""
        own += [about_search.how_to_run(answer), replace(tables.stages(answer), what_if=mark)]
    if answer.system.is_cascade and not result.is_what_if:
        own.append(Chart(figures.stops(answer), "Where samples stop"))
        for column in dict.fromkeys([None, protocol.cluster]):
            hardest = slices.hardest(slices.by_level(result.comparison, column)).head(_HARDEST)
            own += [about_search.who_needs(hardest, column), tables.hardest(hardest, column)]
    by_loss = margins.savings_by_loss(answer)
    curve = figures.saving_against_loss(answer, by_loss, margins.own_loss(protocol))
    return [
        _EXPLORED if result.is_what_if else "",
        about_search.NO_FRESH_DATA,
        AtOwnMargins(own),
        _OTHER_MARGINS,
        Chart(curve, "The certified saving at each margin"),
        tables.savings(answer, by_loss),
    ]
