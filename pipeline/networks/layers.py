"""Layers that the networks share.

Parameters are laid out and named as in the authors' checkpoints. The forward passes regroup them
into fewer, larger operations that compute the same function.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from streamcut.pipeline.networks.norm import folded, joined, normalise
from streamcut.pipeline.networks.sharing import Sharing


def time_conv(
    inputs: int, outputs: int, kernel: int = 1, stride: int = 1, dilation: int = 1
) -> nn.Conv2d:
    padding = dilation * (kernel - 1) // 2
    return nn.Conv2d(inputs, outputs, (kernel, 1), (stride, 1), (padding, 0), (dilation, 1))


def numbered(**modules: nn.Module) -> nn.ModuleDict:
    """Modules under the keys 0, 1, ... of a checkpoint, given as _0, _1, ..."""
    return nn.ModuleDict({key.removeprefix("_"): module for key, module in modules.items()})


def for_runtime() -> bool:
    """Whether this pass is being traced for a runtime, which favours other groupings."""
    return bool(torch.onnx.is_in_onnx_export())


def packed(x: Tensor) -> Tensor:
    """Lay out (N, C, T, V) as is fastest for PyTorch on this device. Runtimes choose their own."""
    if for_runtime():
        return x
    return x.contiguous(memory_format=torch.channels_last) if x.is_cpu else x.contiguous()


def along_time(size: int, rest: int, time_last: bool) -> tuple[int, int]:
    """A 2-D kernel setting for (T, V) maps, or for (V, T) maps."""
    return (rest, size) if time_last else (size, rest)


def pointwise(x: Tensor, weight: Tensor, bias: Tensor, stride: int, time_last: bool) -> Tensor:
    if stride > 1 and weight.requires_grad and torch.is_grad_enabled():
        # On the CPU, the backward pass of a narrow, strided, channels-last 1x1 convolution
        # corrupts memory (torch 2.13). Taking the frames first gives the same result.
        x, stride = packed(x[..., ::stride] if time_last else x[:, :, ::stride]), 1
    return functional.conv2d(x, weight, bias, along_time(stride, 1, time_last))


def convolve(x: Tensor, conv: nn.Conv2d, time_last: bool, thinned: int = 1) -> Tensor:
    """Apply a `time_conv` to maps in either order, which may hold only every `thinned`-th frame."""
    return functional.conv2d(
        x,
        conv.weight.transpose(2, 3) if time_last else conv.weight,
        conv.bias,
        along_time(conv.stride[0] // thinned, 1, time_last),
        along_time(int(conv.padding[0]) // thinned, 0, time_last),
        along_time(conv.dilation[0] // thinned, 1, time_last),
    )


def project(
    x: Tensor,
    convs: Sequence[nn.Conv2d],
    norms: Sequence[nn.BatchNorm2d],
    sharing: Sharing | None,
    time_last: bool,
    stride: int = 1,
) -> Tensor:
    """Several 1x1 convolutions of one input, each with its batch norm, as one product."""
    weight, bias = joined(convs, "weight"), joined(convs, "bias")
    if norms[0].training:
        return normalise(pointwise(x, weight, bias, stride, time_last), norms, sharing)
    scale, shift = folded(norms)
    return pointwise(x, weight * scale.view(-1, 1, 1, 1), bias * scale + shift, stride, time_last)


class Projection(nn.Module):
    """A 1x1 convolution and its batch norm, under the two keys that a checkpoint gives them."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        stride: int = 1,
        *,
        keys: tuple[str, str] = ("0", "1"),
        time_last: bool = False,
    ) -> None:
        super().__init__()
        self.time_last = time_last
        self.pair = time_conv(inputs, outputs, stride=stride), nn.BatchNorm2d(outputs)
        for key, module in zip(keys, self.pair, strict=True):
            self.add_module(key, module)

    def forward(self, x: Tensor, sharing: Sharing | None) -> Tensor:
        conv, norm = self.pair
        return project(x, [conv], [norm], sharing, self.time_last, conv.stride[0])


