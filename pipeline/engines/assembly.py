"""Builds an ONNX graph from operators and from other graphs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import GraphProto, ModelProto, ValueInfoProto, helper, numpy_helper, version_converter

from streamcut.data.errors import reading
from streamcut.pipeline.engines.onnx_graph import OPSET

STANDARD_DOMAINS = ("", "ai.onnx")


def opset_of(model: ModelProto) -> int:
    return max((o.version for o in model.opset_import if o.domain in STANDARD_DOMAINS), default=0)


def common_opset(models: Iterable[ModelProto]) -> int:
    """A file has one version of the operators, and graphs convert upwards only."""
    return max(OPSET, *map(opset_of, models))


def floats(name: str, shape: Sequence[int | str]) -> ValueInfoProto:
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)


def graphs_in(graph: GraphProto) -> Iterator[GraphProto]:
    """It, and the branches and loop bodies within it."""
    yield graph
    for attribute in (attribute for node in graph.node for attribute in node.attribute):
        for inner in [attribute.g] if attribute.HasField("g") else attribute.graphs:
            yield from graphs_in(inner)


def _add_prefix(graph: GraphProto, prefix: str) -> None:
    """`onnx.compose` misses the outer weights that a branch refers to."""
    for part in graphs_in(graph):
        sparse = [tensor.values for tensor in part.sparse_initializer]
        for named in (*part.input, *part.output, *part.value_info, *part.initializer, *sparse):
            named.name = prefix + named.name
        for node in part.node:
            node.name = node.name and prefix + node.name
            for names in (node.input, node.output):
                names[:] = [name and prefix + name for name in names]  # "" is an absent one


class Assembly:
    """A graph in the making. Values go by names that are unique within the whole file."""

    def __init__(self, opset: int, numbers: Iterator[int] | None = None) -> None:
        self.opset, self._numbers = opset, numbers or count()
        self._graph = GraphProto(name=self.fresh("graph"))

    def inner(self) -> "Assembly":
        """For a branch or a loop's body, which may use this one's values."""
        return Assembly(self.opset, self._numbers)

    def fresh(self, stem: str) -> str:
        return f"{stem}_{next(self._numbers)}"

    def constant(self, value: ArrayLike) -> str:
        name = self.fresh("constant")
        self._graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def op(self, operator: str, *inputs: str, **attributes: Any) -> str:
        return self.first_of(1, operator, *inputs, **attributes)

    def first_of(self, results: int, operator: str, *inputs: str, **attributes: Any) -> str:
        """For an operator that must be given several outputs."""
        outputs = [self.fresh(operator) for _ in range(results)]
        self._graph.node.append(helper.make_node(operator, inputs, outputs, **attributes))
        return outputs[0]

    def reshaped(self, value: str, shape: Sequence[int]) -> str:
        return self.op("Reshape", value, self.constant(np.array(shape, np.int64)))

    def call(self, model: ModelProto, *inputs: str) -> list[str]:
        """Copies in a model that has no functions, and returns its outputs."""
        if opset_of(model) != self.opset:
            with reading(f"version {self.opset} of ONNX's operators"):
                model = version_converter.convert_version(model, self.opset)
        graph = GraphProto()
        graph.CopyFrom(model.graph)
        _add_prefix(graph, self.fresh("part") + "/")
        for value, declared in zip(inputs, graph.input, strict=True):
            self._name(value, declared.name)
        self._graph.node.extend(graph.node)
        self._graph.initializer.extend(graph.initializer)
        self._graph.sparse_initializer.extend(graph.sparse_initializer)
        return [output.name for output in graph.output]

    def graph(
        self, inputs: Iterable[ValueInfoProto], outputs: Iterable[tuple[str, ValueInfoProto]]
    ) -> GraphProto:
        """Ends the graph. Each output is a value, and the name and type that it leaves under."""
        self._graph.input.extend(inputs)
        for value, declared in outputs:
            self._name(value, declared.name)
            self._graph.output.append(declared)
        return self._graph

    def model(
        self,
        inputs: Iterable[ValueInfoProto],
        outputs: Iterable[tuple[str, ValueInfoProto]],
        metadata: Mapping[str, str] | None = None,
    ) -> bytes:
        """The same, as a file's content."""
        opsets = [helper.make_opsetid("", self.opset)]
        model = helper.make_model_gen_version(self.graph(inputs, outputs), opset_imports=opsets)
        model.ir_version = max(model.ir_version, onnx.IR_VERSION_2019_1_22)  # weights are no inputs
        helper.set_model_props(model, dict(metadata or {}))
        return bytes(model.SerializeToString())

    def _name(self, value: str, name: str) -> None:
        self._graph.node.append(helper.make_node("Identity", [value], [name]))
