"""CTR-GCN (Chen et al., ICCV 2021): a graph that is refined for each channel and clip."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from data.layouts import Layout
from data.recipes import Card
from pipeline.networks.base import Network
from pipeline.networks.layers import (
    Block,
    MultiBranch,
    down,
    kaiming,
    packed,
    shortcut,
    time_conv,
)
from pipeline.networks.norm import joined, normalise
from pipeline.networks.sharing import Sharing

SUBSETS = 3


def adjacency(layout: Layout) -> Tensor:
    """Self, inward and outward links as (3, receiver, sender); each column sums to 1 or 0."""
    inward = torch.zeros(layout.joints, layout.joints)
    for child, parent in layout.links:
        inward[parent, child] = 1
    graph = torch.stack([torch.eye(layout.joints), inward, inward.T])
    return graph / graph.sum(dim=1, keepdim=True).clamp(min=1)


class RefinedGraphConv(nn.Module):
    def __init__(self, inputs: int, outputs: int, graph: Tensor) -> None:
        super().__init__()
        self.outputs, self.joints = outputs, graph.shape[-1]
        self.reduced = 8 if inputs <= 16 else inputs // 8
        self.queries = [time_conv(inputs, self.reduced) for _ in range(SUBSETS)]
        self.keys = [time_conv(inputs, self.reduced) for _ in range(SUBSETS)]
        self.values = [time_conv(inputs, outputs) for _ in range(SUBSETS)]
        self.lifts = [time_conv(self.reduced, outputs) for _ in range(SUBSETS)]
        self.convs = nn.ModuleList(
            nn.ModuleDict({f"conv{i}": conv for i, conv in enumerate(subset, start=1)})
            for subset in zip(self.queries, self.keys, self.values, self.lifts, strict=True)
        )
        self.PA = nn.Parameter(graph.clone())
        self.alpha = nn.Parameter(torch.zeros(1))
        self.bn = nn.BatchNorm2d(outputs)
        self.down = down(inputs, outputs)

    def topology(self, x: Tensor) -> Tensor:
        """(N, C, V, T) -> (N, outputs, subset·sender, receiver)"""
        joints, reduced = self.joints, self.reduced
        ends = [*self.queries, *self.keys]
        # The projections are linear, so averaging over time first gives the same result.
        both = joined(ends, "weight").flatten(1) @ x.mean(dim=3) + joined(ends, "bias")[:, None]
        query, key = both.contiguous().split(SUBSETS * reduced, dim=1)  # (N, 3r, V)
        relation = torch.tanh(query[:, :, None] - key[..., None])
        relation = relation.reshape(-1, SUBSETS, reduced, joints**2)
        # The lift's bias and the shared graph ride along as two more rows of one product.
        shared = self.PA.transpose(1, 2).reshape(SUBSETS, 1, joints**2)
        fixed = torch.cat([torch.ones_like(shared), shared], dim=1).to(relation.dtype)
        relation = torch.cat([relation, fixed.expand(relation.shape[0], -1, -1, -1)], dim=2)
        bias = joined(self.lifts, "bias")[:, None]
        lift = self.alpha * torch.cat([joined(self.lifts, "weight").flatten(1), bias], dim=1)
        lift = torch.cat([lift, torch.ones_like(bias)], dim=1).reshape(SUBSETS, self.outputs, -1)
        return (lift @ relation).transpose(1, 2).reshape(-1, self.outputs, SUBSETS * joints, joints)

    def messages(self, x: Tensor) -> Tensor:
        """(N, C, V, T) -> (N, outputs, subset·sender, T)"""
        weight = torch.stack([conv.weight for conv in self.values], dim=1).flatten(0, 1)
        bias = joined(self.values, "bias").view(SUBSETS, -1).T.flatten()
        if torch.onnx.is_in_onnx_export():  # runtimes then need not reorder the larger side
            sent = weight.flatten(1) @ x.flatten(2) + bias[:, None]
        else:
            sent = functional.conv2d(x, weight, bias)
        return sent.contiguous().reshape(-1, self.outputs, SUBSETS * self.joints, x.shape[3])

    def forward(self, x: Tensor, sharing: Sharing | None) -> Tensor:
        gathered = packed(self.topology(x).transpose(2, 3) @ self.messages(x))  # (N, outputs, V, T)
        return normalise(gathered, [self.bn], sharing).add_(self.down(x, sharing)).relu_()


class CTRGCN(Network):
    def __init__(self, card: Card) -> None:
        super().__init__(card)
        graph = adjacency(card.layout)
        for inputs, outputs, stride in self.block_sizes():
            spatial = RefinedGraphConv(inputs, outputs, graph)
            temporal = MultiBranch(
                outputs, outputs, kernel=5, dilations=(1, 2), stride=stride, time_last=True
            )
            residual = shortcut(inputs, outputs, stride, time_last=True) if self.blocks else None
            self.add_block(Block(spatial, temporal, residual))
            nn.init.constant_(spatial.bn.weight, 1e-6)
            for norm in (*temporal.entry_norms, *temporal.exit_norms):
                nn.init.normal_(norm.weight, 1.0, 0.02)
        for module in self.modules():
            if isinstance(module, nn.Conv2d):
                kaiming(module)
        nn.init.normal_(self.fc.weight, std=math.sqrt(2 / card.classes))

    def run_blocks(self, x: Tensor, sharing: Sharing | None) -> Tensor:
        # With time last, a channel's three subsets are one matrix and need no transposes.
        return super().run_blocks(x.transpose(2, 3), sharing)
