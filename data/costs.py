"""What it costs to run streams on one sample."""

from collections.abc import Iterable
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, Field, StringConstraints

from streamcut.data.systems import Integers, System, dotted
from streamcut.data.validated import Validated

Basis = Literal["counted", "declared", "measured"]
StreamCost = Annotated[float, Field(gt=0, le=1e30)]
CostsByStream = Annotated[dict[str, StreamCost], BeforeValidator(dotted)]
Unit = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=40)]
DEFAULT_UNIT = "ms"


class Costs(Validated):
    """By default each stream costs one forward pass."""

    basis: Basis = "counted"
    unit: Unit = "forward passes"
    by_stream: dict[str, StreamCost] = {}
    overhead: float = Field(default=0, ge=0)  # for each sample, whichever streams run

    def covers(self, stream: str) -> bool:
        return self.basis == "counted" or stream in self.by_stream

    def of_stream(self, stream: str) -> float:
        return 1 if self.basis == "counted" else self.by_stream[stream]

    def of(self, streams: Iterable[str]) -> float:
        return self.overhead + sum(map(self.of_stream, streams))

    def by_stage(self, system: System) -> NDArray[np.float64]:
        """What a sample has cost by the end of each stage."""
        return np.array([self.of(streams) for streams in system.streams_by_stage])

    def mean(self, system: System, stops: Integers) -> float:
        return mean_over(self.by_stage(system), stops)


COUNTED = Costs()


def mean_over(by_stage: NDArray[np.float64], stops: Integers) -> float:
    """The mean cost of samples that stop at these stages. No order of theirs can change it."""
    return float(np.bincount(stops, minlength=len(by_stage)) @ by_stage / len(stops))
