"""Tiny ONNX files, written operator by operator as other libraries would."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

node = helper.make_node
FLOAT = TensorProto.FLOAT


def value(name, shape, kind=FLOAT):
    return helper.make_tensor_value_info(name, kind, shape)


def model_of(nodes, inputs, outputs, weights=None, opset=17, **fields):
    tensors = [numpy_helper.from_array(np.asarray(x), name) for name, x in (weights or {}).items()]
    graph = helper.make_graph(nodes, "tiny", inputs, outputs, tensors)
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid("mine", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10, **fields)


def linear(shape, matrix, *, then=(), outputs=("y",), kind=FLOAT, opset=17):
    """y = flattened x @ matrix, with the batch fixed at 1 inside. `then` are further nodes."""
    weights = {"row": [1, -1], "w": matrix.astype(helper.tensor_dtype_to_np_dtype(kind))}
    nodes = [node("Reshape", ["x", "row"], ["flat"]), node("MatMul", ["flat", "w"], ["y"]), *then]
    declared = [value(name, ["rows", None], kind) for name in outputs]
    return model_of(nodes, [value("x", shape, kind)], declared, weights, opset)


def saved(model, path):
    path.write_bytes(model.SerializeToString())
    return path


def with_external_data(model, path):
    onnx.save(model, path, save_as_external_data=True, location="weights.data", size_threshold=100)
    return path
