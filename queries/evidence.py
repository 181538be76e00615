"""One version of a study, loaded: its samples, its scores, and what has been worked out so far."""

import math
import threading
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from streamcut.data.clusters import default_clusters
from streamcut.data.endpoints import Endpoint
from streamcut.data.errors import InputError, unknown
from streamcut.data.fusion import decide_and_stop, rank
from streamcut.data.protocol import Draws, Protocol
from streamcut.data.samples import Grouping, Samples
from streamcut.data.store.records import Study
from streamcut.data.systems import Integers, Scores, System, fusion_space, with_space
from streamcut.queries.estimating import estimate
from streamcut.queries.pairs import PairedDecisions
from streamcut.queries.sources import ScoreSource
from streamcut.queries.verdict import Estimate

T = TypeVar("T")
_REMEMBERED = 64  # a search's answers at all its margins fit
_WEIGHT_ROUNDING = 1e-3  # rescaled weights are often typed with four digits


class Evidence:
    """Sessions share it, so it holds results only, never anybody's choices."""

    def __init__(self, study: Study, samples: Samples, source: ScoreSource) -> None:
        self.study, self.samples, self.source = study, samples, source
        self.classes = len(study.class_names)
        self._scores: dict[str, Scores] = {}
        self._results: dict[Hashable, Any] = {}
        self.lock = threading.RLock()
        first, last = (list(study.systems)[end] for end in (0, -1))
        usual = None if study.protocol else next(iter(default_clusters(self.samples)), None)
        # A study without a protocol is explored under the default one, and has no verdict.
        self.protocol = study.protocol or Protocol(reference=first, candidate=last, cluster=usual)

    def __reduce__(self) -> tuple[type["Evidence"], tuple[Study, Samples, ScoreSource]]:
        return Evidence, (self.study, self.samples, self.source)

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        with self.lock:
            result: T = self._results.pop(key) if key in self._results else compute()
            self._results[key] = result
            if len(self._results) > _REMEMBERED:
                del self._results[next(iter(self._results))]
            return result

    def scores(self, streams: Sequence[str]) -> dict[str, Scores]:
        self.study.require_scores(streams, "this view")
        return self.held(streams)

    def held(self, streams: Sequence[str]) -> dict[str, Scores]:
        """As they are stored: scores, or a column of predicted labels."""
        with self.lock:
            for name in streams:
                if name not in self._scores:
                    self._scores[name] = self.source.scores(name)
            return {name: self._scores[name] for name in streams}

    def _decided(self, system: System) -> tuple[Integers, Integers]:
        if len(system.streams) > 1:
            self.study.require_scores(system.streams, "a fusion")
        return self.remember(
            ("decisions", repr(system)),
            lambda: decide_and_stop(system, self.held(system.streams), self.study.spaces),
        )

    def decisions(self, system: System) -> Integers:
        return self._decided(system)[0]

    def stops(self, system: System) -> Integers:
        """Each sample's last stage, from 0."""
        return (
            self._decided(system)[1] if system.is_cascade else np.zeros(len(self.samples), np.int64)
        )

    def streams_needed(self, system: System) -> Integers:
        """How many run on each sample."""
        return np.array([*map(len, system.streams_by_stage)])[self.stops(system)]

    def accuracy(self, system: System) -> float:
        return float((self.decisions(system) == self.samples.labels).mean())

    def ranks(self, system: System) -> Integers:
        """Each label's place in the system's scores, from 0."""
        self.study.require_scores(system.streams, "top-k accuracy")
        labels, spaces = self.samples.labels, self.study.spaces
        return self.remember(
            ("ranks", repr(system)),
            lambda: rank(system, self.scores(system.streams), spaces, labels),
        )

    def pair(self, reference: System, candidate: System, *also: Endpoint) -> PairedDecisions:
        """With all that the protocol's endpoints need, and any others."""
        is_ranked = any(endpoint.k > 1 for endpoint in (*self.protocol.endpoints, *also))

        def build() -> PairedDecisions:
            return PairedDecisions(
                labels=self.samples.labels,
                reference=self.decisions(reference),
                candidate=self.decisions(candidate),
                classes=self.classes,
                repeats=len(self.study.seeds),
                groups=self.samples.groups,
                ranks=(self.ranks(reference), self.ranks(candidate)) if is_ranked else None,
            )

        return self.remember(("pair", repr(reference), repr(candidate), is_ranked), build)

    def clusters(self, column: str | None) -> tuple[Grouping, Draws | None]:
        """The clusters and their draws, which are frozen for the protocol's own column."""

        def build() -> tuple[Grouping, Draws | None]:
            grouping, draws = self.samples.clusters(column), None
            if self.study.protocol and column == self.protocol.cluster:
                draws = self.source.frozen_draws(len(grouping.levels))
            if draws is None:
                draws = self.protocol.draw(self.samples.labels, grouping, self.classes)
            return grouping, draws

        return self.remember(("clusters", column), build)

    def estimates(
        self, reference: System, candidate: System, column: str | None, *only: Endpoint
    ) -> list[Estimate]:
        def build() -> list[Estimate]:
            grouping, draws = self.clusters(column)
            pair = self.pair(reference, candidate, *only)
            return estimate(pair, grouping, self.protocol, draws, only=only)

        return self.remember(("estimates", repr(reference), repr(candidate), column, only), build)


