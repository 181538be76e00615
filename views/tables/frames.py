"""The table of what reading fewer frames costs and saves."""

import pandas as pd

from streamcut.views.tables import Table, percent
from streamcut.views.words import about_time


def temporal(found: pd.DataFrame) -> Table:
    """The paper's Table 1."""
    quality = pd.DataFrame(list(found["endpoints"]))
    columns = {
        "System": found["name"],
        "Frames": found["frames"],
        **{f"On {name} (%)": percent(quality[name]) for name in quality.columns},
        "Frames read": found["reads"].astype(float),
        "Fewer reads (%)": percent(found["read_reduction"]),
        "Saving (%)": percent(found["saving"]),
        "Ceiling (%)": percent(found["saving_ceiling"]),
        "Timing": [summary and about_time.basis(summary) for summary in found["timing"]],
    }
    return Table("frames", "Frames read, accuracy and saving", pd.DataFrame(columns))
