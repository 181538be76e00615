"""One of our networks as a stream's model."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from streamcut.data.protocol import EngineName
from streamcut.data.recipes import Precision
from streamcut.pipeline.engines import build_engine, probe
from streamcut.pipeline.engines.base import Engine
from streamcut.pipeline.engines.onnx_graph import to_onnx
from streamcut.pipeline.models.base import ClipModel
from streamcut.pipeline.networks.base import Network
from streamcut.pipeline.networks.checkpoints import save_network


class OurNetwork(ClipModel):
    def __init__(self, network: Network) -> None:
        self.network, self.card = network.requires_grad_(False), network.card

    def engine(
        self,
        name: EngineName,
        device: torch.device,
        precision: Precision = "float32",
        cache: Path | None = None,
    ) -> Engine:
        return build_engine(self.network, self.card, name, device, precision, cache)

    def save(self, path: Path, **history: Any) -> None:
        save_network(path, self.network, **history)

    def graph(self) -> bytes:
        return to_onnx(self.network, {"clips": self.probe()[:2]}, any_batch=True)

    def probe(self) -> Tensor:
        return probe(self.network, self.card)
