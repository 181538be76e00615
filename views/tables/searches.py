"""Tables of a search's answer."""

import numpy as np
import pandas as pd

from streamcut.queries.search.answer import SearchAnswer
from streamcut.queries.search.margins import leading_endpoint
from streamcut.views.tables import Table, percent
from streamcut.views.words import about_cost, level_name, named, precision

OWN_MARGINS = "Each row has its own margins."


def stages(answer: SearchAnswer) -> Table:
    """The streams in the order of running."""
    system, costs = answer.system, answer.walk.plan.costs
    streams = answer.order[: len(system.streams)]
    stops = np.array(answer.stops[: len(streams)])
    leads = {way_out.after[-1]: way_out.lead for way_out in system.exits}
    columns = {
        "Stream": [f"{name} (scout)" if name in system.scouts else name for name in streams],
        "Weight": [(system.exit_weights or system.weights).get(name, np.nan) for name in streams],
        "Stop at a lead of": [leads.get(name, np.nan) for name in streams],
        "Runs on (%)": percent(stops[::-1].cumsum()[::-1]),
        "Stop here (%)": percent(stops),
        f"Cost so far ({costs.unit})": [costs.of(streams[: n + 1]) for n in range(len(streams))],
    }
    frame = pd.DataFrame(columns)
    if not system.is_cascade:
        frame = frame.drop(columns=["Runs on (%)", "Stop here (%)"])
    return Table(
        name="stages",
        title="Where samples stop" if system.is_cascade else "The streams that run",
        frame=frame.dropna(axis="columns", how="all"),
        digits_by_column={"Weight": 3, "Stop at a lead of": 3},
    )


def savings(answer: SearchAnswer, by_loss: pd.DataFrame) -> Table:
    endpoint = named(leading_endpoint(answer.walk.evidence.protocol))
    loss = f"Acceptable loss in {endpoint} (pp)"
    columns = {
        loss: by_loss["loss"].astype(float),
        "Certified saving (%)": percent(by_loss["saving"]),
        f"Mean {about_cost.label(answer.walk.plan.costs.unit)}": by_loss["cost"],
        "Top-1 difference (pp)": percent(by_loss["top1_change"]),
    }
    return Table(
        name="savings",
        title="What a margin buys",
        frame=pd.DataFrame(columns),
        what_if=OWN_MARGINS,
        digits_by_column={loss: precision.of_margins((by_loss["loss"] / 100).tolist())},
    )


def _levels(levels: pd.DataFrame, column: str | None) -> dict[str, object]:
    return {
        f"Group: {column}" if column else "Class": levels["name"].map(level_name).to_numpy(),
        "Samples": levels["samples"].to_numpy(),
    }


def paying(levels: pd.DataFrame, column: str | None) -> Table:
    """`column` is a group, or None for the classes."""
    columns = _levels(levels, column) | {
        "Lost": levels["lost"].to_numpy(),
        "Gained": levels["gained"].to_numpy(),
        "Difference (pp)": percent(levels["delta"]),
    }
    return Table(name="paying", title="Who pays", frame=pd.DataFrame(columns))


def hardest(levels: pd.DataFrame, column: str | None) -> Table:
    columns = _levels(levels, column) | {"Mean streams": levels["streams"].to_numpy()}
    return Table(
        name="streams-by-group" if column else "streams-by-class",
        title=f"Who needs the most streams, by {column or 'class'}",
        frame=pd.DataFrame(columns),
    )
