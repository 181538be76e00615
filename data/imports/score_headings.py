"""What the heading of a column of numbers says of the class that it scores."""

import re

from streamcut.data.headings import SCORE_WORDS, column_name, meaning_of, singular
from streamcut.data.imports.sheets import Column

_SCORE_WORD = "|".join(f"{word}s?" for word in sorted(SCORE_WORDS, key=len, reverse=True))
_PREFIXED = re.compile(rf"(?i)\.?({_SCORE_WORD})(?:[\s_.:]+(.+)|\s*[(\[](.+)[)\]])")
_SUFFIXED = re.compile(rf"(?i)(.+?)[\s_.]+({_SCORE_WORD})")
_NUMBERED = re.compile(r"([^0-9]*)([0-9]{1,9})(?:\.0)?([^0-9]*)")


def family_of(column: Column) -> tuple[str, str]:
    """`prob_walk` is the class walk of the family prob. A plain heading has the family ''."""
    heading = column.heading or ""
    if named := _PREFIXED.fullmatch(heading):
        return named[1].lower(), named[2] or named[3]
    named = _SUFFIXED.fullmatch(heading)
    return (named[2].lower(), named[1]) if named else ("", heading)


def series_of(column: Column) -> tuple[str, int] | None:
    """`logit_3` is number 3 of the series logit."""
    numbered = _NUMBERED.fullmatch(column.heading or "")
    return numbered and (column_name(f"{numbered[1]} {numbered[3]}"), int(numbered[2]))


def is_aside(column: Column) -> bool:
    """A loss or a duration. Neither is ever negative, as the logits of a class `time` would be."""
    is_signed = column.numbers is not None and bool((column.numbers < 0).mean() > 0.1)
    return column.meaning not in ("unknown", "category", "id") and not is_signed


def is_role(column: Column) -> bool:
    """Whole numbers under a heading such as label or seed, even if they are all 0."""
    family, name = family_of(column)
    meaning = meaning_of(name) if family else column.meaning
    return not (column.is_fractional or series_of(column) or meaning == "unknown")


def says_score(column: Column) -> bool:
    return not SCORE_WORDS.isdisjoint(singular(column.name).split("_"))
