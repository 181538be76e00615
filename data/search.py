"""A search's settings, and its plan: the systems that it tests, in the order of testing."""

from typing import Any, Literal

from pydantic import Field

from streamcut.data.costs import Costs, StreamCost
from streamcut.data.systems import Exit, StreamNames, System
from streamcut.data.validated import Digest, Validated

SearchKind = Literal["cascade", "subset"]
SEARCHED = "searched"  # the answer's name, unless the protocol gives another


class Search(Validated):
    kind: SearchKind = "cascade"
    budget: StreamCost | None = None  # the most that the answer may cost on average
    scouts: StreamNames | None = None  # by default, every stream outside the reference

    @classmethod
    def expand(cls, value: Any) -> Any:
        return {} if value is True else {"kind": value} if isinstance(value, str) else value

    def as_toml(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True)


class SearchPlan(Validated):
    """It is made without the judged labels. Its steps run from the dearest to the cheapest."""

    key: Digest  # of all that it was made from
    costs: Costs
    order: tuple[str, ...]  # of the reference's streams
    scouts: tuple[str, ...] = ()  # those that it could choose from
    validation_samples: int = 0
    fitted_on_validation: bool = False  # otherwise on the judged samples' scores
    subsets: tuple[System, ...] = ()
    # Each step of a cascade multiplies all its leads by one of the factors.
    cascade: System | None = None
    factors: tuple[float, ...] = Field(default=(), max_length=10_000)

    @property
    def kind(self) -> SearchKind:
        return "cascade" if self.cascade else "subset"

    @property
    def steps(self) -> int:
        return len(self.factors or self.subsets)

    def leads(self, step: int) -> list[float]:
        assert self.cascade is not None
        return [float(f"{way_out.lead * self.factors[step]:.5g}") for way_out in self.cascade.exits]

    def system(self, step: int) -> System:
        if (cascade := self.cascade) is None:
            return self.subsets[step]
        if not self.factors[step]:  # every sample stops at once, so the rest need not exist
            return System(weights=cascade.stages[0].weights, space=cascade.space)
        exits = zip(cascade.exits, self.leads(step), strict=True)
        return cascade.replace(exits=[Exit(after=e.after, lead=lead) for e, lead in exits])
