"""An engine turns a batch in a network's form into logits."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from data.recipes import Precision
from pipeline import devices
from pipeline.networks.base import Network
from pipeline.networks.sharing import absent_people


class Trunk(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, people: Tensor) -> Tensor:
        return self.network.trunk(people)


@contextmanager
def true_float32() -> Iterator[None]:
    """cuDNN would otherwise round a convolution's inputs to TF32's 10 bits."""
    before = torch.backends.cudnn.allow_tf32
    torch.backends.cudnn.allow_tf32 = False
    try:
        yield
    finally:
        torch.backends.cudnn.allow_tf32 = before


class Engine:
    """Plain eager PyTorch, as the paper timed it: every slot is computed, occupied or not."""

    name = f"eager PyTorch {torch.__version__}"

    def __init__(self, network: Network, device: torch.device, precision: Precision) -> None:
        self.network = network.to(device).eval().requires_grad_(False)
        self.device, self.precision = device, precision

    def __call__(self, x: Tensor) -> Tensor:
        """(N, C, T, V, M) -> float32 logits (N, K), both on the engine's device."""
        with true_float32():
            return self.logits(x).float()

    def logits(self, x: Tensor) -> Tensor:
        with devices.computing_in(self.precision, self.device):
            return self.network.forward(x)


class SkippingEngine(Engine):
    """Runs only the people who are present. An empty slot's feature is a constant."""

    _absent_features: Tensor | None = None

    @abstractmethod
    def trunk(self, people: Tensor) -> Tensor:
        """(rows, C, T, V) -> (rows, D)"""

    def logits(self, x: Tensor) -> Tensor:
        network = self.network
        if self._absent_features is None:
            self._absent_features = self.trunk(network.stem(torch.zeros_like(x[:1])))
        features = self._absent_features.repeat(len(x), 1)
        present = (~absent_people(x)).flatten().nonzero().squeeze(1)
        if len(present):
            features[present] = self.trunk(network.stem(x)[present])
        return network.fc.forward(features.view(len(x), x.shape[-1], -1).mean(dim=1))
