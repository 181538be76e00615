"""What our networks add to a plain module: a stem, a trunk and an affine head.

The trunk sees one person at a time, so training and the fast engines can skip absent people.
"""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from streamcut.data.recipes import ModelCard
from streamcut.pipeline.networks.layers import packed
from streamcut.pipeline.networks.sharing import Sharing, share_absent


class Network(nn.Module):
    fixed_shapes = True  # whether a training step can be captured once and replayed

    def __init__(self, card: ModelCard) -> None:
        super().__init__()
        self.card = card
        self.width = card.architecture.channels[-1]
        self.data_bn = nn.BatchNorm1d(card.people * card.layout.joints * card.input_channels)
        self.fc = nn.Linear(self.width, card.classes)
        self.blocks: list[nn.Module] = []

    def block_sizes(self) -> Iterator[tuple[int, int, int]]:
        """The input channels, output channels and stride of each block."""
        size = self.card.architecture
        inputs = (self.card.input_channels, *size.channels[:-1])
        return zip(inputs, size.channels, size.strides, strict=True)

    def add_block(self, block: nn.Module) -> None:
        self.blocks.append(block)
        self.add_module(f"l{len(self.blocks)}", block)

    def stem(self, x: Tensor) -> Tensor:
        """(N, C, T, V, M) -> (N·M, C, T, V)"""
        _, channels, frames, joints, people = x.shape
        x = self.data_bn(x.permute(0, 4, 3, 1, 2).reshape(-1, people * joints * channels, frames))
        return torch.reshape(x, (-1, joints, channels, frames)).permute(0, 2, 3, 1)

    def run_blocks(self, x: Tensor, sharing: Sharing | None) -> Tensor:
        x = packed(x)
        for block in self.blocks:
            x = block(x, sharing)
        return x

    def trunk(self, people: Tensor, sharing: Sharing | None = None) -> Tensor:
        """(rows, C, T, V) -> (rows, D)"""
        return self.run_blocks(people, sharing).mean(dim=(2, 3))

    def features(self, x: Tensor, sharing: Sharing | None = None) -> Tensor:
        """(N, C, T, V, M) -> (N, D)"""
        people, slots = self.stem(x), x.shape[-1]
        if sharing:
            pooled = self.trunk(people.index_select(0, sharing.kept), sharing)
            pooled = pooled.index_select(0, sharing.source)
        else:
            pooled = self.trunk(people)
        return pooled.reshape(-1, slots, self.width).mean(dim=1)

    def forward(self, x: Tensor) -> Tensor:
        """(N, C, T, V, M) -> logits (N, K)"""
        logits: Tensor = self.fc(self.features(x, share_absent(x) if self.training else None))
        return logits
