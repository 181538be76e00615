"""What a study records of each stream's network: one of ours, or an ONNX file."""

from typing import ClassVar

from pydantic import Field

from streamcut.data import limits
from streamcut.data.phrases import listed
from streamcut.data.recipes import ModelCard, Signature
from streamcut.data.systems import Space
from streamcut.data.validated import Digest, Validated


class _OnnxFile(Validated):
    kind: ClassVar[str] = "an ONNX graph"
    cpu_only: ClassVar[bool] = True

    content: Digest  # of the graph and its external data
    layers: Digest  # of its operators and the sizes of its weights, without names or values
    operators: int
    output: str | None = None  # the one that is used; a timing may compute them all

    @property
    def workload(self) -> tuple[object, ...]:
        """All that its time depends on, so that saving a file again does not make it new."""
        return (self.model_dump(mode="json", exclude={"content", "class_names"}),)


class OnnxCard(Signature, _OnnxFile):
    """An ONNX file that takes clips."""

    axes: str  # of its input
    space: Space = "logits"  # of its output
    class_names: tuple[str, ...] = ()  # where the file records them
    self_described: bool = False  # as a file from `export` is

    @property
    def caveat(self) -> str | None:
        """Nothing but the accuracy shows whether the user's word is right."""
        if self.self_described:
            return None
        settings = self.preprocessing
        return (
            f"is an ONNX file that gives {self.space}. As stated, it gets the {self.form} form of "
            f"{self.input_in_words}, as {self.axes} (sampling {settings.sampling}, test_crop "
            f"{settings.test_crop:g}, normalise {settings.normalise}). Check that its accuracy is "
            "the one you know."
        )

    @property
    def in_words(self) -> str:
        return f"{self.kind} of {self.operators:,} operators, on {self.input_in_words}"


class TimedOnnxCard(_OnnxFile):
    """An ONNX file beside imported scores. It is only timed, on input of its own shape."""

    signature: ClassVar[None] = None

    shapes: dict[str, tuple[int, ...]]  # by input
    classes: int = Field(ge=2, le=limits.CLASSES)

    @property
    def in_words(self) -> str:
        shapes = listed("×".join(map(str, shape)) or "1" for shape in self.shapes.values())
        return f"{self.kind} of {self.operators:,} operators, on input of {shapes}"


ClipCard = ModelCard | OnnxCard
Card = ClipCard | TimedOnnxCard
