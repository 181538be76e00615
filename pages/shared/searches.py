"""A search that a visitor tries. Its name takes its answer along to the other pages."""

import re
from dataclasses import dataclass
from typing import cast

from streamcut.data.search import Search, SearchKind
from streamcut.library.result import Result
from streamcut.pages.shared import typed
from streamcut.queries.search import margins

KINDS: dict[str, SearchKind] = {"Cascade": "cascade", "Fixed subset": "subset"}
_NAME = re.compile(r"(cascade|subset) at ([\d.e+-]+) pp(?:, budget ([\d.e+-]+))?")


def budget(text: str) -> float | None:
    return typed.positive("Budget", text) if text.strip() else None


@dataclass(frozen=True)
class TriedSearch:
    kind: SearchKind
    loss: float  # as in queries/search/margins.py
    budget: float | None

    @classmethod
    def named(cls, name: str) -> "TriedSearch | None":
        if not (parts := _NAME.fullmatch(name)):
            return None
        kind, loss, budget = parts.groups()
        return cls(cast(SearchKind, kind), float(loss), float(budget) if budget else None)

    @property
    def name(self) -> str:
        budget = "" if self.budget is None else f", budget {self.budget:.15g}"
        return f"{self.kind} at {self.loss:.15g} pp{budget}"

    def on(self, result: Result) -> Result:
        protocol = result.evidence.protocol
        settings = (protocol.search or Search()).replace(kind=self.kind, budget=self.budget)
        return result.what_if(search=settings, margin=margins.margins_pp(protocol, self.loss))
