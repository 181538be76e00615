"""Gradient descent with Nesterov momentum, through torch's functional form.

The class `torch.optim.SGD` makes the same call, but first loads torch's compiler, which takes as
long as loading torch.
"""

from collections.abc import Mapping, Sequence
from typing import cast

import torch
from torch import Tensor, nn
from torch.optim.sgd import sgd


class Descent:
    def __init__(self, by_decay: Mapping[float, Sequence[nn.Parameter]], *, fused: bool) -> None:
        self.by_decay, self.fused = by_decay, fused
        self.momenta: dict[Tensor, Tensor | None] = {}

    @torch.no_grad()
    def step(self, rate: float | Tensor) -> None:
        """Uses the gradients up. A parameter without one stays as it is."""
        for decay, members in self.by_decay.items():
            gradients: dict[Tensor, Tensor] = {p: p.grad for p in members if p.grad is not None}
            momenta = [self.momenta.get(parameter) for parameter in gradients]
            sgd(
                list(gradients),
                list(gradients.values()),
                momenta,
                foreach=not self.fused,
                fused=self.fused,
                weight_decay=decay,
                momentum=0.9,
                lr=cast(float, rate),  # the fused kernel also takes a tensor
                dampening=0,
                nesterov=True,
                maximize=False,
            )
            for parameter, momentum in zip(gradients, momenta, strict=True):
                self.momenta[parameter], parameter.grad = momentum, None
