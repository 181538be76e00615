"""Sentences on the levels of a group, and on the samples behind a count."""

import numpy as np
import pandas as pd

from streamcut.data.phrases import listed
from streamcut.data.systems import Integers
from streamcut.queries.drill import Filter
from streamcut.queries.evidence import Comparison
from streamcut.queries.pairs import OUTCOMES
from streamcut.views import words
from streamcut.views.words.about_payers import with_kind

_MOST_NAMED = 3


def spread(differences: pd.DataFrame, column: str) -> str:
    deltas, names = differences["delta"], differences["name"].map(words.level_name)
    if len(differences) == 1:
        return f"Every sample has the same {column}, {names[0]}, so there is nothing to compare."
    if deltas.nunique() == 1:
        return f"The top-1 difference is {words.pp(deltas[0])} in each {column}."
    lowest, highest = (
        f"{words.pp(deltas[index])} ({with_kind(names[index], column)})"
        for index in (int(deltas.argmin()), int(deltas.argmax()))
    )
    return (
        f"The top-1 difference runs from {lowest} to {highest}. "
        f"It is below zero in {(deltas < 0).sum():,} of {len(differences):,}."
    )


def greatest_first(shifts: pd.DataFrame) -> str:
    """Some classes, of which a few are named."""
    first = shifts.sort_values("delta", key=lambda d: -d.abs(), kind="stable").head(_MOST_NAMED)
    named = [
        f"{name} ({lost:,} lost, {gained:,} gained)"
        for name, lost, gained in zip(first["name"], first["lost"], first["gained"], strict=True)
    ]
    more = [f"{len(shifts) - len(first):,} more"] if len(shifts) > len(first) else []
    return listed(named + more)


def beyond_chance(shifts: pd.DataFrame) -> str:
    """Of classes that all are. One that gains does not pay, so the two kinds stay apart."""
    kinds = {"Fell": shifts[shifts["delta"] < 0], "Rose": shifts[shifts["delta"] > 0]}
    return " ".join(
        f"{kind} beyond chance: {greatest_first(some)}."
        for kind, some in kinds.items()
        if len(some)
    )


def listed_samples(wanted: Filter, rows: Integers, comparison: Comparison) -> str:
    """How many there are. Behind a net change, also how many there are each way."""
    pair, total = comparison.pair, words.counted(len(rows), "sample")
    if (said := wanted.either_says) is not None:
        new, old = ((side[rows] == said).sum() for side in (pair.candidate, pair.reference))
        name = comparison.study.class_labels[said]
        return f"{total}: the candidate says {name} on {new:,}, and the reference on {old:,}."
    if wanted.outcome == "flipped":
        lost = np.count_nonzero(pair.outcomes[rows] == OUTCOMES.index("lost"))
        return f"{total}: {lost:,} lost and {len(rows) - lost:,} gained."
    return f"{total}."
