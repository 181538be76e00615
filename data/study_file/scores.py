"""The study file's sections on what was made elsewhere: saved scores and checkpoints."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    Field,
    PositiveInt,
    TypeAdapter,
    ValidationError,
    field_validator,
)

from streamcut.data import limits
from streamcut.data.axes import Axes
from streamcut.data.costs import StreamCost
from streamcut.data.errors import InputError, unknown
from streamcut.data.form_names import form_named
from streamcut.data.layouts import Layout
from streamcut.data.network_names import NetworkName
from streamcut.data.recipes import (
    Form,
    ModelCard,
    Preprocessing,
    load_recipe,
    preprocessing_presets,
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
    validation_labels: str | None = None
    validation_split: str | None = None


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


_Sizes = tuple[PositiveInt, ...]
StatedShape = _Sizes | dict[str, _Sizes]  # of the only input, or by input
_SHAPE: TypeAdapter[StatedShape | None] = TypeAdapter(
    StatedShape | None, config={"defer_build": True}
)
ONNX_KEYS = ("axes", "shape", "output", "space")


class Checkpoint(Validated):
    """A network that was trained elsewhere."""

    path: str
    network: NetworkName | None = None
    form: Form | None = None
    preprocessing: Preprocessing | None = None
    layout: Layout | None = None
    axes: Axes | None = None
    shape: StatedShape | None = None
    output: str | None = None
    space: Space | None = None

    @classmethod
    def expand(cls, value: Any) -> Any:
        return {"path": value} if isinstance(value, str) else value

    @field_validator("preprocessing", mode="before")
    @classmethod
    def _by_name(cls, value: Any) -> Any:
        """Or, as the command line gives it, `frames=32,normalise=centre`."""
        if not isinstance(value, str):
            return value
        if "=" in value:
            return dict(pair.partition("=")[::2] for pair in value.replace(" ", "").split(","))
        if value not in (presets := preprocessing_presets()):
            raise ValueError(unknown("preprocessing", value, presets))
        return presets[value]

    @field_validator("shape", mode="plain")
    @classmethod
    def _sizes(cls, value: Any) -> StatedShape | None:
        """The command line gives `1,3,224,224`."""
        try:
            return _SHAPE.validate_python(value.split(",") if isinstance(value, str) else value)
        except ValidationError:
            raise ValueError(
                "give whole numbers, as in [1, 3, 224, 224], or a table of them by input."
            ) from None

    def require_as_recorded(self, recorded: Mapping[str, object]) -> None:
        """Our own files say how they are used, so a different statement is a mistake."""
        for key, value in recorded.items():
            if getattr(self, key) not in (None, value):
                raise InputError(
                    f"was trained with another {key}, which it records. Leave {key} out."
                )


class ScoredCheckpoint(Checkpoint):
    """An entry of [checkpoints]."""

    allow_chance: bool = False
    cost: StreamCost | None = None


def _one_or_several(value: object) -> str | tuple[str, ...]:
    files = tuple(value) if isinstance(value, list | tuple) else (value,)
    if not files or not all(isinstance(file, str) for file in files):
        raise ValueError("give a file, or a list with one file for each seed.")
    limits.enforce("seeds", len(files), limits.SEEDS)
    return files if len(files) > 1 else str(files[0])


RunFiles = Annotated[str | tuple[str, ...], BeforeValidator(_one_or_several)]  # one for each seed


class SavedScores(StatedColumns):
    path: RunFiles
    space: Space | None = None
    allow_chance: bool = False
    cost: StreamCost | None = None
    validation: RunFiles | None = None  # a second file, which only a search reads
    timing: ClipShape | None = None
    checkpoint: Checkpoint | None = None

    @classmethod
    def expand(cls, value: Any) -> Any:
        return {"path": value} if isinstance(value, str | list | tuple) else value

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.path,) if isinstance(self.path, str) else self.path
