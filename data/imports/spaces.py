"""Whether saved scores are logits or probabilities, judged by most of their rows."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from streamcut.data.errors import InputError, examples
from streamcut.data.systems import Scores, Space

Kind = Literal["logits", "probabilities", "percentages", "values from 0 to 1"]
FROM_SIGMOIDS = "sigmoids, turned back into logits"
_SNIFFED_ROWS = 2000
_NEAREST_TO_ONE = 1 - 2.0**-24


def with_both_classes(scores: Scores, stated: Space | None) -> Scores:
    """A single column is the second class's probability or logit."""
    if scores.shape[1] > 1:
        return scores
    if stated != "logits" and scores.min() >= 0 and scores.max() <= 1:
        return np.hstack([1 - scores, scores])
    if stated != "logits" and scores.min() >= 0:
        raise InputError(
            "has one number for each sample, which is neither a probability nor a logit around 0. "
            "Save a score for each class."
        )
    return np.hstack([np.zeros_like(scores), scores])


def kind_of(scores: Scores) -> Kind:
    rows = scores[:: max(1, len(scores) // _SNIFFED_ROWS)]
    positive, totals = rows.min(axis=1) >= 0, rows.sum(axis=1, dtype=np.float64)
    if (positive & (abs(totals - 1) <= 0.02)).mean() > 0.5:
        return "probabilities"
    if (positive & (abs(totals - 100) <= 2)).mean() > 0.5:
        return "percentages"
    if positive.all() and 50 < rows.max() <= 100 and (rows % 1).any():  # sigmoids in percent
        return "percentages"
    # Sigmoids, and probabilities that were rounded or cut to the best few.
    return "values from 0 to 1" if (positive & (rows.max(axis=1) <= 1)).mean() > 0.9 else "logits"


def from_sigmoids(scores: Scores) -> Scores:
    clipped = scores.astype(np.float64).clip(1e-30, _NEAREST_TO_ONE)
    return np.asarray(np.log(clipped) - np.log1p(-clipped), np.float32)


def in_space(
    scores: Scores, stated: Space | None, fused_as: Space | None, name_of: Callable[[int], str]
) -> tuple[Scores, Space, str]:
    """The scores as they are stored, their space, and what they were taken for."""
    kind = "logits" if stated == "logits" else kind_of(scores)
    if kind == "logits" and stated != "probabilities":
        return scores, "logits", kind
    if kind == "percentages":
        scores = scores / np.float32(100)
        kind = kind if kind_of(scores) == "probabilities" else "values from 0 to 1"
    if scores.min() < 0 or (stated is None and scores.max() > 1.02):
        odd = np.flatnonzero((scores.min(axis=1) < 0) | (scores.max(axis=1) > 1.02))
        raise InputError(
            f"{'is said to hold probabilities' if stated else f'holds mostly {kind}'}, but "
            f"{len(odd):,} rows are not ({examples(map(name_of, odd.tolist()))}). Score them "
            'again, or set space = "logits" for this stream.'
        )
    if kind == "values from 0 to 1" and stated is None:
        if fused_as == "logits":
            return from_sigmoids(scores), "logits", FROM_SIGMOIDS
        return scores, "probabilities", f"{kind}, as probabilities"
    described = "percentages, as probabilities" if kind == "percentages" else "probabilities"
    return scores, "probabilities", described
