"""Writes a system, with its forms and its fusion, as one ONNX file."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import ModelProto

from streamcut.data.errors import InputError, about
from streamcut.data.files import write_whole
from streamcut.data.fusion import fuse
from streamcut.data.store.records import Study
from streamcut.data.systems import convert, fusion_space
from streamcut.pipeline.engines import require_agreement
from streamcut.pipeline.engines.assembly import Assembly, common_opset, floats
from streamcut.pipeline.engines.onnx_graph import compile_onnx, to_onnx
from streamcut.pipeline.inputs.forms import TakeForm
from streamcut.pipeline.models.base import ClipModel

_CPU = torch.device("cpu")


def stream_graph(model: ClipModel) -> ModelProto:
    """From prepared clips, (N, C, T, V, M), to a stream's logits, (N, K)."""
    card = model.card
    form = to_onnx(TakeForm(card), {"clips": torch.zeros(2, *card.clip_shape)}, any_batch=True)
    parts = [onnx.load_from_string(graph) for graph in (form, model.graph())]
    assembly, value = Assembly(common_opset(parts)), "clips"
    for part in parts:
        (value,) = assembly.call(part, value)
    clips, logits = (
        floats("clips", ["batch", *card.clip_shape]),
        floats("logits", ["batch", card.classes]),
    )
    return onnx.load_from_string(assembly.model([clips], [(value, logits)]))


def export_system(study: Study, name: str, models: Mapping[str, ClipModel], out: Path) -> float:
    """Returns the file's error against its streams, as a share of the largest score."""
    system, spaces = study.systems[name], study.spaces
    first = next(iter(models.values()))
    inputs = {(model.card.preprocessing, model.card.clip_shape) for model in models.values()}
    if system.is_cascade or len(inputs) > 1:
        raise InputError(
            f"{name} is a cascade or has streams with different preprocessing, so one graph with "
            "one input cannot hold it. Export its parts as systems of their own."
        )
    if any(study.streams[stream].precision != "float32" for stream in models):
        raise InputError(
            f"{name} has reduced precision, and the file is float32. Export its original."
        )
    graphs = {}
    for stream, model in models.items():
        with about(stream):
            graphs[stream] = stream_graph(model)
    assembly, terms = Assembly(common_opset(graphs.values())), []
    for stream, part in graphs.items():
        (value,) = assembly.call(part, "clips")
        if fusion_space(system, spaces) == "probabilities":
            value = assembly.op("Softmax", value, axis=1)
        terms.append(
            assembly.op("Mul", value, assembly.constant(np.float32(system.weights[stream])))
        )
    card = first.card
    graph = assembly.model(
        [floats("clips", ["batch", *card.clip_shape])],
        [(assembly.op("Sum", *terms), floats("scores", ["batch", card.classes]))],
        {
            "system": system.model_dump_json(),
            "preprocessing": card.preprocessing.model_dump_json(),
            "layout": card.layout.model_dump_json(),
            "channels": json.dumps(card.channels),
            "class_names": json.dumps(study.class_names),
        },
    )

    clips, scores = first.probe()[:, : len(card.channels)].contiguous(), {}
    for stream, model in models.items():
        logits = model.engine("eager", _CPU)(TakeForm(model.card)(clips))
        scores[stream] = convert(logits.numpy(), "logits", spaces[stream])
    expected = torch.from_numpy(fuse(system, scores, spaces).scores)
    actual = torch.from_numpy(compile_onnx(graph, 1)(clips.numpy())[0])
    error = require_agreement(actual, expected, "float32", "the exported graph")
    write_whole(out, graph)
    return error
