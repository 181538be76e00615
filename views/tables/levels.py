"""The table of an endpoint that is judged on every level of a group in turn."""

from collections.abc import Sequence

import pandas as pd

from streamcut.queries.verdict import Estimate
from streamcut.views import words
from streamcut.views.tables import Table, percent
from streamcut.views.words import precision


def in_turn(estimates: Sequence[Estimate], margins: Sequence[float]) -> list[Table]:
    """One for each such endpoint, with the level that loses most first."""
    judged = enumerate(zip(estimates, margins, strict=True), start=1)
    return [_levels(e, margin, f"levels-{place}") for place, (e, margin) in judged if e.levels]


def _levels(estimate: Estimate, margin: float, name: str) -> Table:
    levels = sorted(estimate.levels.values(), key=lambda level: level.delta)
    columns = {
        "Level": [words.level_name(e.level) for e in levels],
        "Verdict": [words.VERDICTS[e.verdict(margin)] for e in levels],
        "Samples": [e.distinct_samples for e in levels],
        "Reference (%)": percent([e.reference for e in levels]),
        "Candidate (%)": percent([e.candidate for e in levels]),
        "Difference (pp)": percent([e.delta for e in levels]),
        "Bootstrap bound (pp)": percent([e.bootstrap_bound for e in levels]),
        "Cautious bound (pp)": percent([e.cautious_bound for e in levels]),
    }
    digits = precision.of_estimates(levels, [margin] * len(levels))
    return Table(
        name=name, title=estimate.endpoint.title, frame=pd.DataFrame(columns), digits=digits
    )
