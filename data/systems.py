"""Systems: which streams are fused, and when a sample may stop early. fusion.py does the sums."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, Field, model_validator

from streamcut.data.errors import InputError
from streamcut.data.setting_names import SPACE
from streamcut.data.validated import Validated

Space = Literal["logits", "probabilities"]
Scores = NDArray[np.float32]  # (samples, classes)
Integers = NDArray[np.int64]
SMALLEST_PROBABILITY = float(np.finfo(np.float32).tiny)


def dotted(table: Any) -> Any:
    """TOML reads `k32.joint = 1` as a nested table; here it is the stream of that name."""

    def entries(table: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
        for key, value in table.items():
            if isinstance(value, Mapping):
                yield from entries(value, f"{prefix}{key}.")
            else:
                yield f"{prefix}{key}", value

    return dict(entries(table, "")) if isinstance(table, Mapping) else table


def _one_or_more(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Weights = Annotated[dict[str, Annotated[float, Field(ge=0, le=1e6)]], BeforeValidator(dotted)]
StreamNames = Annotated[tuple[str, ...], BeforeValidator(_one_or_more)]


class Exit(Validated):
    """Once `after` has run, a sample stops if its top score is `lead` or more above the second."""

    after: StreamNames = Field(min_length=1)
    lead: float = Field(ge=0, le=1e38)


@dataclass(frozen=True, kw_only=True)
class Stage:
    """Its scores are `carried` times the last stage's, plus its own weighted streams.

    A sample stops here if they reach `lead`, or a top probability of `confidence`. The last stage
    has neither, and takes all that are left.
    """

    runs: tuple[str, ...]  # the streams that no earlier stage has run
    weights: dict[str, float]
    carried: float = 0
    lead: float | None = None
    confidence: float | None = None


class System(Validated):
    """A weighted sum of streams, added in float32 in the order listed.

    A cascade runs its streams in stages. At each of its `exits` it sums those that have run, with
    their weights scaled up to the full total. A stream without a weight is a scout, which goes
    first and decides alone. `first` and `threshold` are a single exit by the top probability.
    """

    weights: Weights
    space: Space | None = None  # the streams' own, when left out
    first: tuple[str, ...] = ()
    threshold: float | None = Field(default=None, ge=0, le=1)
    exits: tuple[Exit, ...] = ()
    exit_weights: Weights = {}  # what the sums at the exits use in place of `weights`

    @classmethod
    def expand(cls, value: Any) -> Any:
        is_short = isinstance(value, Mapping) and not isinstance(value.get("weights"), Mapping)
        return {"weights": value} if is_short else value

    @model_validator(mode="after")
    def _check(self) -> Self:
        fused = self.fused_streams
        if not fused:
            raise ValueError("a system needs a stream with a weight above 0.")
        if bool(self.first) != (self.threshold is not None):
            raise ValueError("a cascade needs both first and threshold.")
        if self.first and not set(self.first) < set(fused):
            raise ValueError("first must name some, but not all, of the system's streams.")
        if self.first and self.exits:
            raise ValueError("give exits, or first and threshold, but not both.")
        early = [name for way_out in self.exits for name in way_out.after]
        if len(set(early)) < len(early) or set(early) >= set(fused):
            raise ValueError("exits must name each stream once at most, and leave one for the end.")
        scouts = [(name,) for name in self.scouts]
        if [way_out.after for way_out in self.exits[: len(scouts)]] != scouts:
            raise ValueError("a stream without a weight is a scout: give it the first exit, alone.")
        refitted = {name for name, weight in self.exit_weights.items() if weight > 0}
        if self.exit_weights and (not self.exits or refitted != set(fused)):
            raise ValueError("exit_weights needs exits, and a weight above 0 for each stream.")
        return self

    @property
    def fused_streams(self) -> list[str]:
        """Those in the full sum."""
        return [name for name, weight in self.weights.items() if weight > 0]

    @property
    def scouts(self) -> list[str]:
        return [n for way_out in self.exits for n in way_out.after if not self.weights.get(n)]

    @property
    def streams(self) -> list[str]:
        """All that may have to run."""
        return [*self.scouts, *self.fused_streams]

    @property
    def named_streams(self) -> set[str]:
        return {*self.weights, *self.exit_weights, *self.scouts}

    @property
    def is_cascade(self) -> bool:
        return bool(self.first or self.exits)

    @cached_property
    def stages(self) -> Sequence[Stage]:
        """A plain system has one."""
        stages = list(self._exit_stages())
        if self.first:
            early = self.keeping(self.first).weights
            stages = [Stage(runs=tuple(early), weights=early, confidence=self.threshold)]
        full = {name: self.weights[name] for name in self.fused_streams}
        have_run = {name for stage in stages for name in stage.runs}
        return [*stages, Stage(runs=tuple(n for n in full if n not in have_run), weights=full)]

    def _exit_stages(self) -> Iterator[Stage]:
        total, weights, used = sum(self.weights.values()), self.exit_weights or self.weights, 0.0
        for way_out in self.exits:
            before, used = used, used + sum(weights.get(name, 0) for name in way_out.after)
            scaled = {n: total * weights[n] / used if used else total for n in way_out.after}
            carried = before / used if used else 0
            yield Stage(runs=way_out.after, weights=scaled, carried=carried, lead=way_out.lead)

    @property
    def streams_by_stage(self) -> list[list[str]]:
        """Those that have run by the end of each stage, in their order."""
        return list(accumulate(list(stage.runs) for stage in self.stages))

    def weights_at(self, stop: int) -> dict[str, float]:
        """Each stream's part in the scores of a sample that stops at this stage."""
        weights: dict[str, float] = {}
        for stage in self.stages[: stop + 1]:
            carried = {name: w * stage.carried for name, w in weights.items() if stage.carried}
            weights = carried | stage.weights
        return weights

    def keeping(self, streams: Sequence[str]) -> "System":
        """The plain system of just these streams, its weights scaled up to the same sum."""
        kept = {name: weight for name, weight in self.weights.items() if name in streams}
        scale = sum(self.weights.values()) / sum(kept.values())
        weights = {name: float(f"{weight * scale:.12g}") for name, weight in kept.items()}
        return System(weights=weights, space=self.space)

    def as_toml(self) -> dict[str, Any]:
        fields = self.model_dump(exclude_defaults=True)
        return self.weights if len(fields) == 1 else fields


