"""What an ONNX file's inputs are: their sizes and, for clips, the order of their axes."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations

from onnx import GraphProto, ValueInfoProto

from streamcut.data import limits
from streamcut.data.axes import Axes
from streamcut.data.errors import InputError, examples, unknown
from streamcut.data.phrases import listed
from streamcut.data.recipes import Signature
from streamcut.data.study_file.scores import StatedShape

Shape = tuple[int | str, ...]  # a size that is left open goes by its name, or by ?
_BATCH_NAME = re.compile(r"(?i).*batch.*|n|b")


def shown(shape: Iterable[int | str]) -> str:
    return f"({', '.join(str(size)[:30] for size in shape)})"


def _declared(value: ValueInfoProto) -> Shape | None:
    if not value.type.tensor_type.HasField("shape"):
        return None
    sizes = value.type.tensor_type.shape.dim
    return tuple(size.dim_value if size.dim_value > 0 else size.dim_param or "?" for size in sizes)


def _admits(shape: Shape, sizes: Sequence[int]) -> bool:
    return len(shape) == len(sizes) and all(
        isinstance(own, str) or own == size for own, size in zip(shape, sizes, strict=True)
    )


def input_shapes(graph: GraphProto, stated: StatedShape | None) -> dict[str, Shape]:
    """As the file declares them, or as the study states them."""
    names = [value.name for value in graph.input]
    if stated is not None and not isinstance(stated, Mapping):
        if len(names) != 1:
            raise InputError(f"takes the inputs {examples(names)}. Give shape as a table of them.")
        stated = {names[0]: stated}
    stated = stated or {}
    if stray := stated.keys() - set(names):
        raise InputError(f"shape: {unknown('input', min(stray), names)}")
    shapes: dict[str, Shape] = {}
    for value in graph.input:
        declared, sizes = _declared(value), stated.get(value.name)
        if declared is not None and sizes is not None and not _admits(declared, sizes):
            raise InputError(
                f"its input {value.name!r} has the shape {shown(declared)}, not {shown(sizes)}. "
                "Correct shape."
            )
        if (shape := declared if sizes is None else sizes) is None:
            raise InputError(f"does not record the shape of its input {value.name!r}. State shape.")
        shapes[value.name] = shape
    return shapes


def one_sample(graph: GraphProto, shapes: Mapping[str, Shape]) -> dict[str, tuple[int, ...]]:
    """The batch becomes 1. Any other open size decides the time, so it is never guessed."""
    rows = {shape[0] for shape in map(_declared, graph.output) if shape}
    open_rows = {size for size in rows if isinstance(size, str)}

    def is_batch(size: int | str) -> bool:
        if isinstance(size, int):
            return False
        named = size in open_rows - {"?"} or _BATCH_NAME.fullmatch(size)
        return bool(named or (open_rows and len(shapes) == 1))

    settled = {n: (1, *s[1:]) if s and is_batch(s[0]) else s for n, s in shapes.items()}
    sized = {n: tuple(size for size in s if isinstance(size, int)) for n, s in settled.items()}
    if left := {name: shape for name, shape in settled.items() if shape != sized[name]}:
        table = ", ".join(f'"{name[:60]}" = [{shown(s)[1:-1]}]' for name, s in left.items())
        raise InputError(
            "leaves sizes of its input open, and its time depends on them. State them for one "
            f"sample, with a number for each name: shape = {{ {table} }} (--shape)."
        )
    limits.enforce("input values", sum(map(math.prod, sized.values())), limits.ONNX_INPUT_VALUES)
    return sized


@dataclass(frozen=True)
class Feeding:
    """One way to hand a file a clip."""

    signature: Signature
    axes: Axes

    @property
    def sizes(self) -> dict[str, int]:
        _, frames, joints, people = self.signature.clip_shape
        return {"N": 1, "C": self.signature.input_channels, "T": frames, "V": joints, "M": people}

    @property
    def shape(self) -> tuple[int, ...]:
        return self.axes.shape(self.sizes)

    @property
    def effect(self) -> tuple[object, ...]:
        """Equal where the file gets the same numbers. An axis of size 1 may stand anywhere."""
        return self.shape, *((a, self.sizes[a]) for a in self.axes.order if self.sizes[a] > 1)


def only_feeding(shape: Shape, signatures: Sequence[Signature], stated: Axes | None) -> Feeding:
    """The one way in which any of `signatures` fits `shape`."""
    plain = [*permutations("CTVM"), *permutations("CTV")]
    orders = [stated] if stated else [Axes.parse("N" + "".join(order)) for order in plain]
    tried = [Feeding(s, a) for a in orders for s in signatures if s.people == 1 or "M" in a.order]
    fitting = {way.effect: way for way in reversed(tried) if _admits(shape, way.shape)}
    ways = list(fitting.values())[::-1]
    if len(ways) == 1:
        return ways[0]
    if len(distinct := dict.fromkeys(str(way.axes) for way in ways)) > 1:
        raise InputError(
            f"takes input of shape {shown(shape)}, which could be {examples(distinct)}. State "
            "axes: N is the batch, C channels, T frames, V joints and M people."
        )
    if ways:
        raise InputError(
            f"takes input of shape {shown(shape)}, which could be "
            f"{listed((shown(way.shape) for way in ways), 'or')}. State shape."
        )
    raise InputError(_misfit(shape, tried, stated))


def _misfit(shape: Shape, tried: Sequence[Feeding], stated: Axes | None) -> str:
    def sizes(axis: str) -> str:
        return listed(map(str, sorted({way.sizes[axis] for way in tried})), "or")

    cause = f"takes input of shape {shown(shape)}"
    if any(_admits(("?", *shape[1:]), way.shape) for way in tried if way.axes.order[0] == "N"):
        return f"{cause}: a fixed batch of {shape[0]}. Export it with a batch of 1, or an open one."
    return (
        f"{cause}{f' as {stated}' if stated else ''}, but a clip has C = {sizes('C')} channels, "
        f"T = {sizes('T')} frames, V = {sizes('V')} joints and M = {sizes('M')} people. Check the "
        "form, the preprocessing's frames and the layout. If the file merges or adds axes, state "
        'them, as in axes = "N T (V C)".'
    )
