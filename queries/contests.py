"""Decides many subsets of a system's streams at once, from the few scores that can matter.

Where all streams agree, every subset does. Elsewhere a class that another beats in every stream
cannot win in any sum. What is left is small enough for one matrix product a batch of subsets.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from streamcut.data.fusion import Spaces, blocks
from streamcut.data.systems import Integers, Scores, System, convert, fusion_space

Members = NDArray[np.bool_]  # (subsets, streams)
_BATCH_VALUES = 2**21


@dataclass(frozen=True, eq=False)
class _Contest:
    """Samples with about as many classes in the running. Shorter lists are filled with losers."""

    rows: Integers
    classes: Integers  # (rows, width), with those in the running first and in order
    terms: Scores  # (streams, rows * width), weighted


def _in_the_running(terms: Scores) -> NDArray[np.bool_]:
    """(rows, classes), from (streams, rows, classes). The lower index wins a tie, as in fusion."""
    rows, classes = np.arange(terms.shape[1]), np.arange(terms.shape[2])
    running = np.ones(terms.shape[1:], bool)
    for rival in (terms.sum(axis=0).argmax(axis=1), *terms.argmax(axis=2)):
        behind = (terms - terms[:, rows, rival, None]).max(axis=0)
        running &= np.where(classes > rival[:, None], behind > 0, behind >= 0)
    return running


@dataclass(frozen=True, eq=False)
class Contests:
    unanimous: Integers  # each sample's decision, where no subset can change it
    contests: list[_Contest]

    @classmethod
    def of(cls, system: System, scores: Mapping[str, Scores], spaces: Spaces) -> "Contests":
        streams, space = system.fused_streams, fusion_space(system, spaces)
        weights = np.array([system.weights[name] for name in streams], np.float32)[:, None, None]
        unanimous = np.empty(len(scores[streams[0]]), np.int64)
        by_width: dict[int, list[tuple[Integers, Integers, Scores]]] = {}
        for block, part in blocks({name: scores[name] for name in streams}):
            votes = np.array([values.argmax(axis=1) for values in part.values()])
            unanimous[block], rows = votes[0], np.flatnonzero((votes != votes[0]).any(axis=0))
            terms = weights * np.array([convert(part[n][rows], spaces[n], space) for n in streams])
            running = _in_the_running(terms)
            ranked = np.argsort(~running, axis=1, kind="stable")
            widths = np.minimum(2 ** np.ceil(np.log2(running.sum(axis=1))), running.shape[1])
            for width in np.unique(widths).astype(int).tolist():
                alike = np.flatnonzero(widths == width)
                classes = ranked[alike, :width]
                piece = block.start + rows[alike], classes, terms[:, alike[:, None], classes]
                by_width.setdefault(width, []).append(piece)
        contests = [
            _Contest(
                np.concatenate([rows for rows, _, _ in pieces]),
                np.concatenate([classes for _, classes, _ in pieces]),
                np.hstack([terms.reshape(len(streams), -1) for _, _, terms in pieces]),
            )
            for pieces in by_width.values()
        ]
        return cls(unanimous, contests)

    @property
    def values(self) -> int:
        """How many scores each subset needs."""
        return sum(contest.classes.size for contest in self.contests)

    def decisions(self, members: Members) -> Iterator[Integers]:
        """Those of fusion, but where rounding settles a tie."""
        step = max(1, _BATCH_VALUES // (self.values + len(self.unanimous)))
        for start in range(0, len(members), step):
            batch = members[start : start + step].astype(np.float32)
            decisions = np.tile(self.unanimous, (len(batch), 1))
            for contest in self.contests:
                sums = (batch @ contest.terms).reshape(len(batch), *contest.classes.shape)
                places = np.arange(len(contest.rows)), sums.argmax(axis=2)
                decisions[:, contest.rows] = contest.classes[places]
            yield from decisions
