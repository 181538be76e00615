"""Tables of a search's answer."""

import numpy as np
import pandas as pd

from streamcut.queries.search.answer import SearchAnswer
from streamcut.views.tables import Table, percent


def stages(answer: SearchAnswer) -> Table:
    """The streams in the order of running."""
    system, costs = answer.system, answer.walk.plan.costs
    streams = answer.order[: len(system.streams)]
    stops = np.array(answer.stops[: len(streams)])
    leads = {way_out.after[-1]: way_out.lead for way_out in system.exits}
    columns = {
        "Stream": [f"{name} (scout)" if name in system.scouts else name for name in streams],
        "Stop at a lead of": [leads.get(name, np.nan) for name in streams],
        "Runs on (%)": percent(stops[::-1].cumsum()[::-1]),
        "Stop here (%)": percent(stops),
        f"Cost so far ({costs.unit})": [costs.of(streams[: n + 1]) for n in range(len(streams))],
    }
    frame = pd.DataFrame(columns)
    return Table(
        name="stages",
        title="Where samples stop",
        frame=frame.dropna(axis="columns", how="all"),
        digits_by_column={"Stop at a lead of": 3},
    )
