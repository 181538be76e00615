"""What a section of the report can hold. Plain text, tables and figures are blocks as they are."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, TypeAlias

import pandas as pd
import plotly.graph_objects as go

from streamcut.queries.drill import Filter
from streamcut.views.tables import Table

MOST_ROWS = 1000


@dataclass(frozen=True, eq=False)
class Listing:
    """A table. `opens` gives, for some columns, the samples that each row's cell counts."""

    kind: ClassVar = "table"
    table: Table
    opens: Mapping[str, Sequence[Filter | None]] = field(default_factory=dict)
    follows_margins: bool = False  # the table of endpoints does
    is_sortable: bool = True

    @property
    def cells(self) -> list[list[str]]:
        shown = replace(self.table, frame=self.table.frame.head(MOST_ROWS))
        return list(shown.as_text().to_numpy().tolist())


@dataclass(frozen=True, eq=False)
class Chart:
    """A click on a mark lists the samples of `opens` whose `key` is the mark's first customdata."""

    kind: ClassVar = "chart"
    figure: go.Figure
    title: str
    opens: Filter | None = None
    key: str = ""
    mark: str = ""  # what a saved copy must say
    follows_margins: bool = False  # the figure of the bounds does

    @property
    def height(self) -> int:
        return int(self.figure.layout.height)

    @property
    def lookup(self) -> Any:
        figure = json.loads(self.figure.to_json())
        figure["layout"].pop("template", None)  # the page holds one for all
        return figure


@dataclass(frozen=True, eq=False)
class AtOwnMargins:
    """Blocks that hold for the study's margins only. They say so while a reader tries others."""

    kind: ClassVar = "own margins"
    blocks: Sequence["Block"]


@dataclass(frozen=True, kw_only=True)
class Reason:
    """Why one endpoint has its verdict. It follows that endpoint's margin."""

    kind: ClassVar = "reason"
    endpoint: int
    subject: str
    tipping: str
    text: str


@dataclass(frozen=True)
class Tallies:
    kind: ClassVar = "tallies"
    counts: Sequence[tuple[str, int, Filter | None]]


@dataclass(frozen=True)
class Hint:
    """What a click does, which is no use on paper or without the script."""

    kind: ClassVar = "hint"
    text: str


@dataclass(frozen=True)
class Passage:
    """Text to copy."""

    kind: ClassVar = "passage"
    text: str


Block: TypeAlias = (
    str | Table | go.Figure | Listing | Chart | AtOwnMargins | Reason | Tallies | Hint | Passage
)


def dressed(block: Block) -> Block:
    if isinstance(block, go.Figure):
        axes = block.layout.yaxis.title.text, block.layout.xaxis.title.text
        return Chart(block, ", by ".join(filter(None, axes)))
    return Listing(block) if isinstance(block, Table) else block


def tables_in(blocks: Iterable[Block]) -> Iterator[Table]:
    for block in map(dressed, blocks):
        if isinstance(block, Listing):
            yield block.table
        elif isinstance(block, AtOwnMargins):
            yield from tables_in(block.blocks)


def column(values: list[Any]) -> dict[str, Any]:
    """As the script reads one: each distinct value once, and a code for each place."""
    codes, distinct = pd.factorize(pd.Series(values))
    return {"values": distinct.tolist(), "codes": codes.tolist()}
