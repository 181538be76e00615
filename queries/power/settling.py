"""What would settle a verdict that fails although its estimates are inside their margins."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from streamcut.queries.evidence import Comparison
from streamcut.queries.power.forecasts import Pilot
from streamcut.queries.power.plans import Outlook, Wanted, from_pilot, planned_pair
from streamcut.queries.search.answer import SearchAnswer

_MOST_MEASURES_UNASKED = 40  # more take over half a second


@dataclass(frozen=True)
class OpenQuestion:
    outlook: Outlook | None  # the very one that `plan` gives
    why_none: Literal["one cluster", "many levels"] = "one cluster"


def open_question(
    comparison: Comparison, search: SearchAnswer | None, margins: Sequence[float]
) -> OpenQuestion | None:
    """None unless only a lack of data stands between the pair and its margins."""
    if search and not search.found and not search.walk.affordable(search.settings.budget):
        return None
    pair = planned_pair(comparison, search)
    judged = list(zip(pair.estimates, margins, strict=True))
    if all(e.verdict(m) == "met" for e, m in judged) or any(e.delta <= m for e, m in judged):
        return None
    pilot = Pilot.of(pair)
    if pilot.measure_count > _MOST_MEASURES_UNASKED:
        return OpenQuestion(None, "many levels")
    can_plan = pilot.design.samples == 1 or pilot.knows_spread
    return OpenQuestion(from_pilot(pair, margins, Wanted()) if can_plan else None)
