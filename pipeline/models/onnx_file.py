"""Reads an ONNX file, so that it can run no code and reach no file outside its folder."""

from collections.abc import Iterable, Iterator
from graphlib import TopologicalSorter
from pathlib import Path, PureWindowsPath
from typing import Any

import onnx
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, inliner, numpy_helper
from onnx.external_data_helper import ExternalDataInfo, load_external_data_for_tensor

from streamcut.data import limits
from streamcut.data.errors import InputError, examples, reading
from streamcut.pipeline.engines.assembly import STANDARD_DOMAINS, graphs_in, opset_of

_OLDEST_OPSET = 9  # the operators that we put around a graph need it


def is_onnx(path: Path) -> bool:
    """By its name or, as no other checkpoint starts so, by the tag of its first field."""
    with reading("a checkpoint"), path.open("rb") as file:
        return path.suffix.lower() == ".onnx" or file.read(1) == b"\x08"


def read_onnx(path: Path) -> ModelProto:
    with reading("an ONNX file"):
        limits.enforce("bytes", path.stat().st_size, limits.ONNX_BYTES)
        return self_contained(path.read_bytes(), path.parent)


def self_contained(content: bytes, folder: Path | None = None) -> ModelProto:
    """One graph of standard operators that holds its weights. Runtimes get nothing else."""
    model = onnx.load_from_string(content)
    model.DiscardUnknownFields()
    if not (model.graph.node and model.graph.output):
        raise InputError("holds no ONNX graph. Export it again.")
    _take_in_external_data(model, folder, len(content))
    if model.functions:
        _limit_inlined_size(model)
        model = inliner.inline_local_functions(model, convert_version=True)
        del model.functions[:]
    _require_standard(model)
    _require_evaluation_mode(model.graph)
    # Older exporters list the weights among the inputs.
    weights = {tensor.name for tensor in model.graph.initializer}
    fed = [declared for declared in model.graph.input if declared.name not in weights]
    model.graph.ClearField("input")
    model.graph.input.extend(fed)
    model.ir_version = max(model.ir_version, onnx.IR_VERSION_2019_1_22)
    return model


def _tensors_in(message: Any) -> Iterator[TensorProto]:
    """By reflection, so that no place where the format allows a tensor is missed."""
    if isinstance(message, TensorProto):
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type:
            for part in value if isinstance(value, Iterable) else [value]:
                yield from _tensors_in(part)


def _take_in_external_data(model: ModelProto, folder: Path | None, size: int) -> None:
    for tensor in _tensors_in(model):
        if tensor.data_location != TensorProto.EXTERNAL:
            del tensor.external_data[:]
            continue
        if folder is None:
            raise InputError("refers to another file, which no copy of Streamcut's does.")
        info = ExternalDataInfo(tensor)
        stored = _data_file(folder, info.location).stat().st_size
        size += max(0, stored - (info.offset or 0)) if info.length is None else info.length
        limits.enforce("bytes with its external data", size, limits.ONNX_BYTES)
        with reading(f"an ONNX file with its weights in {info.location!r}"):
            load_external_data_for_tensor(tensor, str(folder.resolve()))


def _data_file(folder: Path, location: str) -> Path:
    written, path = PureWindowsPath(location), folder.resolve() / location  # it knows both slashes
    if written.anchor or ".." in written.parts or path.resolve() != path:
        raise InputError(
            f"keeps weights in {location[:200]!r}, which is outside its folder or behind a link, "
            "so it was not read. Save the model with its data file beside it, as a plain file."
        )
    if not path.is_file():
        raise InputError(
            f"keeps weights in {location[:200]!r}, which is not beside it. Copy that file too, "
            "under that name."
        )
    return path


def _nodes_in(nodes: Iterable[NodeProto]) -> Iterator[NodeProto]:
    return (node for graph in graphs_in(GraphProto(node=nodes)) for node in graph.node)


def _limit_inlined_size(model: ModelProto) -> None:
    """Functions that call each other let a small file unfold to any size."""
    bodies = {(f.domain, f.name, f.overload): f.node for f in model.functions}
    bodies["", "", "the graph"] = model.graph.node
    calls = {
        key: [(node.domain, node.op_type, node.overload) for node in _nodes_in(body)]
        for key, body in bodies.items()
    }
    operators, sizes = dict.fromkeys(bodies, 0), dict.fromkeys(bodies, 0)
    for key in filter(bodies.__contains__, TopologicalSorter(calls).static_order()):
        operators[key] = sum(1 + operators.get(called, 0) for called in calls[key])
        sizes[key] = sum(node.ByteSize() for node in bodies[key])
        sizes[key] += sum(sizes.get(called, 0) for called in calls[key])
        limits.enforce("operators", operators[key], limits.ONNX_OPERATORS)
        limits.enforce("bytes with its functions unfolded", sizes[key], limits.ONNX_BYTES)


def _require_standard(model: ModelProto) -> None:
    nodes = [node for graph in graphs_in(model.graph) for node in graph.node]
    limits.enforce("operators", len(nodes), limits.ONNX_OPERATORS)
    custom = dict.fromkeys(
        f"{node.domain}.{node.op_type}".lstrip(".")
        for node in nodes
        if node.domain not in STANDARD_DOMAINS or not onnx.defs.has(node.op_type)
    )
    if custom:
        raise InputError(
            f"uses operators outside ONNX's standard set ({examples(custom)}). They could run "
            "code, so it was not opened. Export it with standard operators, and without a "
            "runtime's own optimisations."
        )
    if opset_of(model) < _OLDEST_OPSET:
        raise InputError(
            f"has version {opset_of(model)} of ONNX's operators. Export it with version "
            f"{_OLDEST_OPSET} or later."
        )


def _require_evaluation_mode(graph: GraphProto) -> None:
    nodes = [node for part in graphs_in(graph) for node in part.node]
    constants = {tensor.name: tensor for part in graphs_in(graph) for tensor in part.initializer}
    for node in nodes:
        if node.op_type == "Constant" and node.attribute[0].name == "value":
            constants[node.output[0]] = node.attribute[0].t
    for node in nodes:
        switch = constants.get(node.input[2]) if len(node.input) > 2 else None
        drops = node.op_type == "Dropout" and switch and numpy_helper.to_array(switch).any()
        if drops or any(a.name == "training_mode" and a.i for a in node.attribute):
            raise InputError(
                f"was exported in training mode ({node.op_type}). Call model.eval() before the "
                "export."
            )
