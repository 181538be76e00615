"""The report's plan, for a verdict that more data would settle."""

from typing import TYPE_CHECKING

from streamcut.views import plan
from streamcut.views.figures import plans
from streamcut.views.report.blocks import AtOwnMargins, Block, Chart
from streamcut.views.words import about_plan

if TYPE_CHECKING:
    from streamcut.library.result import Result


def section(result: "Result") -> list[Block]:
    if (question := about_plan.question_of(result)) is None:
        return []
    blocks: list[Block] = [about_plan.would_settle(result)]
    if outlook := question.outlook:
        blocks += [
            Chart(plans.power(outlook), "Power by clusters and samples"),
            " ".join(about_plan.caveats(outlook)),
            about_plan.basis(outlook),
            *plan.tables(outlook),
        ]
    return [AtOwnMargins(blocks)]
