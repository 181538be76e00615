"""Fits an ONNX file to a study: how it is fed, and which output holds what scores."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, ValueInfoProto, helper

from streamcut.data.axes import OUR_ORDER, Axes
from streamcut.data.cards import OnnxCard, TimedOnnxCard
from streamcut.data.errors import InputError, examples, reading, unknown
from streamcut.data.files import digest
from streamcut.data.layouts import Layout
from streamcut.data.phrases import listed
from streamcut.data.recipes import FORMS, Preprocessing, Signature, preprocessing_presets
from streamcut.data.study_file.scores import Checkpoint
from streamcut.data.systems import SMALLEST_PROBABILITY, Space
from streamcut.pipeline.engines.assembly import Assembly, floats, graphs_in, opset_of
from streamcut.pipeline.engines.onnx_graph import compile_onnx
from streamcut.pipeline.models.expected import Expected
from streamcut.pipeline.models.onnx_file import read_onnx
from streamcut.pipeline.models.onnx_inputs import (
    Feeding,
    input_shapes,
    one_sample,
    only_feeding,
    shown,
)
from streamcut.pipeline.models.onnx_models import OnnxModel, OwnInputEngine, TimedOnnx

_FLOATS = TensorProto.FLOAT, TensorProto.FLOAT16, TensorProto.BFLOAT16, TensorProto.DOUBLE
_OUR_METADATA = {"system", "preprocessing", "layout", "channels", "class_names"}
_SUM_TOLERANCE = 5e-3  # of probabilities that were rounded to float16


class OnnxSource:
    """An ONNX file, and what the study or the file itself says of it."""

    def __init__(self, path: Path, stated: Checkpoint) -> None:
        if stated.network:
            raise InputError("is an ONNX file, which holds its own network. Leave network out.")
        self.model, self.stated = read_onnx(path), stated
        self.shapes = input_shapes(self.model.graph, stated.shape)
        self.channels: tuple[str, ...] | None = None
        self.class_names: tuple[str, ...] = ()
        metadata = {entry.key: entry.value for entry in self.model.metadata_props}
        if metadata.keys() >= _OUR_METADATA:
            self._take_own_word(metadata)

    def _take_own_word(self, metadata: Mapping[str, str]) -> None:
        """A file that `export` wrote takes joints, and holds the forms."""
        with reading("a file that Streamcut exported"):
            recorded = {
                "form": "joint",
                "axes": Axes.parse(OUR_ORDER),
                "preprocessing": Preprocessing.parse(json.loads(metadata["preprocessing"])),
                "layout": Layout.parse(json.loads(metadata["layout"])),
            }
            self.channels = tuple(map(str, json.loads(metadata["channels"])))
            self.class_names = tuple(map(str, json.loads(metadata["class_names"])))
        self.stated.require_as_recorded(recorded)
        self.stated = self.stated.replace(**recorded, output=self.stated.output or "scores")

    @property
    def takes_clips(self) -> bool:
        stated = self.stated
        return any((stated.form, stated.preprocessing, stated.layout, stated.axes))

    @property
    def preprocessing(self) -> Preprocessing:
        """A file's name is no evidence here: one called `bone` may well take joints."""
        if self.stated.preprocessing is None or self.stated.form is None:
            raise InputError(
                "does not say what it takes, and a wrong guess gives wrong labels. State its form "
                f"({', '.join(FORMS)}) and its preprocessing ({', '.join(preprocessing_presets())}"
                ", or keys such as frames = 64)."
            )
        return self.stated.preprocessing

    def on_clips(self, expected: Expected) -> OnnxModel:
        way = self._feeding(expected)
        clip = floats("clip", [way.sizes[axis] for axis in OUR_ORDER])
        assembly, outputs = self._fed(way)
        with _running([way.shape]):
            declared = [(value, _of_any_shape(n)) for n, value in enumerate(outputs.values())]
            run = compile_onnx(assembly.model([clip], declared), 1)
            answers = [run(x).to_tuple() for x in _probes(way)]
        first, again = (dict(zip(outputs, answer, strict=True)) for answer in answers[:2])
        output, *others = _score_outputs(first, expected.classes)
        if others:
            raise InputError(
                f"has several outputs that could be its scores: {examples([output, *others])}. "
                "State output."
            )
        if not np.array_equal(first[output], again[output], equal_nan=True):
            raise InputError("gives other scores each time. Export it without its random parts.")
        rows = np.array([answer[list(outputs).index(output)].ravel() for answer in answers])
        space, classes = _space(rows, self.stated.space), rows.shape[1]

        assembly, outputs = self._fed(way)
        logits = assembly.reshaped(outputs[output], (1, classes))
        if space == "probabilities":
            floor = assembly.constant(np.float32(SMALLEST_PROBABILITY))
            logits = assembly.op("Log", assembly.op("Max", logits, floor))
        facts = {"classes": classes, "axes": str(way.axes), "space": space, "output": output}
        recorded = {"class_names": self.class_names, "self_described": bool(self.channels)}
        card = OnnxCard.parse(dict(way.signature) | self._identity() | facts | recorded)
        return OnnxModel(assembly.model([clip], [(logits, floats("logits", [1, classes]))]), card)

    def for_timing(self, classes: int) -> TimedOnnx:
        """All its outputs are computed, unless the study names one."""
        shapes, inputs = one_sample(self.model.graph, self.shapes), []
        for value in self.model.graph.input:
            kind = value.type.tensor_type.elem_type
            if kind in (TensorProto.UNDEFINED, TensorProto.STRING):
                raise InputError(f"its input {value.name!r} is no array of numbers.")
            inputs.append(
                helper.make_tensor_value_info(f"in/{value.name}", kind, shapes[value.name])
            )

        def content(scores: str | None) -> tuple[list[str], bytes]:
            assembly = Assembly(opset_of(self.model))
            outputs = self._outputs(assembly, *(value.name for value in inputs))
            values = [assembly.reshaped(outputs[scores], (1, classes))] if scores else []
            values += [value for name, value in outputs.items() if name != scores]
            declared = [(value, _of_any_shape(n)) for n, value in enumerate(values)]
            return list(outputs), assembly.model(inputs, declared)

        names, whole = content(None)
        with _running(list(shapes.values())):
            answers = dict(zip(names, OwnInputEngine(whole).outputs(), strict=True))
        output = _score_outputs(answers, classes)[0]
        facts = {"shapes": shapes, "classes": classes, "output": self.stated.output}
        return TimedOnnx(content(output)[1], TimedOnnxCard.parse(self._identity() | facts))

    def _identity(self) -> dict[str, Any]:
        content = np.frombuffer(self.model.SerializeToString(deterministic=True), np.uint8)
        nodes = [node for graph in graphs_in(self.model.graph) for node in graph.node]
        operators = sum(node.op_type not in ("Constant", "Identity") for node in nodes)
        kinds = Counter(
            repr((node.op_type, sorted((a.name, a.i, *a.ints, *a.t.dims) for a in node.attribute)))
            for node in nodes
            if node.op_type != "Identity"
        )
        sizes = sorted((t.data_type, *t.dims) for t in self.model.graph.initializer)
        layers = digest(sorted(kinds.items()), sizes)
        return {"content": digest(content), "layers": layers, "operators": operators}

    def _feeding(self, expected: Expected) -> Feeding:
        preprocessing, inputs = self.preprocessing, self.model.graph.input
        if len(inputs) != 1:
            raise InputError(
                f"takes {len(inputs)} inputs ({examples(self.shapes)}), and a clip is one. Export "
                "it with the others built in."
            )
        if inputs[0].type.tensor_type.elem_type not in _FLOATS:
            raise InputError(f"its input {inputs[0].name!r} is no array of floats, as a clip is.")
        if (layout := self.stated.layout or expected.layout) is None:
            raise InputError("does not say which skeleton it takes. State its layout.")
        known = self.channels or expected.channels
        signatures = [
            Signature.parse(
                {
                    "preprocessing": preprocessing,
                    "form": self.stated.form,
                    "layout": layout,
                    "classes": 2,  # until it has run
                    "people": people,
                    "coordinates": len(channels) - ("confidence" in channels),
                    "confidence": "confidence" in channels,
                }
            )
            for channels in ([known] if known else [("x", "y"), ("x", "y", "z")])
            for people in (1, 2)
        ]
        return only_feeding(self.shapes[inputs[0].name], signatures, self.stated.axes)

    def _fed(self, way: Feeding) -> tuple[Assembly, dict[str, str]]:
        assembly = Assembly(opset_of(self.model))
        x = assembly.reshaped(
            assembly.op("Transpose", "clip", perm=way.axes.permutation), way.shape
        )
        x = assembly.op("Cast", x, to=self.model.graph.input[0].type.tensor_type.elem_type)
        return assembly, self._outputs(assembly, x)

    def _outputs(self, assembly: Assembly, *inputs: str) -> dict[str, str]:
        """Those that may hold scores, as float32, by the file's names for them."""
        declared = zip(self.model.graph.output, assembly.call(self.model, *inputs), strict=True)
        outputs = {
            d.name: value for d, value in declared if d.type.tensor_type.elem_type in _FLOATS
        }
        if not outputs:
            raise InputError("gives no scores, only whole numbers. Export it with its logits.")
        if wanted := self.stated.output:
            if wanted not in outputs:
                raise InputError(unknown("output", wanted, outputs))
            outputs = {wanted: outputs[wanted]}
        return {n: assembly.op("Cast", value, to=TensorProto.FLOAT) for n, value in outputs.items()}


