"""The three networks, layer by layer as they are specified, with no regrouping.

They are the baseline of the benchmarks and the oracle of the equivalence tests. They share no code
with pipeline/networks, only the names of the parameters.
"""

import numpy as np
import torch
from scipy.sparse.csgraph import shortest_path
from torch import Tensor, nn

from streamcut.data.recipes import ModelCard


def conv(a: int, b: int, k: int = 1, s: int = 1, d: int = 1) -> nn.Conv2d:
    return nn.Conv2d(a, b, (k, 1), (s, 1), (d * (k - 1) // 2, 0), (d, 1))


class ConvNorm(nn.Module):
    def __init__(self, a: int, b: int, k: int = 1, s: int = 1, d: int = 1) -> None:
        super().__init__()
        self.conv, self.bn = conv(a, b, k, s, d), nn.BatchNorm2d(b)

    def forward(self, x: Tensor) -> Tensor:
        return self.bn(self.conv(x))


def res(a: int, b: int, s: int) -> nn.Module:
    return nn.Identity() if a == b and s == 1 else ConvNorm(a, b, 1, s)


def down(a: int, b: int) -> nn.Module:
    return nn.Identity() if a == b else nn.Sequential(conv(a, b), nn.BatchNorm2d(b))


class Branches(nn.Module):
    def __init__(self, a: int, b: int, k: int, dilations: tuple[int, ...], s: int) -> None:
        super().__init__()
        w = b // (len(dilations) + 2)
        tails = [[ConvNorm(w, w, k, s, d)] for d in dilations]
        tails.append([nn.MaxPool2d((3, 1), (s, 1), (1, 0)), nn.BatchNorm2d(w)])
        self.branches = nn.ModuleList(
            nn.Sequential(conv(a, w), nn.BatchNorm2d(w), nn.ReLU(inplace=True), *tail)
            for tail in tails
        )
        self.branches.append(nn.Sequential(conv(a, w, 1, s), nn.BatchNorm2d(w)))

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([branch(x) for branch in self.branches], dim=1)


class Refinement(nn.Module):
    def __init__(self, a: int, b: int, v: int) -> None:
        super().__init__()
        r = 8 if a <= 16 else a // 8
        sizes = {"conv1": (a, r), "conv2": (a, r), "conv3": (a, b), "conv4": (r, b)}
        self.convs = nn.ModuleList(
            nn.ModuleDict({name: conv(*size) for name, size in sizes.items()}) for _ in range(3)
        )
        self.PA, self.alpha = nn.Parameter(torch.zeros(3, v, v)), nn.Parameter(torch.zeros(1))
        self.bn, self.down = nn.BatchNorm2d(b), down(a, b)

    def forward(self, x: Tensor) -> Tensor:
        total = None
        for j, layer in enumerate(self.convs):
            p, q = layer["conv1"](x).mean(2), layer["conv2"](x).mean(2)
            relation = torch.tanh(p[..., None] - q[:, :, None])
            graph = self.alpha * layer["conv4"](relation) + self.PA[j]
            term = torch.einsum("nctv,ncuv->nctu", layer["conv3"](x), graph)
            total = term if total is None else total + term
        return self.bn(total).add_(self.down(x)).relu_()


class JointShift(nn.Module):
    def __init__(self, a: int, b: int, v: int) -> None:
        super().__init__()
        self.Linear_weight = nn.Parameter(torch.zeros(a, b))
        self.Linear_bias = nn.Parameter(torch.zeros(1, 1, b))
        self.Feature_Mask = nn.Parameter(torch.zeros(1, v, a))
        into = [(i + c) % v * a + c for i in range(v) for c in range(a)]
        out_of = [(i - d) % v * b + d for i in range(v) for d in range(b)]
        self.register_buffer("shift_in", torch.tensor(into))
        self.register_buffer("shift_out", torch.tensor(out_of))
        self.bn, self.down = nn.BatchNorm1d(v * b), down(a, b)

    def forward(self, x: Tensor) -> Tensor:
        n, a, t, v = x.shape
        u = x.permute(0, 2, 3, 1).reshape(n * t, v * a).index_select(1, self.shift_in)
        u = u.view(n * t, v, a) * (1 + torch.tanh(self.Feature_Mask))
        w = u @ self.Linear_weight + self.Linear_bias
        y = self.bn(w.flatten(1).index_select(1, self.shift_out))
        return (y.view(n, t, v, -1).permute(0, 3, 1, 2) + self.down(x)).relu_()


class TimeShift(nn.Module):
    def __init__(self, channels: int, s: int) -> None:
        super().__init__()
        self.s = s
        self.xpos = nn.Parameter(torch.zeros(channels))
        self.ypos = nn.Parameter(torch.zeros(channels))
        self.ypos.register_hook(lambda g: (0.01 * g.sign()).masked_fill(g == 0, 0.0001))

    def forward(self, x: Tensor) -> Tensor:
        n, c, t, v = x.shape
        y = self.ypos + (0.5 if self.s == 2 else 0.0)
        k = y.detach().floor()
        first = self.s * torch.arange(t // self.s, device=x.device) + k.long()[:, None]
        out = []
        for frame, share in ((first, 1 - (y - k)), (first + 1, y - k)):
            taken = x.gather(2, frame.clamp(0, t - 1)[None, :, :, None].expand(n, c, -1, v))
            out.append(taken * (share[:, None] * ((frame >= 0) & (frame < t)))[:, :, None])
        return out[0] + out[1]


class ShiftTime(nn.Module):
    def __init__(self, b: int, s: int) -> None:
        super().__init__()
        self.bn, self.bn2, self.temporal_linear = nn.BatchNorm2d(b), nn.BatchNorm2d(b), conv(b, b)
        self.shift_in, self.shift_out = TimeShift(b, 1), TimeShift(b, s)

    def forward(self, x: Tensor) -> Tensor:
        return self.bn2(self.shift_out(self.temporal_linear(self.shift_in(self.bn(x))).relu_()))


class Block(nn.Module):
    def __init__(self, gcn: nn.Module, tcn: nn.Module, residual: nn.Module | None) -> None:
        super().__init__()
        self.gcn1, self.tcn1, self.residual = gcn, tcn, residual

    def forward(self, x: Tensor) -> Tensor:
        y = self.tcn1(self.gcn1(x))
        return (y if self.residual is None else y + self.residual(x)).relu_()


class Agg(nn.Module):
    def __init__(self, a: int, b: int, graph: np.ndarray, scales: int) -> None:
        super().__init__()
        distance = shortest_path(graph, unweighted=True)
        rings = [(distance == k) | (distance == 0) for k in range(scales)]
        stack = np.concatenate([r / np.sqrt(np.outer(r.sum(1), r.sum(1))) for r in rings])
        self.register_buffer("stack", torch.tensor(stack).float(), persistent=False)
        self.A_res = nn.Parameter(torch.zeros(stack.shape))
        layers = nn.Sequential(conv(scales * a, b), nn.BatchNorm2d(b), nn.ReLU(inplace=True))
        self.mlp = nn.ModuleDict({"layers": layers})

    def forward(self, x: Tensor) -> Tensor:
        n, c, t, v = x.shape
        h = (x @ (self.stack + self.A_res).T).view(n, c, t, -1, v)
        return self.mlp["layers"](h.permute(0, 3, 1, 2, 4).reshape(n, -1, t, v))


class TC(Branches):
    def __init__(self, a: int, b: int, s: int = 1, relu: bool = True) -> None:
        super().__init__(a, b, 3, (1, 2, 3, 4), s)
        self.residual, self.relu = res(a, b, s), relu

    def forward(self, x: Tensor) -> Tensor:
        y = super().forward(x) + self.residual(x)
        return y.relu_() if self.relu else y


class G3D(nn.Module):
    def __init__(self, a: int, e: int, b: int, graph: np.ndarray, window: int, s: int) -> None:
        super().__init__()
        self.window, self.s = window, s
        self.gcn3d = nn.Sequential(nn.Identity(), Agg(a, e, np.tile(graph, (window, window)), 6))
        self.out_conv, self.out_bn = nn.Conv3d(e, b, (1, window, 1)), nn.BatchNorm2d(b)

    def forward(self, x: Tensor) -> Tensor:
        n, c, _, v = x.shape
        w = self.window
        windows = nn.functional.unfold(x, (w, 1), padding=(w // 2, 0), stride=(self.s, 1))
        h = self.gcn3d(windows.view(n, c, w, -1, v).transpose(2, 3).flatten(3))
        return self.out_bn(self.out_conv(h.view(*h.shape[:3], w, v)).squeeze(3))


class Literal(nn.Module):
    def __init__(self, card: ModelCard) -> None:
        super().__init__()
        size, v, a = card.architecture, card.layout.joints, card.input_channels
        self.kind, self.depth = size.network, len(size.channels)
        self.data_bn = nn.BatchNorm1d(card.people * v * a)
        self.fc = nn.Linear(size.channels[-1], card.classes)
        graph = np.eye(v)
        for child, parent in card.layout.links:
            graph[child, parent] = graph[parent, child] = 1
        for i, (b, s) in enumerate(zip(size.channels, size.strides, strict=True), start=1):
            residual = res(a, b, s) if i > 1 else None
            if self.kind == "ctrgcn":
                block = Block(Refinement(a, b, v), Branches(b, b, 5, (1, 2), s), residual)
                self.add_module(f"l{i}", block)
            elif self.kind == "shiftgcn":
                self.add_module(f"l{i}", Block(JointShift(a, b, v), ShiftTime(b, s), residual))
            else:
                e = b if i == 1 else a
                path = nn.Sequential(Agg(a, e, graph, 13), TC(e, b, s), TC(b, b, relu=False))
                windows = nn.ModuleList(G3D(a, e, b, graph, window, s) for window in (3, 5))
                self.add_module(f"sgcn{i}", path)
                self.add_module(f"gcn3d{i}", nn.ModuleDict({"gcn3d": windows}))
                self.add_module(f"tcn{i}", TC(b, b))
            a = b

    def forward(self, x: Tensor) -> Tensor:
        n, c, t, v, m = x.shape
        x = self.data_bn(x.permute(0, 4, 3, 1, 2).reshape(n, m * v * c, t))
        x = x.view(n * m, v, c, t).permute(0, 2, 3, 1).contiguous()
        for i in range(1, self.depth + 1):
            if self.kind == "msg3d":
                short, long = self.get_submodule(f"gcn3d{i}.gcn3d")
                x = (self.get_submodule(f"sgcn{i}")(x) + short(x) + long(x)).relu_()
                x = self.get_submodule(f"tcn{i}")(x)
            else:
                x = self.get_submodule(f"l{i}")(x)
        return self.fc(x.flatten(2).mean(2).view(n, m, -1).mean(1))
