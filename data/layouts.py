"""Skeleton layouts. One layout drives the graph, the bones and the drawing."""

from typing import Any, Self

from pydantic import Field, model_validator

from streamcut.data import limits
from streamcut.data.errors import unknown
from streamcut.data.files import preset
from streamcut.data.validated import Validated


class Layout(Validated):
    """Joints count from 0. Graph edges and bones differ where the skeleton is not a tree."""

    name: str = "custom"
    parents: tuple[int, ...] = Field(min_length=2, max_length=limits.JOINTS)
    edges: tuple[tuple[int, int], ...] = ()  # (child, parent); the bones when left out
    centre: int = 0
    spine: tuple[int, int] | None = None  # (lower, upper), which alignment turns to +z
    shoulders: tuple[int, int] | None = None  # (from, to), which alignment turns to +x
    y_down: bool = False  # image coordinates

    @classmethod
    def expand(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        if value not in preset("layouts"):
            raise ValueError(unknown("layout", value, preset("layouts")))
        return {"name": value, **preset("layouts")[value]}

    @model_validator(mode="after")
    def _check_joints(self) -> Self:
        pairs = [*self.edges, self.spine or (), self.shoulders or ()]
        for joint in (*self.parents, self.centre, *(joint for pair in pairs for joint in pair)):
            if not 0 <= joint < self.joints:
                raise ValueError(f"joint {joint} is outside 0-{self.joints - 1}. Count from 0.")
        return self

    @property
    def joints(self) -> int:
        return len(self.parents)

    @property
    def links(self) -> tuple[tuple[int, int], ...]:
        """The graph's (child, parent) pairs."""
        return self.edges or tuple((v, p) for v, p in enumerate(self.parents) if v != p)
