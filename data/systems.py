"""Systems: which streams are fused, and how."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from streamcut.data.errors import InputError
from streamcut.data.validated import Validated

Space = Literal["logits", "probabilities"]
Scores = NDArray[np.float32]  # (samples, classes)
Integers = NDArray[np.int64]
_BLOCK_VALUES = 65_536  # a block's sums stay in the processor's cache
SMALLEST_PROBABILITY = float(np.finfo(np.float32).tiny)


class System(Validated):
    """A weighted sum of streams, added in float32 in the order listed.

    A cascade names its `first` streams. Where their top probability reaches `threshold`, their
    decision stands and the other streams are not run.
    """

    weights: dict[str, Annotated[float, Field(ge=0, le=1e6)]]
    space: Space | None = None  # the streams' own, when left out
    first: tuple[str, ...] = ()
    threshold: float | None = Field(default=None, ge=0, le=1)

    @classmethod
    def expand(cls, value: Any) -> Any:
        if not isinstance(value, Mapping):
            return value
        if isinstance(value.get("weights"), Mapping):
            return {**value, "weights": dict(_dotted(value["weights"]))}
        return {"weights": dict(_dotted(value))}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.streams:
            raise ValueError("a system needs a stream with a weight above 0.")
        if bool(self.first) != (self.threshold is not None):
            raise ValueError("a cascade needs both first and threshold.")
        if self.first and not set(self.first) < set(self.streams):
            raise ValueError("first must name some, but not all, of the system's streams.")
        return self

    @property
    def streams(self) -> list[str]:
        """The streams that have to run."""
        return [name for name, weight in self.weights.items() if weight > 0]

    def keeping(self, streams: list[str] | tuple[str, ...]) -> "System":
        """The plain system of just these streams, its weights scaled up to the same sum."""
        kept = {name: weight for name, weight in self.weights.items() if name in streams}
        scale = sum(self.weights.values()) / sum(kept.values())
        weights = {name: float(f"{weight * scale:.12g}") for name, weight in kept.items()}
        return System(weights=weights, space=self.space)

    def as_toml(self) -> dict[str, Any]:
        fields = self.model_dump(exclude_defaults=True)
        return self.weights if len(fields) == 1 else fields


def _dotted(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML reads `k32.joint = 1` as a nested table; here it is the stream of that name."""
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from _dotted(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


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


def fusion_space(system: System, spaces: Mapping[str, Space]) -> Space:
    return system.space or spaces[system.streams[0]]


def with_space(system: System, spaces: Mapping[str, Space], default: Space | None) -> System:
    """Settle the space of a system's fusion. Logits and probabilities are never mixed unasked."""
    stream_by_space = {spaces[name]: name for name in system.streams}
    space = system.space or default
    if len(stream_by_space) > 1 and space is None:
        with_logits, with_probabilities = (
            stream_by_space["logits"],
            stream_by_space["probabilities"],
        )
        raise InputError(
            f"{with_logits} holds logits but {with_probabilities} holds probabilities. Say "
            'which to fuse in: set space = "logits" or "probabilities" in the study (--space).'
        )
    return system.replace(space=None if list(stream_by_space) == [space] else space)


def weighted_sum(
    system: System, scores: Mapping[str, Scores], spaces: Mapping[str, Space]
) -> Scores:
    """All of the system's streams, fused. A cascade's early exit is not applied."""
    space = fusion_space(system, spaces)
    terms = (
        convert(scores[name], spaces[name], space) * np.float32(system.weights[name])
        for name in system.streams
    )
    total = next(terms)
    for term in terms:
        total += term
    return total


def as_probabilities(fused: Scores, space: Space) -> Scores:
    if space == "logits":
        return softmax(fused)
    normalised: Scores = fused / fused.sum(axis=-1, keepdims=True)
    return normalised


def first_stage(
    system: System, scores: Mapping[str, Scores], spaces: Mapping[str, Space]
) -> tuple[Scores, NDArray[np.bool_]]:
    """A cascade's early scores, and where they are sure enough to stand."""
    early = weighted_sum(system.keeping(system.first), scores, spaces)
    confidence = as_probabilities(early, fusion_space(system, spaces)).max(axis=-1)
    return early, confidence >= np.float32(system.threshold)


def fuse(system: System, scores: Mapping[str, Scores], spaces: Mapping[str, Space]) -> Scores:
    """The scores that the system decides on."""
    fused = weighted_sum(system, scores, spaces)
    if system.first:
        early, sure = first_stage(system, scores, spaces)
        fused[sure] = early[sure]
    return fused


def blocks(scores: Mapping[str, Scores]) -> Iterator[tuple[slice, dict[str, Scores]]]:
    """The streams a few rows at a time, so that no step needs a second full-size array."""
    samples, classes = next(iter(scores.values())).shape
    step = max(1, _BLOCK_VALUES // classes)
    for start in range(0, samples, step):
        rows = slice(start, start + step)
        yield rows, {name: values[rows] for name, values in scores.items()}


def decide(system: System, scores: Mapping[str, Scores], spaces: Mapping[str, Space]) -> Integers:
    """Each sample's class. The lowest index wins a tie.

    >>> scores = {"a": np.float32([[2, 0]]), "b": np.float32([[0, 3]])}
    >>> decide(System.parse({"a": 1, "b": 1}), scores, {"a": "logits", "b": "logits"})
    array([1])
    """
    return np.concatenate([fuse(system, part, spaces).argmax(axis=1) for _, part in blocks(scores)])
