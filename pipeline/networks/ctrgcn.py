"""CTR-GCN (Chen et al., ICCV 2021): a graph that is refined for each channel and clip."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from streamcut.data.layouts import Layout
from streamcut.data.recipes import ModelCard
from streamcut.pipeline.networks.base import Network
from streamcut.pipeline.networks.layers import (
    Block,
    MultiBranch,
    down,
    for_runtime,
    kaiming,
    packed,
    shortcut,
    time_conv,
)
from streamcut.pipeline.networks.norm import joined, normalise
from streamcut.pipeline.networks.sharing import Sharing

SUBSETS = 3


def adjacency(layout: Layout) -> Tensor:
    """Self, inward and outward links as (3, receiver, sender); each column sums to 1 or 0."""
    inward = torch.zeros(layout.joints, layout.joints)
    for child, parent in layout.links:
        inward[parent, child] = 1
    graph = torch.stack([torch.eye(layout.joints), inward, inward.T])
    return graph / graph.sum(dim=1, keepdim=True).clamp(min=1)


def _tanh(x: Tensor) -> Tensor:
    """With AVX2, OpenVINO's own takes five times as long as this. An overflow gives 1."""
    return 1 - 2 / (torch.exp(2 * x) + 1) if for_runtime() else torch.tanh(x)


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

    def relations(self, x: Tensor) -> Tensor:
        """(N, C, V, T) -> (N, subset·reduced, receiver·sender)"""
        ends = [*self.queries, *self.keys]
        # The projections are linear, so averaging over time first gives the same result.
        both = joined(ends, "weight").flatten(1) @ x.mean(dim=3) + joined(ends, "bias")[:, None]
        query, key = both.contiguous().split(SUBSETS * self.reduced, dim=1)  # (N, 3r, V)
        return _tanh(query[..., None] - key[:, :, None]).flatten(2)

    def topology(self, x: Tensor) -> Tensor:
        """(N, C, V, T) -> (N, subset, outputs, receiver·sender)"""
        pairs = self.joints**2
        relations = self.relations(x).reshape(-1, SUBSETS, self.reduced, pairs)
        # The lift's bias and the shared graph ride along as two more rows of one product.
        shared = self.PA.reshape(SUBSETS, 1, pairs)
        fixed = torch.cat([torch.ones_like(shared), shared], dim=1).to(relations.dtype)
        relations = torch.cat([relations, fixed.expand(relations.shape[0], -1, -1, -1)], dim=2)
        bias = joined(self.lifts, "bias")[:, None]
        lift = self.alpha * torch.cat([joined(self.lifts, "weight").flatten(1), bias], dim=1)
        lift = torch.cat([lift, torch.ones_like(bias)], dim=1)
        return lift.reshape(SUBSETS, self.outputs, -1) @ relations

    def gather_in_one_product(self, graphs: Tensor, x: Tensor) -> Tensor:
        """Each channel's three subsets as one matrix, which is faster in PyTorch."""
        senders = SUBSETS * self.joints
        weight = torch.stack([conv.weight for conv in self.values], dim=1).flatten(0, 1)
        bias = joined(self.values, "bias").view(SUBSETS, -1).T.flatten()
        sent = functional.conv2d(x, weight, bias).reshape(-1, self.outputs, senders, x.shape[3])
        graphs = graphs.reshape(-1, SUBSETS, self.outputs * self.joints, self.joints)
        gathered = graphs.transpose(1, 2).reshape(-1, self.outputs, self.joints, senders) @ sent
        if gathered.requires_grad:  # one copy, where both of the product's gradients would make one
            gathered.register_hook(Tensor.contiguous)
        return gathered

    def gather_by_subset(self, graphs: Tensor, x: Tensor) -> Tensor:
        """The same with no transposes, which is faster in a runtime that fuses the sum."""
        weight, bias = joined(self.values, "weight").flatten(1), joined(self.values, "bias")
        sent = weight @ x.flatten(2) + bias[:, None]
        rows = (-1, SUBSETS * self.outputs, self.joints)
        terms = graphs.reshape(*rows, self.joints) @ sent.reshape(*rows, x.shape[3])
        itself, inward, outward = terms.split(self.outputs, dim=1)
        return torch.add(itself + inward, outward)

    def forward(self, x: Tensor, sharing: Sharing | None) -> Tensor:
        gather = self.gather_by_subset if for_runtime() else self.gather_in_one_product
        planar = x.contiguous()
        gathered = packed(gather(self.topology(planar), planar))  # (N, outputs, V, T)
        return normalise(gathered, [self.bn], sharing).add_(self.down(x, sharing)).relu_()


class CTRGCN(Network):
    def __init__(self, card: ModelCard) -> None:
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


NETWORK = CTRGCN
