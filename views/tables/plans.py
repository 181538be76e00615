"""Tables of a plan."""

import pandas as pd

from streamcut.queries.power.forecasts import Pilot
from streamcut.queries.power.plans import Outlook
from streamcut.views.tables import Table, percent
from streamcut.views.words import level_name

POWER, IF_LUCKY = "Power (%)", "If the pilot was lucky (%)"


def designs(outlook: Outlook) -> Table:
    forecasts = outlook.forecasts
    clusters, samples = zip(*(forecast.design for forecast in forecasts), strict=True)
    sizes = {"Clusters": clusters, "Samples in each": samples}
    lucky = {IF_LUCKY: percent([forecast.power_if_lucky for forecast in forecasts])}
    frame = pd.DataFrame(
        {
            **({"Independent samples": clusters} if outlook.wanted.independent else sizes),
            POWER: percent([forecast.power for forecast in forecasts]),
            **(lucky if outlook.pilot else {}),
            "Smallest margin (pp)": percent([forecast.smallest_margin for forecast in forecasts]),
        }
    )
    return Table(
        name="plan",
        title="Power by design, from simulated studies",
        frame=frame,
        digits_by_column={POWER: 0, IF_LUCKY: 0},
    )


def pilot_figures(pilot: Pilot, outlook: Outlook) -> Table:
    measures, endpoints = pilot.measures, pilot.protocol.endpoints
    columns = {
        "Endpoint": [
            endpoints[m.endpoint].title + ("" if m.level is None else f": {level_name(m.level)}")
            for m in measures
        ],
        "Margin (pp)": percent([outlook.margins[m.endpoint] for m in measures]),
        "Difference (pp)": percent([m.difference for m in measures]),
        "Standard error (pp)": percent([m.error for m in measures]),
    }
    if pilot.spread is not None and not outlook.wanted.independent:
        columns["Assumed spread (pp)"] = percent([pilot.spread] * len(measures))
    elif not outlook.wanted.independent:
        columns["Real spread (pp)"] = percent([m.spread and m.spread.real for m in measures])
        columns["Or up to (pp)"] = percent([m.spread and m.spread.real_high for m in measures])
    return Table(name="pilot", title="What the pilot shows", frame=pd.DataFrame(columns))
