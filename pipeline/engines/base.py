"""An engine turns a batch in a network's form into logits."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

from streamcut.data.recipes import Precision
from streamcut.pipeline.hardware import devices
from streamcut.pipeline.networks.base import Network


@contextmanager
def true_float32() -> Iterator[None]:
    """A GPU may otherwise round the inputs of convolutions and products to TF32's 10 bits."""
    cudnn, matmul = torch.backends.cudnn, torch.backends.cuda.matmul
    # Reading matmul.allow_tf32 raises once a program has set fp32_precision; setting it sets both.
    before = cudnn.allow_tf32, matmul.fp32_precision == "tf32"
    cudnn.allow_tf32 = matmul.allow_tf32 = False
    try:
        yield
    finally:
        cudnn.allow_tf32, matmul.allow_tf32 = before


class Engine:
    """Plain eager PyTorch, as the paper timed it: every slot is computed, occupied or not."""

    name = f"eager PyTorch {torch.__version__}"

    def __init__(self, network: Network, device: torch.device, precision: Precision) -> None:
        if precision == "bfloat16":
            devices.require_autocast(device)
        self.network = network.to(device).eval().requires_grad_(False)
        self.device, self.precision = device, precision

    def __call__(self, x: Tensor) -> Tensor:
        """(N, C, T, V, M) -> float32 logits (N, K), both on the engine's device."""
        with true_float32():
            return self.logits(x).float()

    def logits(self, x: Tensor) -> Tensor:
        with devices.computing_in(self.precision, self.device):
            return self.network.forward(x)
