"""The forms of a prepared clip, which the papers also call modalities."""

import torch
from torch import Tensor, nn

from data.recipes import Card


class TakeForm(nn.Module):
    """(N, C, T, V, M) joints -> the card's form."""

    parents: Tensor

    def __init__(self, card: Card) -> None:
        super().__init__()
        self.form = card.form
        self.register_buffer("parents", torch.tensor(card.layout.parents), persistent=False)

    def forward(self, joints: Tensor) -> Tensor:
        x = joints
        if not self.form.startswith("joint"):
            x = joints - joints.index_select(3, self.parents)
        if self.form == "hybrid":
            return torch.cat([joints, x], dim=1)
        if self.form.endswith("motion"):
            return torch.cat([x[:, :, 1:], x[:, :, -1:]], dim=2) - x  # the last frame is 0
        return x