@dataclass(frozen=True, eq=False)
class Comparison:
    """Two systems of a study."""

    evidence: Evidence
    reference_name: str
    candidate_name: str
    explored: System | None = None  # a candidate that is none of the study's systems
    search_bounds: tuple[float, ...] = ()  # where a search has found that one

    @classmethod
    def frozen(cls, evidence: Evidence) -> "Comparison":
        return cls(evidence, evidence.protocol.reference, evidence.protocol.candidate)

    @property
    def study(self) -> Study:
        return self.evidence.study

    @property
    def reference(self) -> System:
        return self.study.systems[self.reference_name]

    @property
    def candidate(self) -> System:
        return self.explored or self.study.systems[self.candidate_name]

    @property
    def streams(self) -> list[str]:
        return list(dict.fromkeys([*self.reference.streams, *self.candidate.streams]))

    def exploring(self, candidate: System | Mapping[str, float]) -> "Comparison":
        system = candidate if isinstance(candidate, System) else System.parse(candidate)
        if strays := system.named_streams - self.study.streams.keys():
            raise InputError(unknown("stream", min(strays), self.study.streams))
        if not isinstance(candidate, System):
            system = with_space(system, self.study.spaces, self.reference.space)
        return replace(
            self,
            candidate_name=f"({' + '.join(system.streams)})",
            explored=system,
            search_bounds=(),
        )

    @property
    def is_frozen(self) -> bool:
        """Whether this is the pair that the study's protocol judges."""
        protocol, names = self.study.protocol, (self.reference_name, self.candidate_name)
        return protocol is not None and names == (protocol.reference, protocol.candidate)

    @property
    def pair(self) -> PairedDecisions:
        return self.evidence.pair(self.reference, self.candidate)

    @property
    def estimates(self) -> list[Estimate]:
        evidence = self.evidence
        estimates = evidence.estimates(self.reference, self.candidate, evidence.protocol.cluster)
        lowest = (
            self.study.search_bounds if self.is_frozen else self.explored and self.search_bounds
        )
        if not lowest:
            return estimates
        return [replace(e, search_bound=b) for e, b in zip(estimates, lowest, strict=True)]

    @property
    def removed(self) -> list[str]:
        return [name for name in self.reference.streams if name not in self.candidate.streams]

    @property
    def is_replacement(self) -> bool:
        """Whether the candidate brings a stream of its own, and so may well be the better one."""
        is_searched = self.search_bounds or (self.is_frozen and self.study.search_plan)
        return not (is_searched or set(self.candidate.streams) <= set(self.reference.streams))

    @property
    def only_drops_streams(self) -> bool:
        """Whether the candidate is the reference less some streams, and the same in all else."""
        reference, candidate, spaces = self.reference, self.candidate, self.study.spaces
        kept = candidate.streams
        if reference.is_cascade or candidate.is_cascade or not set(kept) < set(reference.streams):
            return False
        factors = [candidate.weights[name] / reference.weights[name] for name in kept]
        # A lone stream decides alike in either space.
        return len(kept) == 1 or (
            math.isclose(min(factors), max(factors), rel_tol=_WEIGHT_ROUNDING)
            and fusion_space(reference, spaces) == fusion_space(candidate, spaces)
        )
