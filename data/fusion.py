"""Takes samples through a system's stages. Judging, searching and predicting all come here."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from streamcut.data.decided import decisions_of, holds_decisions
from streamcut.data.systems import (
    Integers,
    Scores,
    Space,
    Stage,
    System,
    as_probabilities,
    convert,
    fusion_space,
)

Spaces = Mapping[str, Space]
# Gives some streams' scores for some rows. The rows ascend, and only ever become fewer.
ScoresFor = Callable[[Sequence[str], Integers], Mapping[str, Scores]]
_BLOCK_VALUES = 65_536  # a block's sums stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Fused:
    scores: Scores  # those that each sample was decided on
    stops: Integers  # each sample's last stage, from 0

    @property
    def decisions(self) -> Integers:
        """The lowest index wins a tie."""
        return np.asarray(self.scores.argmax(axis=1))


def stage_scores(
    stage: Stage, earlier: Scores | None, scores: Mapping[str, Scores], spaces: Spaces, space: Space
) -> Scores:
    terms = (
        convert(scores[name], spaces[name], space) * np.float32(weight)
        for name, weight in stage.weights.items()
    )
    total = (
        next(terms) if earlier is None or not stage.carried else earlier * np.float32(stage.carried)
    )
    for term in terms:
        total += term
    return total


def top_and_lead(scores: Scores) -> tuple[Integers, Scores]:
    """Each row's best class, and how far its score is above the second best."""
    rows, top = np.arange(len(scores)), scores.argmax(axis=1)
    others = scores.copy()
    others[rows, top] = -np.inf
    return top, scores[rows, top] - others[rows, others.argmax(axis=1)]


def ranks_of(scores: Scores, labels: Integers) -> Integers:
    """How many classes come before each row's label. The lowest index wins a tie.

    >>> ranks_of(np.float32([[1, 3, 1, 1]]), np.array([2]))
    array([2])
    """
    true = scores[np.arange(len(labels)), labels][:, None]
    is_lower = np.arange(scores.shape[1]) < labels[:, None]
    return np.asarray(np.count_nonzero((scores > true) | (is_lower & (scores == true)), axis=1))


def _stopping(stage: Stage, scores: Scores, space: Space) -> NDArray[np.bool_]:
    if stage.lead is not None:
        return top_and_lead(scores)[1] >= np.float32(stage.lead)
    return np.asarray(as_probabilities(scores, space).max(axis=1) >= np.float32(stage.confidence))


def run_stages(
    system: System,
    spaces: Spaces,
    samples: int,
    scores_for: ScoresFor,
    replay: Integers | None = None,
) -> Fused:
    """Each stream is asked for once at most, and only on the rows that have not stopped.

    `replay` gives each sample's last stage, whatever its scores.
    """
    space, stages = fusion_space(system, spaces), system.stages
    rows, stops = np.arange(samples), np.zeros(samples, np.int64)
    held: dict[str, tuple[Integers, Scores]] = {}
    fused = running = None
    for index, stage in enumerate(stages):
        held |= {name: (rows, values) for name, values in scores_for(stage.runs, rows).items()}
        scores = {name: _narrowed(*held[name], rows) for name in stage.weights}
        running = stage_scores(stage, running, scores, spaces, space)
        if fused is None:
            fused = running
        else:
            fused[rows], stops[rows] = running, index
        if stage is stages[-1]:
            break
        going = ~_stopping(stage, running, space)  # even in a replay, whose time has to include it
        if replay is not None:
            going = replay[rows] > index
        rows, running = rows[going], running[going]
        if not len(rows):
            break
    assert fused is not None
    return Fused(fused, stops)


def _narrowed(held_rows: Integers, values: Scores, rows: Integers) -> Scores:
    return values if len(rows) == len(held_rows) else values[np.searchsorted(held_rows, rows)]


def fuse(
    system: System, scores: Mapping[str, Scores], spaces: Spaces, replay: Integers | None = None
) -> Fused:
    """Of scores that are all at hand."""
    samples = len(next(iter(scores.values())))

    def scores_for(streams: Sequence[str], rows: Integers) -> dict[str, Scores]:
        return {name: scores[name][rows if len(rows) < samples else ...] for name in streams}

    return run_stages(system, spaces, samples, scores_for, replay)


def blocks(scores: Mapping[str, Scores]) -> Iterator[tuple[slice, dict[str, Scores]]]:
    """The streams a few rows at a time, so that no step needs a second full-size array."""
    samples, classes = next(iter(scores.values())).shape
    step = max(1, _BLOCK_VALUES // classes)
    for start in range(0, samples, step):
        rows = slice(start, start + step)
        yield rows, {name: values[rows] for name, values in scores.items()}


def decide_and_stop(
    system: System, scores: Mapping[str, Scores], spaces: Spaces
) -> tuple[Integers, Integers]:
    """Each sample's class, and its last stage."""
    if holds_decisions(alone := scores[system.streams[0]]):
        return decisions_of(alone), np.zeros(len(alone), np.int64)
    needed = {name: scores[name] for name in system.streams}
    fused = (fuse(system, part, spaces) for _, part in blocks(needed))
    decisions, stops = zip(*((part.decisions, part.stops) for part in fused), strict=True)
    return np.concatenate(decisions), np.concatenate(stops)


def decide(system: System, scores: Mapping[str, Scores], spaces: Spaces) -> Integers:
    """Each sample's class.

    >>> scores = {"a": np.float32([[2, 0]]), "b": np.float32([[0, 3]])}
    >>> decide(System.parse({"a": 1, "b": 1}), scores, {"a": "logits", "b": "logits"})
    array([1])
    """
    return decide_and_stop(system, scores, spaces)[0]


def rank(
    system: System, scores: Mapping[str, Scores], spaces: Spaces, labels: Integers
) -> Integers:
    """Each label's place from 0, in the scores that its sample was decided on."""
    return np.concatenate(
        [ranks_of(fuse(system, part, spaces).scores, labels[rows]) for rows, part in blocks(scores)]
    )
