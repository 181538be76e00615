"""Two systems' decisions on the same samples, and the plain counts that follow from them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from streamcut.data.samples import Grouping
from streamcut.data.systems import Integers

Outcome = Literal["both_correct", "lost", "gained", "same_wrong", "other_wrong"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)


@dataclass(frozen=True, eq=False, kw_only=True)
class PairedDecisions:
    labels: Integers
    reference: Integers
    candidate: Integers
    classes: int
    repeats: int = 1  # how often each clip occurs: once for each seed
    groups: Mapping[str, Grouping] = field(default_factory=dict)
    ranks: tuple[Integers, Integers] | None = None  # the label's, in each system; for top-k alone

    @property
    def clips(self) -> int:
        """The rows are these, once under each seed in turn."""
        return len(self.labels) // self.repeats

    def take(self, rows: Integers) -> "PairedDecisions":
        """The same clips under each of some seeds."""
        return replace(
            self,
            repeats=max(1, int(np.count_nonzero(np.bincount(rows // self.clips)))),
            labels=self.labels[rows],
            reference=self.reference[rows],
            candidate=self.candidate[rows],
            groups={name: grouping.take(rows) for name, grouping in self.groups.items()},
            ranks=self.ranks and (self.ranks[0][rows], self.ranks[1][rows]),
        )

    def with_candidate(
        self, decisions: Integers, ranks: Integers | None = None
    ) -> "PairedDecisions":
        both = None if ranks is None or self.ranks is None else (self.ranks[0], ranks)
        return replace(self, candidate=decisions, ranks=both)

    def within_top(self, k: int) -> "PairedDecisions":
        """With the label as the decision wherever it is among a system's best k."""
        assert self.ranks is not None
        reference, candidate = (
            np.where(ranks < k, self.labels, said)
            for ranks, said in zip(self.ranks, (self.reference, self.candidate), strict=True)
        )
        return replace(self, reference=reference, candidate=candidate, ranks=None)

    @cached_property
    def reference_right(self) -> NDArray[np.bool_]:
        return np.equal(self.reference, self.labels)

    @cached_property
    def candidate_right(self) -> NDArray[np.bool_]:
        return np.equal(self.candidate, self.labels)

    @cached_property
    def outcomes(self) -> Integers:
        """Each sample's place in OUTCOMES."""
        right, still = self.reference_right, self.candidate_right
        places = 2 * ~right + ~still + ~(right | still | (self.reference == self.candidate))
        return np.asarray(places, np.int64)

    @cached_property
    def class_outcomes(self) -> Integers:
        """(classes, outcomes): how many samples of each class have each outcome."""
        return self._outcomes_by(self.labels, self.classes)

    @cached_property
    def by_class(self) -> pd.DataFrame:
        return self.tally(self.labels, self.classes)

    def _outcomes_by(self, codes: Integers, levels: int) -> Integers:
        cells = np.bincount(codes * len(OUTCOMES) + self.outcomes, minlength=levels * len(OUTCOMES))
        return cells.reshape(levels, len(OUTCOMES))

    def tally(self, codes: Integers, levels: int) -> pd.DataFrame:
        """For each level: its samples, and how many each system got right, lost and gained."""
        table = self._outcomes_by(codes, levels)
        both, lost, gained = table[:, :3].T
        counts = {
            "reference": both + lost,
            "candidate": both + gained,
            "lost": lost,
            "gained": gained,
        }
        return pd.DataFrame({"samples": table.sum(axis=1), **counts})


@dataclass(frozen=True, kw_only=True)
class OutcomeCounts:
    both_correct: int
    lost: int
    gained: int
    same_wrong: int
    other_wrong: int

    @classmethod
    def of(cls, pair: PairedDecisions) -> "OutcomeCounts":
        counts = np.bincount(pair.outcomes, minlength=len(OUTCOMES)).tolist()
        return cls(**dict(zip(OUTCOMES, counts, strict=True)))

    @property
    def both_wrong(self) -> int:
        return self.same_wrong + self.other_wrong

    @property
    def changed(self) -> int:
        return self.lost + self.gained + self.other_wrong

    @property
    def samples(self) -> int:
        return self.both_correct + self.same_wrong + self.changed

    @property
    def top1_change(self) -> float:
        return (self.gained - self.lost) / self.samples

    @property
    def rates(self) -> dict[str, tuple[int, int]]:
        """Each as a count and its denominator."""
        return {
            "negative_flip_rate": (self.lost, self.samples),
            "positive_flip_rate": (self.gained, self.samples),
            "churn": (self.changed, self.samples),
            "backward_trust": (self.both_correct, self.both_correct + self.lost),
            "backward_error": (self.both_wrong, self.both_wrong + self.lost),
        }


def transitions(pair: PairedDecisions) -> pd.DataFrame:
    """Each change from the reference's label to the candidate's, the most frequent first."""
    changed = pair.reference != pair.candidate
    moves, codes = np.unique(
        (pair.reference * pair.classes + pair.candidate)[changed], return_inverse=True
    )
    subset = PairedDecisions(
        labels=pair.labels[changed],
        reference=pair.reference[changed],
        candidate=pair.candidate[changed],
        classes=pair.classes,
    )
    table = subset.tally(codes, len(moves))[["samples", "lost", "gained"]]
    table = table.assign(source=moves // pair.classes, target=moves % pair.classes)
    return table.sort_values("samples", ascending=False, kind="stable", ignore_index=True)


def confusion_difference(pair: PairedDecisions) -> pd.DataFrame:
    """The cells of the candidate's confusion matrix minus the reference's that are not zero.

    A cell's change is its `new` samples less its `mended` ones, which have left it.
    """
    changed = pair.reference != pair.candidate
    cells = [
        (pair.labels * pair.classes + side)[changed] for side in (pair.candidate, pair.reference)
    ]
    distinct, codes = np.unique(np.concatenate(cells), return_inverse=True)
    new, mended = (np.bincount(side, minlength=len(distinct)) for side in np.split(codes, 2))
    true, predicted = np.divmod(distinct, pair.classes)
    columns = {"true": true, "predicted": predicted, "change": new - mended}
    return pd.DataFrame({**columns, "new": new, "mended": mended}).query("change != 0")


def seed_churn(decisions: Integers, seeds: int) -> NDArray[np.float64]:
    """For each two seeds, the share of clips on which one system's decisions differ."""
    by_seed = decisions.reshape(seeds, -1)
    first, second = np.triu_indices(seeds, 1)
    return np.array([(by_seed[a] != by_seed[b]).mean() for a, b in zip(first, second, strict=True)])
