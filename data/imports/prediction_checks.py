"""The mistakes that give plausible but wrong results with predicted labels."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from streamcut.data.errors import InputError
from streamcut.data.fusion import top_and_lead
from streamcut.data.imports.alignment import Alignment
from streamcut.data.imports.labels import label_texts
from streamcut.data.imports.prediction_columns import headed_as_predictions
from streamcut.data.imports.saved_streams import SavedStream
from streamcut.data.setting_names import ALLOW_CHANCE, PREDICTION_COLUMN, SCORE_COLUMNS
from streamcut.data.systems import Integers


def require_one_decision(stream: SavedStream, name: str) -> None:
    """A model with a threshold of its own does not decide by its highest score."""
    headed = headed_as_predictions(stream.columns.others, name)
    columns = [column for column in headed if column.distinct <= stream.scores.shape[1]]
    if not columns or stream.columns.as_stated:
        return
    top, lead = top_and_lead(stream.scores)
    is_clear = lead > 0  # rounding may have tied the best two
    departures = {c: _departures(label_texts(c)[1][is_clear], top[is_clear]) for c in columns}
    nearest = min(columns, key=departures.__getitem__)
    if departures[nearest]:
        raise InputError(
            f"{stream.source}: its {nearest.title} is not the class with the highest score, in "
            f"{departures[nearest]:,} or more rows. To judge those predictions, name them as "
            f"{PREDICTION_COLUMN}. To judge the highest score, name {stream.columns.description} "
            f"as {SCORE_COLUMNS}."
        )


def _departures(first: Integers, second: Integers) -> int:
    """At least how many rows differ, however each side numbers or names the classes."""
    cells = pd.DataFrame({"first": first, "second": second}).value_counts()
    return len(first) - min(int(cells.groupby(side).max().sum()) for side in ("first", "second"))


def require_not_the_labels(aligned: Alignment, name: str) -> None:
    """The file of true labels, given as a stream, would be a perfect model."""
    stream = aligned.streams[name]
    column = stream.columns.predicted[0]
    may_be = column.meaning in ("label", "category") or (
        column.heading is None and stream.source in aligned.claims and not stream.roles.labels
    )
    if (
        may_be
        and not stream.columns.as_stated
        and (aligned.decisions[name] == aligned.labels).all()
    ):
        raise InputError(
            f"holds no scores, and its {column.title} is the true label in every row. Give the "
            f"model's own file. If these are predictions, name them as {PREDICTION_COLUMN}."
        )


def require_same_spelling(decisions: Integers, labels: Integers, names: Sequence[str]) -> None:
    """A class that a model calls by another name would count as always wrong."""
    support = np.bincount(labels, minlength=len(names))
    is_unnamed = np.bincount(decisions, minlength=len(names)) == 0
    suspect = (support[decisions] == 0) & is_unnamed[labels]
    cells, counts = np.unique((labels * len(names) + decisions)[suspect], return_counts=True)
    true, said = np.divmod(cells, len(names))
    times_said = np.bincount(decisions, minlength=len(names))[said]
    for index in np.flatnonzero((2 * counts > support[true]) & (2 * counts > times_said))[:1]:
        raise InputError(
            f"never predicts {names[true[index]]!r}, and mostly has {names[said[index]]!r} there, "
            "which is no sample's class. Give the class one name in all files. If the model "
            f"really is like that, accept it with {ALLOW_CHANCE}."
        )
