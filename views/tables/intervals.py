"""The table of two-sided intervals, and what each shows."""

from collections.abc import Sequence

import pandas as pd

from streamcut.queries.evidence import Comparison
from streamcut.views.tables import Table, percent
from streamcut.views.words import about_direction, precision


def intervals(comparison: Comparison, margins: Sequence[float]) -> Table:
    estimates, level = comparison.estimates, about_direction.level(comparison.evidence.protocol)
    lows, highs = zip(*(e.interval or (None, None) for e in estimates), strict=True)
    columns = {
        "Endpoint": [e.endpoint.title for e in estimates],
        "Difference (pp)": percent([e.delta for e in estimates]),
        f"{level} interval from (pp)": percent(lows),
        "To (pp)": percent(highs),
        "Shown to be": list(map(about_direction.finding, estimates, margins)),
    }
    return Table(
        name="intervals",
        title="Better or worse",
        frame=pd.DataFrame(columns),
        digits=precision.of_estimates(estimates, margins),
    )
