"""The order of the axes in which someone else's network takes a clip."""

import math
import re
from collections.abc import Mapping
from typing import Any, Self

from pydantic import model_validator

from streamcut.data.validated import Validated

OUR_ORDER = "NCTVM"  # batch, channels, frames, joints, people
_AXIS = re.compile(r"\([NCTVM]+\)|[NCTVM1]")
_HOW = (
    "name C (channels), T (frames) and V (joints) once each, and N (batch) and M (people) at most "
    'once, as in "N M T V C". Brackets merge axes, as in "N T (V C)", and 1 adds one.'
)


class Axes(Validated):
    groups: tuple[str, ...]  # the letters that each axis merges, outermost first

    @classmethod
    def expand(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        text = re.sub(r"[\s,*]", "", value.upper())
        if text.startswith("(") and text.endswith(")") and text.find(")") == len(text) - 1:
            text = text[1:-1] if "," in value else text  # written as a shape: (N, C, T, V, M)
        if "".join(found := _AXIS.findall(text)) != text:
            raise ValueError(_HOW)
        return {"groups": [axis.strip("(1)") for axis in found]}

    @model_validator(mode="after")
    def _check(self) -> Self:
        letters = set(self.order)
        if len(letters) < len(self.order) or not set("CTV") <= letters <= set(OUR_ORDER):
            raise ValueError(_HOW)
        return self

    @property
    def order(self) -> str:
        return "".join(self.groups)

    @property
    def permutation(self) -> list[int]:
        """Of our axes. Those that are left out have size 1, so they may come last."""
        return [OUR_ORDER.index(axis) for axis in dict.fromkeys(self.order + OUR_ORDER)]

    def shape(self, sizes: Mapping[str, int]) -> tuple[int, ...]:
        return tuple(math.prod(sizes[axis] for axis in group) for group in self.groups)

    def __str__(self) -> str:
        return " ".join(f"({' '.join(g)})" if len(g) > 1 else g or "1" for g in self.groups)
