"""The study file's [training] and [variants]."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from streamcut.data.costs import StreamCost
from streamcut.data.errors import unknown
from streamcut.data.network_names import NetworkName
from streamcut.data.recipes import (
    RECIPE_KEYS,
    Form,
    Precision,
    Recipe,
    load_recipe,
)
from streamcut.data.validated import Validated

Seed = Annotated[int, Field(ge=0, lt=2**31)]


class Acfl(Validated):
    mode: Literal["offline", "online"] = "offline"
    sources: tuple[str, ...] = Field(default=("joint", "bone", "hybrid"), min_length=1)
    mimic: tuple[Literal["features", "logits"], ...] = Field(
        default=("features", "logits"), min_length=1
    )


class Training(Validated):
    network: NetworkName
    recipe: str
    streams: tuple[Form, ...] = Field(min_length=1)
    seeds: tuple[Seed, ...] = Field(default=(1,), min_length=1, max_length=100)
    precision: Precision = "float32"  # of inference
    acfl: Acfl | None = None
    allow_chance: bool = False
    cost: StreamCost | dict[Form, StreamCost] | None = None  # of each stream, or by stream
    overrides: dict[str, Any] = {}

    @classmethod
    def expand(cls, value: Any) -> Any:
        if not isinstance(value, Mapping):
            return value
        fields = dict(value)
        training_keys = {*cls.model_fields, "seed"} - {"overrides"}
        if stray := fields.keys() - training_keys - set(RECIPE_KEYS):
            raise ValueError(unknown("key", min(stray), [*training_keys, *RECIPE_KEYS]))
        if "seed" in fields:
            if "seeds" in fields:
                raise ValueError("give seed or seeds, not both.")
            fields["seeds"] = [fields.pop("seed")]
        overrides = {key: fields.pop(key) for key in list(fields) if key not in training_keys}
        return {**fields, "overrides": overrides}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(set(self.seeds)) < len(self.seeds) or len(set(self.streams)) < len(self.streams):
            raise ValueError("a seed or a stream is listed twice.")
        return self

    def cost_of(self, form: Form) -> float | None:
        return self.cost.get(form) if isinstance(self.cost, dict) else self.cost

    def load_recipe(self) -> Recipe:
        return load_recipe(self.network, self.recipe, self.overrides)
