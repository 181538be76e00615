"""Tables with readable headings and units, and their CSV and LaTeX forms."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

MISSING = "–"
_SIMULATED = "It says nothing about real recognition."
_FORMULA = re.compile(r"\s*[=+\-@\t\r]")
_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "[": "{[}",  # after a line break these two would be read as part of it
    "*": "{*}",
    "\n": " ",
    "\r": " ",
    "−": "$-$",
    "–": r"\textendash{}",
    "±": r"$\pm$",
    "→": r"$\to$",
}


@dataclass(frozen=True, eq=False, kw_only=True)
class Table:
    name: str  # of its files
    title: str
    frame: pd.DataFrame
    digits: int = 2
    digits_by_column: Mapping[str, int] = field(default_factory=dict)
    what_if: str = ""  # how it departs from the study's protocol; its files say so
    simulated: bool = False  # likewise
    lists_studies: bool = False  # so what holds for the selected one does not mark it

    @property
    def marks(self) -> dict[str, str]:
        """What must stay with the numbers wherever the files go, by heading."""
        marks = {"What-if": self.what_if, "Simulated data": _SIMULATED if self.simulated else ""}
        return {heading: text for heading, text in marks.items() if text and not self.lists_studies}

    def decimals(self, column: str) -> int:
        return self.digits_by_column.get(column, self.digits)

    def as_text(self) -> pd.DataFrame:
        def cell(value: Any, column: str) -> str:
            if pd.isna(value):
                return MISSING
            if isinstance(value, float):
                return f"{value:z.{self.decimals(column)}f}"
            return f"{value:,}" if isinstance(value, int) else str(value)

        frame = self.frame
        return pd.DataFrame(
            {c: [cell(value, c) for value in frame[c].tolist()] for c in frame.columns}
        )

    def is_numeric(self, column: str) -> bool:
        return pd.api.types.is_numeric_dtype(self.frame[column])

    def as_csv(self) -> str:
        """Numbers keep their full precision. Text that a spreadsheet would run gets a leading '."""

        def inert(value: Any) -> Any:
            return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value

        texts = {c: self.frame[c].map(inert) for c in self.frame.columns if not self.is_numeric(c)}
        texts |= {h: pd.Series(inert(text), self.frame.index) for h, text in self.marks.items()}
        return self.frame.assign(**texts).rename(columns=inert).to_csv(index=False)

    def as_latex(self) -> str:
        """For the booktabs package."""
        escapes = str.maketrans(_LATEX)

        def literal(cell: str) -> str:
            return re.sub("-(?=-)", "-{}", cell.translate(escapes))  # or they would join as a dash

        text = self.as_text().map(literal).rename(columns=literal)
        alignment = "".join("r" if self.is_numeric(c) else "l" for c in self.frame.columns)
        latex = text.to_latex(index=False, escape=False, column_format=alignment)
        notes = "".join(
            rf"\multicolumn{{{len(alignment)}}}{{l}}{{{heading}. {literal(text)}}} \\" + "\n"
            for heading, text in self.marks.items()
        )
        return latex.replace(r"\end{tabular}", notes + r"\end{tabular}")


def percent(values: Any) -> Any:
    """Fractions as percent or percentage points. None becomes a gap."""
    return pd.Series(values, dtype=float).to_numpy() * 100