class Unchanged(nn.Module):
    def forward(self, x: Tensor, sharing: Sharing | None) -> Tensor:
        return x


def shortcut(inputs: int, outputs: int, stride: int, *, time_last: bool = False) -> nn.Module:
    if inputs == outputs and stride == 1:
        return Unchanged()
    return Projection(inputs, outputs, stride, keys=("conv", "bn"), time_last=time_last)


def down(inputs: int, outputs: int) -> nn.Module:
    return Unchanged() if inputs == outputs else Projection(inputs, outputs)


class MultiBranch(nn.Module):
    """Dilated temporal convolutions, a max-pool and a strided projection, side by side."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        *,
        kernel: int,
        dilations: Sequence[int],
        stride: int,
        time_last: bool = False,
    ) -> None:
        super().__init__()
        self.width, self.stride = outputs // (len(dilations) + 2), stride
        self.time_last, width = time_last, self.width
        self.entries = [time_conv(inputs, width) for _ in range(len(dilations) + 1)]
        self.entry_norms = [nn.BatchNorm2d(width) for _ in self.entries]
        self.temporal = [time_conv(width, width, kernel, stride, d) for d in dilations]
        self.direct = [time_conv(inputs, width, stride=stride)]  # a list, so it is keyed once
        self.exit_norms = [nn.BatchNorm2d(width) for _ in range(len(dilations) + 2)]
        branches = [
            numbered(_0=entry, _1=entry_norm, _3=nn.ModuleDict({"conv": conv, "bn": exit_norm}))
            for entry, entry_norm, conv, exit_norm in zip(
                self.entries, self.entry_norms, self.temporal, self.exit_norms, strict=False
            )
        ]
        pooling = numbered(_0=self.entries[-1], _1=self.entry_norms[-1], _4=self.exit_norms[-2])
        bypass = numbered(_0=self.direct[0], _1=self.exit_norms[-1])
        self.branches = nn.ModuleList([*branches, pooling, bypass])

    def forward(self, x: Tensor, sharing: Sharing | None) -> Tensor:
        last = self.time_last
        if for_runtime():
            # Apart, the entries need no split, and each can leave out frames that no tap will read.
            steps = [math.gcd(self.stride, conv.dilation[0]) for conv in self.temporal] + [1]
            *parts, pooled = (
                project(x, [conv], [norm], None, last, step).relu_()
                for conv, norm, step in zip(self.entries, self.entry_norms, steps, strict=True)
            )
        else:
            steps = [1] * len(self.entries)
            entered = project(x, self.entries, self.entry_norms, sharing, last).relu_()
            *parts, pooled = map(packed, entered.split(self.width, dim=1))
        outputs = [convolve(part, self.temporal[i], last, steps[i]) for i, part in enumerate(parts)]
        window = along_time(3, 1, last), along_time(self.stride, 1, last), along_time(1, 0, last)
        outputs.append(functional.max_pool2d(pooled, *window))
        weight, bias = joined(self.direct, "weight"), joined(self.direct, "bias")
        outputs.append(pointwise(x, weight, bias, self.stride, last))
        return normalise(torch.cat(outputs, dim=1), self.exit_norms, sharing)


class Block(nn.Module):
    """The block of CTR-GCN and Shift-GCN: over joints, then over time, around a shortcut."""

    def __init__(self, spatial: nn.Module, temporal: nn.Module, residual: nn.Module | None) -> None:
        super().__init__()
        self.gcn1, self.tcn1, self.residual = spatial, temporal, residual

    def forward(self, x: Tensor, sharing: Sharing | None) -> Tensor:
        y: Tensor = self.tcn1(self.gcn1(x, sharing), sharing)
        if self.residual is not None:
            y = y.add_(self.residual(x, sharing))
        return y.relu_()


def kaiming(conv: nn.Conv2d) -> None:
    nn.init.kaiming_normal_(conv.weight, mode="fan_out")
    assert conv.bias is not None
    nn.init.zeros_(conv.bias)
