"""Shift-GCN (Cheng et al., CVPR 2020): shifts over joints and time in place of a graph."""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from streamcut.data.recipes import ModelCard
from streamcut.pipeline.networks.base import Network
from streamcut.pipeline.networks.layers import Block, Projection, down, kaiming, shortcut, time_conv
from streamcut.pipeline.networks.norm import normalise
from streamcut.pipeline.networks.sharing import Sharing


def _rotation(joints: int, channels: int, direction: int) -> Tensor:
    """Indices into a flat (V, C) frame that move channel c by c joints."""
    joint, channel = torch.arange(joints)[:, None], torch.arange(channels)
    return ((joint + direction * channel) % joints * channels + channel).flatten()


class SpatialShift(nn.Module):
    shift_in: Tensor
    shift_out: Tensor

    def __init__(self, inputs: int, outputs: int, joints: int) -> None:
        super().__init__()
        self.Linear_weight = nn.Parameter(torch.randn(inputs, outputs) * math.sqrt(1 / outputs))
        self.Linear_bias = nn.Parameter(torch.zeros(1, 1, outputs))
        self.Feature_Mask = nn.Parameter(torch.zeros(1, joints, inputs))
        self.register_buffer("shift_in", _rotation(joints, inputs, +1))
        self.register_buffer("shift_out", _rotation(joints, outputs, -1))
        self.bn = nn.BatchNorm1d(joints * outputs)
        self.down = down(inputs, outputs)

    def forward(self, x: Tensor, sharing: Sharing | None) -> Tensor:
        _, inputs, frames, joints = x.shape
        outputs = self.Linear_weight.shape[1]
        y = x.permute(0, 2, 3, 1).reshape(-1, joints * inputs).index_select(1, self.shift_in)
        y = y * (1 + torch.tanh(self.Feature_Mask)).flatten()
        y = functional.linear(y.reshape(-1, inputs), self.Linear_weight.T, self.Linear_bias[0, 0])
        y = y.reshape(-1, joints * outputs).index_select(1, self.shift_out)  # (N·T, V·C)
        y = y.reshape(-1, frames, 1, joints * outputs).permute(0, 3, 1, 2)
        y = normalise(y, [self.bn], sharing).permute(0, 2, 3, 1)
        y = y.reshape(-1, frames, joints, outputs).permute(0, 3, 1, 2)
        return torch.add(y, self.down(x, sharing)).relu_()


class _SignOfGradient(torch.autograd.Function):
    """The authors train the offsets in fixed steps, whatever the size of the true gradient."""

    @staticmethod
    def forward(ctx: Any, offsets: Tensor) -> Tensor:
        return offsets.clone()

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        return (0.01 * grad.sign()).masked_fill(grad == 0, 0.0001)


class TemporalShift(nn.Module):
    """Moves each channel by a learnt, fractional number of frames."""

    def __init__(self, channels: int, stride: int) -> None:
        super().__init__()
        self.stride = stride
        self.xpos = nn.Parameter(torch.empty(channels).uniform_(-1e-8, 1e-8))
        self.ypos = nn.Parameter(torch.empty(channels).uniform_(-1, 1))

    def forward(self, x: Tensor) -> Tensor:
        offset: Tensor = self.ypos
        if self.training:
            offset = _SignOfGradient.apply(offset)  # type: ignore[no-untyped-call]
        offset = (offset + 0.5 * (self.stride - 1))[:, None]
        whole = offset.detach().floor()
        # Interpolating between two frames is a depthwise convolution with two non-zero taps.
        reach = min(max(-int(whole.min()), int(whole.max()) + 1), int(x.shape[2]))
        taps = torch.arange(-reach, reach + 1, device=x.device)
        kernel = (taps == whole) * (1 - offset + whole) + (taps == whole + 1) * (offset - whole)
        kernel = kernel.reshape(len(offset), 1, 2 * reach + 1, 1)
        return functional.conv2d(x, kernel, None, (self.stride, 1), (reach, 0), groups=len(offset))


class TemporalUnit(nn.Module):
    def __init__(self, channels: int, stride: int) -> None:
        super().__init__()
        self.bn, self.bn2 = nn.BatchNorm2d(channels), nn.BatchNorm2d(channels)
        self.shift_in, self.shift_out = TemporalShift(channels, 1), TemporalShift(channels, stride)
        self.temporal_linear = time_conv(channels, channels)
        nn.init.kaiming_normal_(self.temporal_linear.weight, mode="fan_out")

    def forward(self, x: Tensor, sharing: Sharing | None) -> Tensor:
        x = self.shift_in(normalise(x, [self.bn], sharing))
        x = self.shift_out(self.temporal_linear(x).relu_())
        return normalise(x, [self.bn2], sharing)


class ShiftGCN(Network):
    fixed_shapes = False  # a shift's kernel grows with its offsets

    def __init__(self, card: ModelCard) -> None:
        super().__init__(card)
        for inputs, outputs, stride in self.block_sizes():
            residual = shortcut(inputs, outputs, stride) if self.blocks else None
            spatial = SpatialShift(inputs, outputs, card.layout.joints)
            self.add_block(Block(spatial, TemporalUnit(outputs, stride), residual))
        for module in self.modules():
            if isinstance(module, Projection):
                kaiming(module.pair[0])
        nn.init.normal_(self.fc.weight, std=math.sqrt(2 / card.classes))


NETWORK = ShiftGCN
