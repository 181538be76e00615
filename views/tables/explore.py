"""Tables of other operating points."""

import pandas as pd

from streamcut.views import words
from streamcut.views.tables import Table, percent


def subsets(found: pd.DataFrame, cost_label: str) -> Table:
    columns = {
        "Streams": [" + ".join(streams) for streams in found["streams"]],
        cost_label: found["cost"].to_numpy(),
        "Quality (%)": percent(found["quality"]),
        "Difference (pp)": percent(found["delta"]),
        "Bootstrap bound (pp)": percent(found["bootstrap_bound"]),
        "Cautious bound (pp)": percent(found["cautious_bound"]),
        "Would be": [words.VERDICTS[verdict] for verdict in found["verdict"]],
        "Pareto": ["yes" if on_front else "" for on_front in found["pareto"]],
    }
    return Table("subsets", "Subsets of the streams", pd.DataFrame(columns))


def contributions(found: pd.DataFrame) -> Table:
    columns = {
        "Stream": found["stream"],
        "Alone (%)": percent(found["alone"]),
        "Adds to the others (pp)": percent(found["marginal"]),
    }
    return Table("contributions", "Alone, and as part of the system", pd.DataFrame(columns))
