"""What a plan's steps decide. A cascade is traced once, and any leads are then tried on that."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamcut.data.costs import mean_over
from streamcut.data.fusion import Spaces, blocks, decide, rank, ranks_of, stage_scores, top_and_lead
from streamcut.data.search import SearchPlan
from streamcut.data.systems import Integers, Scores, System, fusion_space


@dataclass(frozen=True, eq=False)
class ExitTrace:
    """What a cascade sees at each exit if no sample stops."""

    tops: NDArray[np.int16]  # (stages, samples)
    leads: Scores  # (stages, samples), infinite at the last stage
    ranks: Integers | None = None  # (stages, samples), of the labels if they were given

    @classmethod
    def of(
        cls,
        cascade: System,
        scores: Mapping[str, Scores],
        spaces: Spaces,
        labels: Integers | None = None,
    ) -> "ExitTrace":
        stages, space = cascade.stages, fusion_space(cascade, spaces)
        shape = len(stages), len(scores[cascade.streams[0]])
        ranks = None if labels is None else np.empty(shape, np.int64)
        trace = cls(np.empty(shape, np.int16), np.empty(shape, np.float32), ranks)
        for rows, part in blocks({name: scores[name] for name in cascade.streams}):
            running = None
            for index, stage in enumerate(stages):
                running = stage_scores(stage, running, part, spaces, space)
                trace.tops[index, rows], trace.leads[index, rows] = top_and_lead(running)
                if ranks is not None and labels is not None:
                    ranks[index, rows] = ranks_of(running, labels[rows])
        trace.leads[-1] = np.inf
        return trace

    def decide_and_stop(self, leads: Sequence[float]) -> tuple[Integers, Integers]:
        """Exactly what the cascade gives with these leads at its exits."""
        going = np.arange(self.tops.shape[1])
        decisions, stops = self.tops[0].astype(np.int64), np.zeros(len(going), np.int64)
        for index, lead in enumerate(leads):
            going = going[self.leads[index, going] < np.float32(lead)]
            decisions[going], stops[going] = self.tops[index + 1, going], index + 1
        return decisions, stops


class Decided(NamedTuple):
    decisions: Integers
    ranks: Integers | None  # of the labels, which only top-k endpoints need

    @property
    def key(self) -> tuple[bytes, ...]:
        return tuple(values.tobytes() for values in self if values is not None)


def step_outcomes(
    plan: SearchPlan,
    scores: Mapping[str, Scores],
    spaces: Spaces,
    rows: np.ndarray | None = None,
    ranked: Integers | None = None,
) -> Iterator[tuple[Decided, float]]:
    """Each step's decisions and mean cost, on these rows or on all. `ranked` are all labels."""
    if rows is not None:
        scores = {name: values[rows] for name, values in scores.items()}
        ranked = None if ranked is None else ranked[rows]
    if cascade := plan.cascade:
        trace = ExitTrace.of(cascade, scores, spaces, ranked)
        by_stage = plan.costs.by_stage(cascade)
        del scores
        for step in range(plan.steps):
            decisions, stops = trace.decide_and_stop(plan.leads(step))
            ranks = None if trace.ranks is None else trace.ranks[stops, np.arange(len(stops))]
            yield Decided(decisions, ranks), mean_over(by_stage, stops)
    else:
        for subset in plan.subsets:
            ranks = None if ranked is None else rank(subset, scores, spaces, ranked)
            yield Decided(decide(subset, scores, spaces), ranks), plan.costs.of(subset.streams)
