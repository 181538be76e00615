"""The study file's sections on what was made elsewhere: saved scores and checkpoints."""

from typing import Any, Literal

from pydantic import Field

from streamcut.data import limits
from streamcut.data.form_names import form_named
from streamcut.data.layouts import Layout
from streamcut.data.network_names import NetworkName
from streamcut.data.recipes import (
    Form,
    ModelCard,
    load_recipe,
)
from streamcut.data.study_file.columns import StatedColumns
from streamcut.data.systems import Space
from streamcut.data.validated import Name, Validated


class SampleSettings(StatedColumns):
    labels: str | None = None
    label_base: Literal[0, 1] | None = None
    split: str | None = None  # of a pyskl annotation file
    groups: dict[Name, str] = {}  # regular expressions on the sample id
    class_names: str | tuple[str, ...] | None = None


class ClipShape(Validated):
    """What a stream's network looks like, for timing it with random weights."""

    network: NetworkName
    recipe: str = "paper"
    form: Form | None = None
    frames: int = Field(default=64, ge=1, le=limits.FRAMES)
    layout: Layout = Field(default="ntu", validate_default=True)
    people: int = Field(default=2, ge=1, le=2)
    coordinates: int = Field(default=3, ge=2, le=3)

    def card(self, stream: str, classes: int) -> ModelCard:
        recipe = load_recipe(self.network, self.recipe, {"frames": self.frames})
        return ModelCard(
            architecture=recipe.architecture,
            preprocessing=recipe.preprocessing,
            form=self.form or form_named(stream) or "joint",
            layout=self.layout,
            classes=classes,
            people=self.people,
            coordinates=self.coordinates,
        )


class Checkpoint(Validated):
    """A network that was trained elsewhere."""

    path: str
    network: NetworkName | None = None
    form: Form | None = None
    preprocessing: str | None = None
    layout: Layout | None = None


class ScoredCheckpoint(Checkpoint):
    """An entry of [checkpoints]."""

    allow_chance: bool = False


class SavedScores(StatedColumns):
    path: str
    space: Space | None = None
    allow_chance: bool = False
    timing: ClipShape | None = None
    checkpoint: Checkpoint | None = None

    @classmethod
    def expand(cls, value: Any) -> Any:
        return {"path": value} if isinstance(value, str) else value
