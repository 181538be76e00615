"""The report's section on seeds."""

from typing import TYPE_CHECKING

from streamcut.views import seeds
from streamcut.views.report.blocks import AtOwnMargins, Block

if TYPE_CHECKING:
    from streamcut.library.result import Result


def section(result: "Result") -> list[Block]:
    if (spread := seeds.spread_of(result)) is None:
        return []
    comparison, margins = result.comparison, result.margins
    blocks: list[Block] = [seeds.scope(spread), seeds.churn(spread)]
    if finding := seeds.finding(spread, result):
        blocks.append(AtOwnMargins([finding]))
    if spread.endpoints:
        blocks += [seeds.table(spread, comparison, margins), seeds.each_seed(spread, comparison)]
    return blocks
