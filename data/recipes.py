"""How a network is built, fed and trained."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, NonNegativeFloat, model_validator

from streamcut.data import limits
from streamcut.data.errors import InputError, unknown
from streamcut.data.files import preset
from streamcut.data.layouts import Layout
from streamcut.data.validated import Validated

NetworkName = Literal["ctrgcn", "shiftgcn", "msg3d"]
Form = Literal["joint", "bone", "joint_motion", "bone_motion", "hybrid"]
Precision = Literal["float32", "bfloat16"]
TrackRule = Literal["longest", "denoised", "energy"]
FORMS: tuple[Form, ...] = get_args(Form)
Share = Annotated[float, Field(gt=0, le=1)]


def channel_names(coordinates: int, confidence: bool) -> tuple[str, ...]:
    return ("x", "y", "z")[:coordinates] + ("confidence",) * confidence


class Architecture(Validated):
    network: NetworkName
    channels: tuple[Annotated[int, Field(ge=1, le=4096)], ...] = Field(min_length=1, max_length=64)
    strides: tuple[Literal[1, 2], ...]

    @model_validator(mode="after")
    def _check_blocks(self) -> Self:
        if len(self.channels) != len(self.strides):
            raise ValueError("channels and strides need one entry for each block.")
        branches = {"ctrgcn": 4, "shiftgcn": 1, "msg3d": 6}[self.network]
        if any(width % branches for width in self.channels):
            raise ValueError(f"{self.network} needs channels that are multiples of {branches}.")
        return self


class Preprocessing(Validated):
    """From a stored clip to a network's input. It is kept with the weights."""

    frames: int = Field(ge=1, le=limits.FRAMES)
    sampling: Literal["resize", "exact", "pool", "loop"] = "resize"
    normalise: Literal["none", "centre", "range", "align"] = "none"
    tracks: TrackRule = "longest"
    second_person: Literal["zeros", "copy"] = "zeros"
    test_crop: Share = 0.95


class Augmentation(Validated):
    crop: tuple[Share, Share] = (0.5, 1.0)
    min_crop_frames: int = Field(default=64, ge=1)
    rotation: float = Field(default=0.3, ge=0)  # radians about each axis
    view_degrees: int = Field(default=0, ge=0)  # N-UCLA's turn about x and y, in place of rotation


class Optimisation(Validated):
    epochs: int = Field(ge=1, le=100_000)
    batch_size: int = Field(ge=2)
    learning_rate: float = Field(gt=0)
    weight_decay: float = Field(ge=0)
    decay_scale: dict[str, NonNegativeFloat] = {}  # by the end of a parameter's name
    schedule: Literal["steps", "one_cycle"] = "steps"
    warmup_epochs: int = Field(default=0, ge=0)
    milestones: tuple[int, ...] = ()
    passes: int = Field(default=1, ge=1, le=1000)
    training_precision: Precision = "float32"


class Recipe(Validated):
    architecture: Architecture
    preprocessing: Preprocessing
    augmentation: Augmentation
    optimisation: Optimisation

    @model_validator(mode="after")
    def _check_frames(self) -> Self:
        multiple = 2 ** self.architecture.strides.count(2)
        if self.architecture.network == "shiftgcn" and self.preprocessing.frames % multiple:
            raise ValueError(f"shiftgcn needs frames to be a multiple of {multiple}.")
        return self


_SECTIONS: dict[str, type[Validated]] = {
    "architecture": Architecture,
    "preprocessing": Preprocessing,
    "augmentation": Augmentation,
    "optimisation": Optimisation,
}
RECIPE_KEYS = tuple(key for section in _SECTIONS.values() for key in section.model_fields)


def load_recipe(network: str, name: str, overrides: Mapping[str, Any] | None = None) -> Recipe:
    """A named preset of one network, with any of its fields replaced."""
    presets = preset("recipes")
    if network not in presets["networks"]:
        raise InputError(unknown("network", network, presets["networks"]))
    own = presets["networks"][network]
    if name not in own["recipes"]:
        raise InputError(unknown(f"{network} recipe", name, own["recipes"]))
    fields = {
        "network": network,
        **own["size"],
        **presets["common"].get(name, {}),
        **own["recipes"][name],
        **(overrides or {}),
    }
    return Recipe.parse(
        {
            section: {key: value for key, value in fields.items() if key in model.model_fields}
            for section, model in _SECTIONS.items()
        }
    )


def named_preprocessing(name: str) -> Preprocessing:
    presets = preset("recipes")["preprocessing"]
    if name not in presets:
        raise InputError(unknown("preprocessing", name, presets))
    return Preprocessing.parse(presets[name])


class ModelCard(Validated):
    """All that is needed to use a set of weights."""

    architecture: Architecture
    preprocessing: Preprocessing
    form: Form
    layout: Layout
    classes: int = Field(ge=2, le=limits.CLASSES)
    people: int = Field(ge=1, le=2)
    coordinates: int = Field(ge=2, le=3)
    confidence: bool = False  # a further channel, after x and y

    @property
    def channels(self) -> tuple[str, ...]:
        """Of a clip."""
        return channel_names(self.coordinates, self.confidence)

    @property
    def input_channels(self) -> int:
        return len(self.channels) * (2 if self.form == "hybrid" else 1)

    @property
    def clip_shape(self) -> tuple[int, int, int, int]:
        """(C, T, V, M) of a prepared clip, before its form is taken."""
        return len(self.channels), self.preprocessing.frames, self.layout.joints, self.people
