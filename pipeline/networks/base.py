"""The interface of a network: a stem, a trunk that sees one person at a time, and a head."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from data.recipes import Card
from pipeline.networks.layers import packed
from pipeline.networks.norm import Copies


class Network(nn.Module):
    def __init__(self, card: Card) -> None:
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
        return x.reshape(-1, joints, channels, frames).permute(0, 2, 3, 1)

    def run_blocks(self, x: Tensor, copies: Copies) -> Tensor:
        x = packed(x)
        for block in self.blocks:
            x = block(x, copies)
        return x

    def trunk(self, people: Tensor, copies: Copies = ()) -> Tensor:
        """(rows, C, T, V) -> (rows, D)"""
        return self.run_blocks(people, copies).mean(dim=(2, 3))

    def features(self, x: Tensor) -> Tensor:
        """(N, C, T, V, M) -> (N, D)"""
        people, slots = self.stem(x), x.shape[-1]
        if self.training and slots > 1:
            kept, source, copies = _share_absent(absent_people(x).cpu())
            pooled = self.trunk(people[kept.to(x.device)], copies)[source.to(x.device)]
        else:
            pooled = self.trunk(people)
        return pooled.reshape(-1, slots, self.width).mean(dim=1)

    def forward(self, x: Tensor) -> Tensor:
        """(N, C, T, V, M) -> logits (N, K)"""
        logits: Tensor = self.fc(self.features(x))
        return logits


def absent_people(x: Tensor) -> Tensor:
    """(N, C, T, V, M) -> (N, M), true where a slot is all zeros."""
    return x.movedim(-1, 1).flatten(2).abs().amax(dim=2) == 0


def _share_absent(absent: Tensor) -> tuple[Tensor, Tensor, Copies]:
    """The rows to compute, the computed row that serves each person, and the shared rows' counts."""
    rows = torch.arange(absent.numel()).view_as(absent)
    kept = rows[~absent]
    source = torch.empty_like(rows)
    source[~absent] = torch.arange(len(kept))
    copies = []
    for slot, missing in enumerate(absent.T):
        if missing.any():
            source[missing, slot] = len(kept)
            kept = torch.cat([kept, rows[missing, slot][:1]])
            copies.append(int(missing.sum()))
    return kept, source.flatten(), tuple(copies)
