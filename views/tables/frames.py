"""The table of what reading fewer frames costs and saves."""

import pandas as pd

from streamcut.views.tables import Table, percent
from streamcut.views.words import about_time


def temporal(temporal_table: pd.DataFrame) -> Table:
    """The paper's Table 1."""
    quality = list(temporal_table["endpoints"])
    columns = {
        "System": temporal_table["name"],
        "Frames": temporal_table["frames"],
        **{f"{e.title} (%)": percent([each[e] for each in quality]) for e in quality[0]},
        "Frames read": temporal_table["reads"].astype(float),
        "Fewer reads (%)": percent(temporal_table["read_reduction"]),
        "Saving (%)": percent(temporal_table["saving"]),
        "Ceiling (%)": percent(temporal_table["saving_ceiling"]),
        "Timing": [summary and about_time.basis(summary) for summary in temporal_table["timing"]],
    }
    return Table(
        name="frames", title="Frames read, accuracy and saving", frame=pd.DataFrame(columns)
    )
