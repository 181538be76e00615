"""Writes a system, with its forms and its fusion, as one ONNX file."""

import json
from collections.abc import Mapping
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from streamcut.data.errors import InputError
from streamcut.data.files import write_whole
from streamcut.data.store.records import Study
from streamcut.data.systems import Space, System, convert, fuse, fusion_space
from streamcut.pipeline.engines import probe, require_agreement
from streamcut.pipeline.engines.onnx_graph import compile_onnx, to_onnx
from streamcut.pipeline.inputs.forms import TakeForm
from streamcut.pipeline.networks.base import Network


class _Fused(nn.Module):
    def __init__(
        self, system: System, networks: Mapping[str, Network], spaces: Mapping[str, Space]
    ) -> None:
        super().__init__()
        self.weights = [system.weights[name] for name in networks]
        self.streams = nn.ModuleList(nn.Sequential(TakeForm(n.card), n) for n in networks.values())
        self.softmax = fusion_space(system, spaces) == "probabilities"

    def forward(self, clips: Tensor) -> Tensor:
        terms = []
        for stream, weight in zip(self.streams, self.weights, strict=True):
            logits = stream(clips)
            terms.append(weight * (logits.softmax(dim=1) if self.softmax else logits))
        return torch.stack(terms).sum(dim=0)


def export_system(study: Study, name: str, networks: Mapping[str, Network], out: Path) -> float:
    """Returns the file's error against eager PyTorch, as a share of the largest score."""
    system, spaces = study.systems[name], study.spaces
    first = next(iter(networks.values()))
    inputs = {(n.card.preprocessing, n.card.clip_shape) for n in networks.values()}
    if system.first or len(inputs) > 1:
        raise InputError(
            f"{name} is a cascade or has streams with different preprocessing, so one graph with "
            "one input cannot hold it. Export its parts as systems of their own."
        )
    if any(study.streams[stream].precision != "float32" for stream in networks):
        raise InputError(
            f"{name} has reduced precision, and the file is float32. Export its original."
        )
    module = _Fused(system, networks, spaces).eval().requires_grad_(False)
    clips = probe(first, first.card)[:, : len(first.card.channels)]
    model = onnx.load_from_string(to_onnx(module, {"clips": clips[:2]}, any_batch=True))
    described = {
        "system": system.model_dump_json(),
        "preprocessing": first.card.preprocessing.model_dump_json(),
        "layout": first.card.layout.model_dump_json(),
        "channels": json.dumps(first.card.channels),
        "class_names": json.dumps(study.class_names),
    }
    onnx.helper.set_model_props(model, described)
    graph = model.SerializeToString()

    scores = {
        stream: convert(run(clips).numpy(), "logits", spaces[stream])
        for stream, run in zip(networks, module.streams, strict=True)
    }
    expected = torch.from_numpy(fuse(system, scores, spaces))
    actual = torch.from_numpy(compile_onnx(graph, 1)(clips.contiguous().numpy())[0])
    error = require_agreement(actual, expected, "float32", "the exported graph")
    write_whole(out, graph)
    return error
