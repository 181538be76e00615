"""MS-G3D (Liu et al., CVPR 2020): many graph scales, within a frame and across a window."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from streamcut.data.layouts import Layout
from streamcut.data.recipes import ModelCard
from streamcut.pipeline.networks.base import Network
from streamcut.pipeline.networks.layers import MultiBranch, Projection, numbered, shortcut
from streamcut.pipeline.networks.norm import normalise
from streamcut.pipeline.networks.sharing import Sharing

FRAME_SCALES = 13
WINDOW_SCALES = 6
WINDOWS = (3, 5)


def neighbours(layout: Layout) -> Tensor:
    """The undirected graph with self-loops, (V, V)."""
    graph = torch.eye(layout.joints)
    for child, parent in layout.links:
        graph[child, parent] = graph[parent, child] = 1
    return graph


def scales(graph: Tensor, count: int) -> Tensor:
    """For k < count, the normalised graph of nodes exactly k steps apart, stacked: (count·n, n)."""
    identity = torch.eye(len(graph))
    within, rings = identity, [identity]
    for _ in range(count - 1):
        further = (within @ graph).clamp(max=1)
        rings.append(further - within + identity)
        within = further
    stack = torch.stack(rings)
    degree = stack.sum(dim=2).rsqrt()
    return (degree[:, :, None] * stack * degree[:, None]).flatten(0, 1)


class Aggregate(nn.Module):
    graph: Tensor

    def __init__(self, inputs: int, outputs: int, graph: Tensor, count: int) -> None:
        super().__init__()
        self.count = count
        self.register_buffer("graph", scales(graph, count), persistent=False)
        self.A_res = nn.Parameter(torch.empty_like(self.graph).uniform_(-1e-6, 1e-6))
        self.mlp = nn.ModuleDict({"layers": Projection(count * inputs, outputs)})

    def forward(self, x: Tensor, sharing: Sharing | None) -> Tensor:
        _, channels, frames, nodes = x.shape
        # With rows in (node, scale) order, the product is already laid out for the projection.
        graph = (self.graph + self.A_res).reshape(self.count, nodes, nodes).transpose(0, 1)
        x = x.permute(0, 2, 3, 1).reshape(-1, nodes, channels)
        gathered = graph.reshape(1, -1, nodes).expand(x.shape[0], -1, -1) @ x
        gathered = gathered.reshape(-1, frames, nodes, self.count * channels).permute(0, 3, 1, 2)
        projected: Tensor = self.mlp["layers"](gathered, sharing)
        return projected.relu_()


class TemporalUnit(MultiBranch):
    """Without the final ReLU, which the caller applies."""

    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        super().__init__(inputs, outputs, kernel=3, dilations=(1, 2, 3, 4), stride=stride)
        self.residual = shortcut(inputs, outputs, stride)

    def forward(self, x: Tensor, sharing: Sharing | None) -> Tensor:
        return super().forward(x, sharing).add_(self.residual(x, sharing))


class WindowPath(nn.Module):
    def __init__(
        self, inputs: int, hidden: int, outputs: int, graph: Tensor, window: int, stride: int
    ) -> None:
        super().__init__()
        self.window, self.stride = window, stride
        tiled = graph.repeat(window, window)
        self.gcn3d = numbered(_1=Aggregate(inputs, hidden, tiled, WINDOW_SCALES))
        self.out_conv = nn.Conv3d(hidden, outputs, (1, window, 1))
        self.out_bn = nn.BatchNorm2d(outputs)

    def forward(self, x: Tensor, sharing: Sharing | None) -> Tensor:
        _, _, frames, joints = x.shape
        padded = functional.pad(x.permute(0, 2, 3, 1), (0, 0, 0, 0, *[self.window // 2] * 2))
        shifted = [padded[:, i : i + frames : self.stride] for i in range(self.window)]
        hidden = self.gcn3d["1"](torch.cat(shifted, dim=2).permute(0, 3, 1, 2), sharing)
        # A window's nodes are (frame, joint), so a kernel dilated by V collapses the frames.
        kernel = self.out_conv.weight.squeeze(-1)
        y = functional.conv2d(hidden, kernel, self.out_conv.bias, dilation=(1, int(joints)))
        return normalise(y, [self.out_bn], sharing)


class MSG3D(Network):
    def __init__(self, card: ModelCard) -> None:
        super().__init__(card)
        graph = neighbours(card.layout)
        self.stages: list[tuple[nn.ModuleList, nn.ModuleList, TemporalUnit]] = []
        for stage, (inputs, outputs, stride) in enumerate(self.block_sizes(), start=1):
            hidden = outputs if stage == 1 else inputs
            by_frame = nn.ModuleList(
                [
                    Aggregate(inputs, hidden, graph, FRAME_SCALES),
                    TemporalUnit(hidden, outputs, stride),
                    TemporalUnit(outputs, outputs),
                ]
            )
            by_window = nn.ModuleList(
                WindowPath(inputs, hidden, outputs, graph, window, stride) for window in WINDOWS
            )
            closing = TemporalUnit(outputs, outputs)
            self.add_module(f"sgcn{stage}", by_frame)
            self.add_module(f"gcn3d{stage}", nn.ModuleDict({"gcn3d": by_window}))
            self.add_module(f"tcn{stage}", closing)
            self.stages.append((by_frame, by_window, closing))

    def run_blocks(self, x: Tensor, sharing: Sharing | None) -> Tensor:
        for (aggregate, first, second), by_window, closing in self.stages:
            y = second(first(aggregate(x, sharing), sharing).relu_(), sharing)
            for path in by_window:
                y = y.add_(path(x, sharing))
            x = closing(y.relu_(), sharing).relu_()
        return x


NETWORK = MSG3D
