"""From a number to its samples, and from a sample to its scores and its clip."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from streamcut.data.clips.clip import Frames
from streamcut.data.clips.matching import NONE, match_clips
from streamcut.data.clips.store import ClipStore
from streamcut.data.fusion import fuse
from streamcut.data.layouts import Layout
from streamcut.data.systems import (
    Integers,
    as_probabilities,
    convert,
    fusion_space,
)
from streamcut.queries.evidence import Comparison, Evidence
from streamcut.queries.pairs import OUTCOMES

SELECTIONS: dict[str, tuple[str, ...]] = {
    "all": OUTCOMES,
    "changed": ("lost", "gained", "other_wrong"),
    "flipped": ("lost", "gained"),
    "lost": ("lost",),
    "gained": ("gained",),
    "other_wrong": ("other_wrong",),
    "both_wrong": ("same_wrong", "other_wrong"),
    "both_correct": ("both_correct",),
}


@dataclass(frozen=True, kw_only=True)
class Filter:
    outcome: str = "all"
    true: int | None = None
    reference_says: int | None = None
    candidate_says: int | None = None
    either_says: int | None = None
    group: tuple[str, str] | None = None  # column and level
    stop: int | None = None  # the candidate's last stage
    text: str = ""

    def rows(self, comparison: Comparison) -> Integers:
        pair, samples = comparison.pair, comparison.evidence.samples
        kept = np.isin(OUTCOMES, SELECTIONS[self.outcome])[pair.outcomes]
        sides = (pair.labels, pair.reference, pair.candidate)
        for wanted, side in zip(
            (self.true, self.reference_says, self.candidate_says), sides, strict=True
        ):
            if wanted is not None:
                kept &= side == wanted
        if self.either_says is not None:
            kept &= (pair.reference == self.either_says) | (pair.candidate == self.either_says)
        if self.group:
            grouping = samples.groups[self.group[0]]
            kept &= grouping.codes == grouping.levels.index(self.group[1])
        if self.stop is not None:
            kept &= comparison.evidence.stops(comparison.candidate) == self.stop
        rows = np.flatnonzero(kept)
        if text := self.text.strip().casefold():
            return rows[[text in samples.ids[row].casefold() for row in rows.tolist()]]
        return rows


def stream_votes(evidence: Evidence, streams: list[str], row: int, top: int = 3) -> pd.DataFrame:
    """Each stream's most probable classes for one sample."""
    votes = []
    for name, scores in evidence.scores(streams).items():
        probabilities = as_probabilities(scores[row], evidence.study.spaces[name])
        best = np.argsort(-probabilities, kind="stable")[:top]
        votes += [(name, rank, c, probabilities[c]) for rank, c in enumerate(best, start=1)]
    return pd.DataFrame(votes, columns=["stream", "rank", "class", "probability"])


def true_class_lead(comparison: Comparison, row: int) -> tuple[int, pd.DataFrame]:
    """The true class's rival, and what each stream adds to the lead over it in each system."""
    evidence, pair, spaces = comparison.evidence, comparison.pair, comparison.study.spaces
    names = comparison.streams
    scores = {name: values[row : row + 1] for name, values in evidence.scores(names).items()}
    true = pair.labels[row]
    ranked = np.argsort(-fuse(comparison.reference, scores, spaces).scores[0], kind="stable")
    rival = next(int(c) for c in (pair.candidate[row], pair.reference[row], *ranked) if c != true)
    leads = []
    for role, system in (("reference", comparison.reference), ("candidate", comparison.candidate)):
        for name, weight in system.weights_at(int(evidence.stops(system)[row])).items():
            stream_scores = convert(scores[name], spaces[name], fusion_space(system, spaces))[0]
            leads.append(
                (
                    role,
                    name,
                    weight * float(stream_scores[true] - stream_scores[rival]),
                )
            )
    return rival, pd.DataFrame(leads, columns=["role", "stream", "lead"])


def _attached_rows(evidence: Evidence, store: ClipStore) -> Integers:
    ours, theirs = evidence.study.class_names, store.index.summary.description.class_names
    return match_clips(evidence.samples, ours, store.index.samples, theirs).rows


def clip_of(evidence: Evidence, row: int) -> tuple[Frames, Layout] | None:
    study = evidence.study
    key = next((stream.clips for stream in study.streams.values() if stream.clips), study.clips)
    if key is None or (folder := evidence.source.clips(key)) is None:
        return None
    store = evidence.remember("clips", lambda: ClipStore(folder))
    if study.clips is None:
        place = store.row_of.get(evidence.samples.ids[row], NONE)
    else:
        place = int(evidence.remember("attached", lambda: _attached_rows(evidence, store))[row])
    if place == NONE:
        return None
    return np.array(store[place][..., : store.index.summary.coordinates]), store.layout
