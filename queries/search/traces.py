"""What a plan's steps decide. A cascade is traced once, and any leads are then tried on that."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from streamcut.data.costs import mean_over
from streamcut.data.fusion import Spaces, blocks, decide, stage_scores, top_and_lead
from streamcut.data.search import SearchPlan
from streamcut.data.systems import Integers, Scores, System, fusion_space


@dataclass(frozen=True, eq=False)
class ExitTrace:
    """What a cascade sees at each exit if no sample stops."""

    tops: NDArray[np.int16]  # (stages, samples)
    leads: Scores  # (stages, samples), infinite at the last stage

    @classmethod
    def of(cls, cascade: System, scores: Mapping[str, Scores], spaces: Spaces) -> "ExitTrace":
        stages, space = cascade.stages, fusion_space(cascade, spaces)
        shape = len(stages), len(scores[cascade.streams[0]])
        trace = cls(np.empty(shape, np.int16), np.empty(shape, np.float32))
        for rows, part in blocks({name: scores[name] for name in cascade.streams}):
            running = None
            for index, stage in enumerate(stages):
                running = stage_scores(stage, running, part, spaces, space)
                trace.tops[index, rows], trace.leads[index, rows] = top_and_lead(running)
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


def step_outcomes(
    plan: SearchPlan, scores: Mapping[str, Scores], spaces: Spaces, rows: np.ndarray | None = None
) -> Iterator[tuple[Integers, float]]:
    """Each step's decisions and mean cost, on these rows or on all."""
    if rows is not None:
        scores = {name: values[rows] for name, values in scores.items()}
    if cascade := plan.cascade:
        trace, by_stage = ExitTrace.of(cascade, scores, spaces), plan.costs.by_stage(cascade)
        del scores
        for step in range(plan.steps):
            decisions, stops = trace.decide_and_stop(plan.leads(step))
            yield decisions, mean_over(by_stage, stops)
    else:
        for subset in plan.subsets:
            yield decide(subset, scores, spaces), plan.costs.of(subset.streams)
