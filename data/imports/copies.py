"""Whether two runs of a stream are one run, saved twice in whatever form."""

import numpy as np

from streamcut.data.decided import holds_decisions
from streamcut.data.systems import Scores, Space, convert

_PROBED_VALUES = 2**17
_REORDERED = 0.01  # the share of pairs of scores that another engine's rounding may swap
_CLEAR_LEAD = 0.05  # of a run's usual lead


def is_copy(first: Scores, second: Scores, spaces: tuple[Space, Space]) -> bool:
    """Rounding, a softmax or a scale keep the order of a row's scores. Retraining does not."""
    if holds_decisions(first) or holds_decisions(second):
        return _decide_alike(*sorted((first, second), key=lambda run: run.shape[1]))
    if _is_shuffled(first, second):
        return True
    step = 1 + first.size // _PROBED_VALUES
    probes = [convert(run[::step], s, "logits") for run, s in zip((first, second), spaces)]  # noqa: B905
    agreement = _directions(probes[0]) * _directions(probes[1])
    if (agreement < 0).sum() > _REORDERED * np.count_nonzero(agreement):
        return False
    choices = first.argmax(axis=1), second.argmax(axis=1)
    rows = np.flatnonzero(choices[0] != choices[1])
    is_clear = np.ones(len(rows), bool)
    for run, space, probe, other in zip(
        (first, second), spaces, probes, reversed(choices), strict=True
    ):
        logits = convert(run[rows], space, "logits")
        lead = logits.max(axis=1) - logits[np.arange(len(rows)), other[rows]]
        is_clear &= lead > _CLEAR_LEAD * np.median(np.diff(np.sort(probe)[:, -2:]))
    return not is_clear.any()


def _decide_alike(predicted: Scores, other: Scores) -> bool:
    if holds_decisions(other):
        return np.array_equal(predicted, other)
    chosen = np.take_along_axis(other, predicted.astype(np.int64), axis=1)
    return np.array_equal(chosen[:, 0], other.max(axis=1))


def _is_shuffled(first: Scores, second: Scores) -> bool:
    """Without ids, a shuffle within each class passes for the right order."""
    tops = np.sort(first.max(axis=1))
    is_varied = np.count_nonzero(np.diff(tops)) >= 30
    return bool(is_varied) and np.array_equal(tops, np.sort(second.max(axis=1)))


def _directions(logits: Scores) -> Scores:
    """Which of two neighbouring classes is ahead, or with only two, which of two rows is."""
    steps = np.diff(logits)
    return np.asarray(np.sign(np.diff(steps, axis=0) if logits.shape[1] == 2 else steps))
