"""A search that a visitor tries. Its name takes its answer along to the other pages."""

import re
from dataclasses import dataclass
from typing import cast

from streamcut.data.protocol import Protocol
from streamcut.data.search import Search, SearchKind
from streamcut.library.result import Result
from streamcut.pages.shared import typed
from streamcut.queries.search import margins

KINDS: dict[str, SearchKind] = {"Cascade": "cascade", "Fixed subset": "subset"}
_NAME = re.compile(r"(cascade|subset) at ([\d.e+/-]+) pp(?:, budget ([\d.e+-]+))?")


def budget(text: str) -> float | None:
    return typed.positive("Budget", text) if text.strip() else None


def losses_of(result: Result) -> str:
    """Its margins as `TriedSearch.losses`."""
    protocol = result.evidence.protocol
    each = [round(abs(100 * margin), 6) for margin in result.margins]
    leading = each[protocol.endpoints.index(margins.leading_endpoint(protocol))]
    in_proportion = each == [abs(pp) for pp in margins.margins_pp(protocol, leading).values()]
    return "/".join(f"{loss:.15g}" for loss in ([leading] if in_proportion else each))


def margins_pp(protocol: Protocol, losses: str) -> dict[str, float]:
    """Raises a ValueError unless they suit this protocol."""
    sizes = [float(loss) for loss in losses.split("/")]
    if not all(0 <= size <= 100 for size in sizes):
        raise ValueError(losses)
    if len(sizes) == 1:
        return margins.margins_pp(protocol, sizes[0])
    return {e.name: -size for e, size in zip(protocol.endpoints, sizes, strict=True)}


@dataclass(frozen=True)
class TriedSearch:
    kind: SearchKind
    losses: str  # in pp: one, as in queries/search/margins.py, or each endpoint's, as "1/2.5"
    budget: float | None

    @classmethod
    def named(cls, name: str) -> "TriedSearch | None":
        if not (parts := _NAME.fullmatch(name)):
            return None
        kind, losses, budget = parts.groups()
        return cls(cast(SearchKind, kind), losses, float(budget) if budget else None)

    @property
    def name(self) -> str:
        budget = "" if self.budget is None else f", budget {self.budget:.15g}"
        return f"{self.kind} at {self.losses} pp{budget}"

    def on(self, result: Result) -> Result:
        protocol = result.evidence.protocol
        settings = (protocol.search or Search()).replace(kind=self.kind, budget=self.budget)
        return result.what_if(search=settings, margin=margins_pp(protocol, self.losses))
