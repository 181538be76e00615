"""Divides the judged samples, so that each can be decided by a plan that never saw it."""

from collections.abc import Mapping

import numpy as np

from streamcut.data.systems import Integers, Scores

FOLDS = 5


def fingerprints(scores: Mapping[str, Scores]) -> Integers:
    """A number for each row that is as good as random, and the same in any order of rows."""
    mixed = np.zeros(len(next(iter(scores.values()))), np.uint64)
    for name in sorted(scores):
        values, top = scores[name], scores[name].argmax(axis=1)
        for part in (top, values[np.arange(len(top)), top].view(np.uint32)):
            mixed = (mixed + part.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
            mixed ^= mixed >> np.uint64(29)
    return (mixed >> np.uint64(1)).astype(np.int64)


def folds_of(scores: Mapping[str, Scores], clusters: Integers | None) -> list[np.ndarray]:
    """Masks of the rows. A cluster stays whole, and no fold is empty or holds everything."""
    fold = (fingerprints(scores) if clusters is None else clusters) % FOLDS
    masks = (fold == number for number in range(FOLDS))
    return [mask for mask in masks if 0 < mask.sum() < len(mask)]
