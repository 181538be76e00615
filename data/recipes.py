"""How a network is built, fed and trained."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

from pydantic import Field, NonNegativeFloat, model_validator

from streamcut.data import limits
from streamcut.data.errors import InputError, unknown
from streamcut.data.files import preset
from streamcut.data.layouts import Layout
from streamcut.data.network_facts import network_facts
from streamcut.data.network_names import NETWORK_NAMES, NetworkName
from streamcut.data.validated import Validated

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
        multiple = network_facts(self.network).channel_multiple
        if any(width % multiple for width in self.channels):
            raise ValueError(f"{self.network} needs channels that are multiples of {multiple}.")
        return self


class Preprocessing(Validated):
    """From a stored clip to a network's input. It is kept in the checkpoint."""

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
        network, multiple = self.architecture.network, 2 ** self.architecture.strides.count(2)
        if network_facts(network).strides_divide_frames and self.preprocessing.frames % multiple:
            raise ValueError(f"{network} needs frames to be a multiple of {multiple}.")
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
    facts = network_facts(network)
    if name not in facts.recipes:
        raise InputError(unknown(f"{network} recipe", name, facts.recipes))
    fields = {
        "network": network,
        **facts.size,
        **preset("recipes")["common"].get(name, {}),
        **facts.recipes[name],
        **(overrides or {}),
    }
    return Recipe.parse(
        {
            section: {key: value for key, value in fields.items() if key in model.model_fields}
            for section, model in _SECTIONS.items()
        }
    )


def preprocessing_presets() -> dict[str, dict[str, Any]]:
    tables = [preset("recipes")["preprocessing"]]
    tables += [network_facts(network).preprocessing for network in NETWORK_NAMES]
    return {name: fields for table in tables for name, fields in table.items()}


def named_preprocessing(name: str) -> Preprocessing:
    presets = preprocessing_presets()
    if name not in presets:
        raise InputError(unknown("preprocessing", name, presets))
    return Preprocessing.parse(presets[name])


class Signature(Validated):
    """What goes into a network and what comes out, whatever is inside it."""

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

    @property
    def signature(self) -> "Signature":
        """Of a card that takes clips. Not every card does."""
        return self

    @property
    def input_in_words(self) -> str:
        people = "one person" if self.people == 1 else "two people"
        return f"{self.preprocessing.frames} frames of {self.layout.joints} joints and {people}"


class _WithArchitecture(Validated):
    architecture: Architecture


# The last base's fields come first, and stored digests depend on their order.
class ModelCard(Signature, _WithArchitecture):
    """All that is needed to use a checkpoint of one of our networks."""

    space: ClassVar[Literal["logits"]] = "logits"
    cpu_only: ClassVar[bool] = False
    class_names: ClassVar[tuple[str, ...]] = ()
    caveat: ClassVar[None] = None

    @property
    def kind(self) -> str:
        return self.architecture.network

    @property
    def in_words(self) -> str:
        return (
            f"{self.kind} with {len(self.architecture.channels)} blocks, on {self.input_in_words}"
        )

    @property
    def workload(self) -> tuple[object, ...]:
        """All that the time of a forward pass depends on."""
        sampling = self.preprocessing.frames, self.preprocessing.sampling
        return self.architecture, self.form, sampling
