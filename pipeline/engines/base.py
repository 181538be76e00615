"""An engine turns a batch in a network's form into logits."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

import torch
from torch import Tensor, nn

from streamcut.data.recipes import Precision
from streamcut.pipeline.hardware import devices


class Engine(Protocol):
    """All that inference asks of a model."""

    name: str  # kept with each run and timing

    def __call__(self, x: Tensor) -> Tensor:
        """(N, C, T, V, M) -> float32 logits (N, K), both on the engine's device."""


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


class EagerEngine:
    """Plain eager PyTorch, as the paper timed it: every slot is computed, occupied or not."""

    name = f"eager PyTorch {torch.__version__}"

    def __init__(self, module: nn.Module, device: torch.device, precision: Precision) -> None:
        if precision == "bfloat16":
            devices.require_autocast(device)
        self.module = module.to(device).eval().requires_grad_(False)
        self.device, self.precision = device, precision

    def __call__(self, x: Tensor) -> Tensor:
        with true_float32():
            return self.logits(x).float()

    def logits(self, x: Tensor) -> Tensor:
        with devices.computing_in(self.precision, self.device):
            logits: Tensor = self.module(x)
        return logits