def softmax(logits: Scores) -> Scores:
    exponentials: Scores = np.exp(logits - logits.max(axis=-1, keepdims=True))
    exponentials /= exponentials.sum(axis=-1, keepdims=True)
    return exponentials


def convert(scores: Scores, source: Space, target: Space) -> Scores:
    if source == target:
        return scores
    if target == "probabilities":
        return softmax(scores)
    return np.log(np.maximum(scores, SMALLEST_PROBABILITY))


def as_probabilities(fused: Scores, space: Space) -> Scores:
    if space == "logits":
        return softmax(fused)
    normalised: Scores = fused / fused.sum(axis=-1, keepdims=True)
    return normalised


def fusion_space(system: System, spaces: Mapping[str, Space]) -> Space:
    return system.space or spaces[system.fused_streams[0]]


def with_space(system: System, spaces: Mapping[str, Space], default: Space | None) -> System:
    """Settle the space of a system's fusion. Logits and probabilities are never mixed unasked."""
    stream_by_space = {spaces[name]: name for name in system.fused_streams}
    space = system.space or default
    if len(stream_by_space) > 1 and space is None:
        with_logits, with_probabilities = (
            stream_by_space["logits"],
            stream_by_space["probabilities"],
        )
        raise InputError(
            f"{with_logits} holds logits but {with_probabilities} holds probabilities. Say "
            f'which to fuse in: give "logits" or "probabilities" as {SPACE}.'
        )
    return system.replace(space=None if list(stream_by_space) == [space] else space)
