"""An ONNX file as a stream's model. OpenVINO runs it on the CPU, one sample at a time.

So a fixed batch of 1 will do, and no sample's scores can depend on another's.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from torch import Tensor

from streamcut.data.cards import OnnxCard, TimedOnnxCard
from streamcut.data.protocol import EngineName
from streamcut.data.recipes import Precision
from streamcut.pipeline.engines.assembly import Assembly, common_opset, floats
from streamcut.pipeline.engines.base import Engine
from streamcut.pipeline.engines.cpu import CpuEngine
from streamcut.pipeline.engines.onnx_graph import compile_onnx, runtime_name
from streamcut.pipeline.models.base import ClipModel, Model
from streamcut.pipeline.networks.checkpoints import save_tensors

GRAPH = "onnx"  # the one tensor of the workspace's copy


class _KeptGraph(Model):
    def __init__(self, content: bytes) -> None:
        self.content = content

    def save(self, path: Path, **history: Any) -> None:
        """As safetensors, so that the workspace has one kind of checkpoint."""
        content = torch.frombuffer(bytearray(self.content), dtype=torch.uint8)
        save_tensors(path, {GRAPH: content}, card=self.card.model_dump(mode="json"), **history)


class OnnxModel(_KeptGraph, ClipModel):
    """Its content goes from one clip in its form, (1, C, T, V, M), to logits (1, K)."""

    def __init__(self, content: bytes, card: OnnxCard) -> None:
        super().__init__(content)
        self.card = card
        self._clip_shape = card.input_channels, *card.clip_shape[1:]

    def engine(
        self,
        name: EngineName,
        device: torch.device,
        precision: Precision = "float32",
        cache: Path | None = None,
    ) -> Engine:
        return _FromAnyDevice(self.content, precision)

    def graph(self) -> bytes:
        one_clip = onnx.load_from_string(self.content)
        assembly = Assembly(common_opset([one_clip]))
        body, clip, classes = assembly.inner(), assembly.fresh("clip"), self.card.classes
        (logits,) = body.call(one_clip, body.reshaped(clip, (1, *self._clip_shape)))
        row = body.reshaped(logits, [classes]), floats(body.fresh("logits"), [classes])
        for_each = body.graph([floats(clip, self._clip_shape)], [row])
        rows = assembly.op("Scan", "clips", body=for_each, num_scan_inputs=1)
        clips = floats("clips", ["batch", *self._clip_shape])
        return assembly.model([clips], [(rows, floats("logits", ["batch", classes]))])

    def probe(self) -> Tensor:
        return torch.randn(3, *self._clip_shape, generator=torch.Generator().manual_seed(0))


class _FromAnyDevice(CpuEngine):
    def __call__(self, x: Tensor) -> Tensor:
        return super().__call__(x.cpu()).to(x.device)


class TimedOnnx(_KeptGraph):
    """Its content has inputs of fixed sizes, and scores (1, K) as its first output."""

    def __init__(self, content: bytes, card: TimedOnnxCard) -> None:
        super().__init__(content)
        self.card = card

    def engine(
        self,
        name: EngineName,
        device: torch.device,
        precision: Precision = "float32",
        cache: Path | None = None,
    ) -> Engine:
        return OwnInputEngine(self.content)


class OwnInputEngine:
    """Runs a graph once for each row of a batch, always on the same simulated input."""

    def __init__(self, content: bytes) -> None:
        self.name = runtime_name()
        self._request = compile_onnx(content, torch.get_num_threads()).create_infer_request()
        _simulate(tensor.data for tensor in self._request.input_tensors)

    def outputs(self) -> list[NDArray[Any]]:
        """They last until the next call."""
        self._request.infer(share_outputs=True)
        return [tensor.data for tensor in self._request.output_tensors]

    def __call__(self, x: Tensor) -> Tensor:
        return torch.from_numpy(np.array([self.outputs()[0][0].copy() for _ in range(len(x))]))


def _simulate(buffers: Iterable[NDArray[Any]]) -> None:
    """A one is valid as a token, an index, a count and a mask."""
    rng = np.random.default_rng(0)
    for buffer in buffers:
        buffer[...] = rng.random(buffer.shape, np.float32) if buffer.dtype.kind == "f" else 1
