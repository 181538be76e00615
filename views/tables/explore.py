"""Tables of other operating points."""

from collections.abc import Sequence

import pandas as pd

from streamcut.views import words
from streamcut.views.tables import Table, percent
from streamcut.views.words.about_study import some_of


def subsets(subset_table: pd.DataFrame, cost_label: str, every: Sequence[str]) -> Table:
    columns = {
        "Streams": [some_of(streams, every) for streams in subset_table["streams"]],
        "Pareto": ["yes" if on_front else "" for on_front in subset_table["pareto"]],
        "Would be": [words.VERDICTS[verdict] for verdict in subset_table["verdict"]],
        cost_label: subset_table["cost"].to_numpy(),
        "Quality (%)": percent(subset_table["quality"]),
        "Difference (pp)": percent(subset_table["delta"]),
        "Bootstrap bound (pp)": percent(subset_table["bootstrap_bound"]),
        "Cautious bound (pp)": percent(subset_table["cautious_bound"]),
    }
    if len(every) > words.MOST_NAMED:
        columns["Which"] = [", ".join(streams) for streams in subset_table["streams"]]
    return Table(name="subsets", title="Subsets of the streams", frame=pd.DataFrame(columns))


def contributions(stream_effects: pd.DataFrame) -> Table:
    columns = {
        "Stream": stream_effects["stream"],
        "Alone (%)": percent(stream_effects["alone"]),
        "Adds to the others (pp)": percent(stream_effects["marginal"]),
    }
    return Table(
        name="contributions", title="Alone, and as part of the system", frame=pd.DataFrame(columns)
    )
