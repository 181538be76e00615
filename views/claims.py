"""Checked claims as a sentence, a table and JSON values."""

from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import pandas as pd

from streamcut.queries.claims import CheckedClaim, Outcome, checked_claims
from streamcut.queries.evidence import Evidence
from streamcut.views import words
from streamcut.views.tables import MISSING, Table

TITLE = "Claimed figures"
NO_BEARING = "Claims do not enter the verdict."
FIELDS = "name", "printed", "claimed", "recomputed", "outcome", "reason"
_OUTCOMES = {"agrees": "Agrees", "differs": "Differs", "not_checkable": "Not checkable"}
_TALLIES: dict[Outcome, tuple[str, str]] = {
    "agrees": ("agrees to the printed digits", "agree to the printed digits"),
    "differs": ("differs", "differ"),
    "not_checkable": ("cannot be checked from these files", "cannot be checked from these files"),
}
_FURTHER_DIGITS, _MOST_DIGITS = 2, 15


def tally(claims: Sequence[CheckedClaim]) -> str:
    counts = Counter(claim.outcome for claim in claims)
    parts = [words.counted(counts[key], *_TALLIES[key]) for key in _TALLIES if counts[key]]
    return f"Of {words.counted(len(claims), 'claimed figure')}, {words.listed(parts)}."


def _figures(claim: CheckedClaim) -> tuple[str, str]:
    """Both in the unit that the claim was read in, so that a misreading shows."""
    if claim.reading is None or claim.subject is None:
        return claim.printed, MISSING
    figure, is_signed = claim.reading.figure, claim.subject.kind in ("difference", "bound")
    scale, unit = (1, "") if claim.reading.is_fraction else (100, " pp" if is_signed else "%")

    def shown(number: Decimal | float, decimals: int) -> str:
        return f"{number:{'+' if is_signed else ''}z.{decimals}f}{unit}".replace("-", "−")

    claimed = shown(figure.number, figure.decimals)
    if claim.recomputed is None:
        return claimed, MISSING
    decimals = min(figure.decimals + _FURTHER_DIGITS, _MOST_DIGITS)
    return claimed, shown(scale * claim.recomputed, decimals)


def table(claims: Sequence[CheckedClaim]) -> Table:
    rows = [(c.name, *_figures(c), _OUTCOMES[c.outcome], c.reason) for c in claims]
    frame = pd.DataFrame(rows, columns=["Claim", "Claimed", "Recomputed", "Outcome", "Remark"])
    has_remarks = any(claim.reason for claim in claims)
    return Table(name="claims", title=TITLE, frame=frame if has_remarks else frame.iloc[:, :-1])


def lines(evidence: Evidence) -> list[str]:
    """Remarks go below the table, where a terminal can wrap them."""
    if not (claims := checked_claims(evidence)):
        return []
    grid = table(claims).frame.iloc[:, :4].to_string(index=False)
    remarks = [f"{claim.name}: {claim.reason}" for claim in claims if claim.reason]
    return [f"\n{tally(claims)} {NO_BEARING}", f"\n{grid}\n" if remarks else f"\n{grid}", *remarks]


def report_section(evidence: Evidence) -> list[str | Table]:
    claims = checked_claims(evidence)
    return [f"{tally(claims)} {NO_BEARING}", table(claims)] if claims else []


def records(claims: Sequence[CheckedClaim]) -> list[dict[str, Any]]:
    rows = [
        (
            c.name,
            c.printed,
            c.reading and c.reading.value,
            c.recomputed,
            c.outcome,
            c.reason or None,
        )
        for c in claims
    ]
    return [dict(zip(FIELDS, row, strict=True)) for row in rows]
