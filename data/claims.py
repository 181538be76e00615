"""Figures that a study claims. They are kept as text, since 89.10 says more than 89.1."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from numbers import Integral, Real
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, StringConstraints

from streamcut.data.errors import InputError

_UNIT = r"%|%?p\.?p?\.?|pts?\.?|(?:percentage)?points?|percent"
_OTHER = rf"[-+↑↓]?[0-9]*\.?[0-9]+(?:{_UNIT})?"
_FIGURE = re.compile(
    rf"""\(? (?P<sign>[-+]?) (?P<number>[0-9]{{1,3}}(?:\.[0-9]{{1,20}})? | \.[0-9]{{1,20}})
        (?P<early_unit>%?) (?P<spread>\(? (?:±|\+/?-|\\pm) [0-9]*\.?[0-9]+)? \)?
        (?P<unit>{_UNIT})? (?P<aside>\({_OTHER}\))? \)?""",
    re.VERBOSE | re.IGNORECASE,
)
_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("−–—\u2010\u2012", "-") | dict.fromkeys(",·", ".") | dict.fromkeys("$}", "")
)
# Footnote marks go first: normalising would turn a raised 2 into one more digit.
_MARKS = re.compile(r"(?<=\S)[⁰¹²³⁴-⁹]+$|[*†‡]|\\(?:textbf|mathbf|bm|underline|emph|textit)\b")
_LATEX = {r"\%": "%", r"\,": " ", "{,": ",", r"_{\pm": "±"}


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", re.sub("[⁰¹²³⁴-⁹₀-₉]", "^", _MARKS.sub("", text.strip())))
    for command, meaning in _LATEX.items():
        text = text.replace(command, meaning)
    text = text.translate(_TYPOGRAPHY).replace("{", " ")
    return re.sub(r"(?<![0-9])\s|\s(?![0-9])", "", text.strip())


@dataclass(frozen=True, kw_only=True)
class PrintedFigure:
    number: Decimal
    is_marked_percent: bool
    has_second_figure: bool  # after ±, or in brackets

    @classmethod
    def read(cls, text: str) -> "PrintedFigure":
        """No figure reaches 1,000, so a comma can only be a decimal one."""
        if not (match := _FIGURE.fullmatch(_plain(text))):
            raise ValueError(
                f'{text[:60]!r} is not a figure. Give it as printed, such as "89.10", "89.10%", '
                '"0.8910" or "-0.08 pp".'
            )
        return cls(
            number=Decimal(match["sign"] + match["number"]),
            is_marked_percent=bool(match["unit"] or match["early_unit"]),
            has_second_figure=bool(match["spread"] or match["aside"]),
        )

    @property
    def decimals(self) -> int:
        return -int(self.number.as_tuple().exponent)

    @property
    def could_be_fraction(self) -> bool:
        """No paper rounds a fraction to 0 or 1, which half of all values would agree with."""
        return not self.is_marked_percent and abs(self.number) <= 1 and self.decimals > 0


def _as_printed(value: Any) -> Any:
    if isinstance(value, Real) and not isinstance(value, Integral):
        raise ValueError(
            f"the number {value} has lost any final zeros, and they count. Give it as text, as in "
            '"89.10".'
        )
    if isinstance(value, str | Integral | Decimal):
        PrintedFigure.read(value := str(value).strip())
    return value


def _by_dotted_name(table: Any, prefix: str = "") -> Any:
    if not isinstance(table, Mapping):
        return table
    flat: dict[str, Any] = {}
    for key, value in table.items():
        name = f"{prefix}{str(key).strip()}"
        entries = (
            _by_dotted_name(value, f"{name}.") if isinstance(value, Mapping) else {name: value}
        )
        if twice := flat.keys() & entries.keys():
            raise InputError(f"{min(twice)} is claimed twice. Give it once.")
        flat |= entries
    return flat


Claims = Annotated[
    dict[
        Annotated[str, StringConstraints(min_length=1, max_length=300)],
        Annotated[str, StringConstraints(max_length=100), BeforeValidator(_as_printed)],
    ],
    Field(max_length=1000),
    BeforeValidator(_by_dotted_name),
]