def _of_any_shape(number: int) -> ValueInfoProto:
    return helper.make_tensor_value_info(f"out/{number}", TensorProto.FLOAT, None)


@contextmanager
def _running(shapes: list[tuple[int, ...]]) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # OpenVINO's own share no base
        if isinstance(error, InputError | MemoryError):
            raise
        lines = [line.strip() for line in str(error).splitlines()]
        said = [line for line in lines if line and not re.search(r"\.[ch]pp:\d+:?$", line)]
        raise InputError(
            f"does not run in OpenVINO on input of shape {listed(map(shown, shapes))}: "
            f"{' '.join(said)[-400:]} Check the shape, or export it again with that shape."
        ) from None


def _probes(way: Feeding) -> list[NDArray[np.float32]]:
    """The first comes twice. The others have many scales, so that logits show their range."""
    rng, shape = np.random.default_rng(0), [way.sizes[axis] for axis in OUR_ORDER]
    positive = rng.random(shape, np.float32)
    spread = [rng.standard_normal(shape, np.float32) * scale for scale in (1, 10, 100)]
    return [positive, positive, -10 * positive, 100 * positive, *spread]


def _score_outputs(outputs: Mapping[str, NDArray[Any]], classes: int | None) -> list[str]:
    """Those with one row of a score for each class."""
    rows = {name: x.size for name, x in outputs.items() if x.size > 1 and x.size in x.shape}
    if fitting := [name for name, size in rows.items() if classes in (None, size)]:
        return fitting
    if len(outputs) == len(rows) == 1:
        raise InputError(
            f"scores {max(rows.values()):,} classes, but the study has {classes:,}. Use the "
            "network that was trained on these classes."
        )
    listed = ", ".join(f"{name[:60]!r} {shown(x.shape)}" for name, x in list(outputs.items())[:6])
    raise InputError(
        f"gives {listed} for one sample, where one row of {classes or 'its'} class scores is "
        "needed. Export it with that as an output, and with a batch of 1 or an open one."
    )


def _space(rows: NDArray[np.float32], stated: Space | None) -> Space:
    rows = rows[np.isfinite(rows).all(axis=1)]
    if len(rows) < 3:
        raise InputError("gives scores that are not finite. Check its weights.")
    totals, negative = rows.sum(axis=1, dtype=np.float64), rows.min() < 0
    normalised = not negative and np.ptp(totals) < _SUM_TOLERANCE * totals.mean()
    if not (negative or normalised or stated == "logits"):
        raise InputError(
            "gives scores that are never negative, yet do not add up as probabilities do. If it "
            'ends in a sigmoid, export it without. If these are its logits, state space = "logits".'
        )
    found: Space = "probabilities" if normalised else "logits"
    if stated not in (None, found):
        raise InputError(f"gives {found}, not {stated}. Leave space out of its checkpoint.")
    return found
