"""The protocol that judges a candidate against a reference, and its resampling draws."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from streamcut.data import limits
from streamcut.data.costs import Basis
from streamcut.data.endpoints import DEFAULT_ENDPOINTS, Endpoint
from streamcut.data.errors import InputError, unknown
from streamcut.data.samples import Grouping, Samples
from streamcut.data.search import SEARCHED, Search
from streamcut.data.systems import Integers
from streamcut.data.validated import Validated

MOST_STORED_CLUSTERS = 1000
Draws = NDArray[np.int16]  # (replicates, clusters): the clusters that each replicate holds
TimingProtocol = Literal["quick", "resident", "store"]
EngineName = Literal["fast", "eager"]


class TimingSettings(Validated):
    protocol: TimingProtocol = "quick"
    engine: EngineName = "fast"
    side_by_side: bool = False


class LatencyPlan(TimingSettings):
    """The timing that `run` takes. With a required saving it is part of the verdict."""

    protocol: TimingProtocol = "store"
    required_saving_percent: float | None = Field(default=None, ge=0, lt=100)
    also: tuple[str, ...] = ()  # further systems to time against the reference

    @property
    def settings(self) -> TimingSettings:
        return TimingSettings(**self.model_dump(include=set(TimingSettings.model_fields)))


class Protocol(Validated):
    reference: str
    candidate: str
    cluster: str | None = None
    alpha: float = Field(default=0.05, gt=0, lt=0.5)
    replicates: int = Field(default=10_000, ge=100, le=limits.REPLICATES)
    seed: int = Field(default=223_607, ge=0, lt=2**32)
    endpoints: tuple[Endpoint, ...] = Field(
        default_factory=lambda: tuple(map(Endpoint.model_validate, DEFAULT_ENDPOINTS)),
        min_length=1,
        max_length=200,
    )
    latency: LatencyPlan | None = None
    search: Search | None = None  # then `candidate` only names the answer
    cost_basis: Basis | None = None  # by default declared, if the streams have costs
    required_saving_percent: float | None = Field(default=None, ge=0, lt=100)

    @classmethod
    def expand(cls, value: Any) -> Any:
        """Measured costs need a timing, and a saving in them is that timing's to show."""
        if not isinstance(value, Mapping):
            return value
        fields = dict(value)
        if fields.get("search") is not None:
            fields.setdefault("candidate", SEARCHED)
        latency = fields.get("latency") or {"protocol": "resident"}
        if fields.get("cost_basis") == "measured" and isinstance(latency, Mapping):
            required = fields.pop("required_saving_percent", None)
            fields["latency"] = dict(latency) | (
                {} if required is None else {"required_saving_percent": required}
            )
        return fields

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len({endpoint.name for endpoint in self.endpoints}) < len(self.endpoints):
            raise ValueError("two endpoints have the same name. Rename one.")
        if 0 < (percent := self.required_saving_percent or 0) < 1:
            raise ValueError(
                f"the required saving is in percent. For {percent:.0%}, give {100 * percent:g}."
            )
        if self.cost_basis == "measured" and self.required_saving_percent is not None:
            raise ValueError("a saving in measured time is required under latency. Move it there.")
        return self

    @property
    def systems(self) -> tuple[str, ...]:
        return self.reference, self.candidate, *(self.latency.also if self.latency else ())

    @property
    def endpoint_alpha(self) -> float:
        return self.alpha / len(self.endpoints)

    @property
    def needs_ranks(self) -> bool:
        return any(endpoint.k > 1 for endpoint in self.endpoints)

    def check_against(self, samples: Samples, class_count: int) -> None:
        if self.cluster is not None and self.cluster not in samples.groups:
            raise InputError(f"protocol.cluster: {unknown('group', self.cluster, samples.groups)}")
        for endpoint in self.endpoints:
            endpoint.check_against(samples, class_count)

    def draw(self, labels: Integers, clusters: Grouping, class_count: int) -> Draws | None:
        """None where there are too many clusters to keep the draws."""
        count = len(clusters.levels)
        if count > MOST_STORED_CLUSTERS:
            return None
        supports = [
            np.bincount(clusters.codes[endpoint.covered(class_count)[labels]], minlength=count) > 0
            for endpoint in self.endpoints
            if not endpoint.groups  # the others pass over the draws that lack their samples
        ]
        return draw_clusters(count, self.replicates, self.seed, supports)


def require_progress(tried: int, replicates: int) -> None:
    if tried > 100 * replicates:
        raise InputError(
            "hardly any resample supports all endpoints at once, because their classes occur in "
            "few clusters. Use fewer endpoints or another cluster column."
        )


def draw_clusters(
    count: int, replicates: int, seed: int, supports: Sequence[NDArray[np.bool_]] = ()
) -> Draws:
    """The first rows of the seeded stream in which every endpoint has a supporting cluster."""
    generator = np.random.default_rng(seed)
    draws = np.empty((replicates, count), np.int16)
    kept = tried = 0
    while kept < replicates:
        require_progress(tried, replicates)
        rows = generator.integers(0, count, (1000, count))
        for support in supports:
            rows = rows[support[rows].any(axis=1)]
        rows = rows[: replicates - kept]
        draws[kept : kept + len(rows)] = rows
        kept, tried = kept + len(rows), tried + 1000
    return draws
