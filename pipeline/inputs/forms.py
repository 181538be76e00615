"""The forms of a prepared clip, which the papers also call modalities."""

import torch
from torch import Tensor, nn

from streamcut.data.recipes import Signature


class TakeForm(nn.Module):
    """(N, C, T, V, M) joints -> the signature's form."""

    parents: Tensor

    def __init__(self, signature: Signature) -> None:
        super().__init__()
        self.form, self.confidence = signature.form, signature.confidence
        self.register_buffer("parents", torch.tensor(signature.layout.parents), persistent=False)

    def forward(self, joints: Tensor) -> Tensor:
        x = joints
        if not self.form.startswith("joint"):
            x = self._difference(joints, joints.index_select(3, self.parents))
        if self.form == "hybrid":
            return torch.cat([joints, x], dim=1)
        if self.form.endswith("motion"):
            following = torch.cat([x[:, :, 1:], x[:, :, -1:]], dim=2)  # the last frame is still
            return self._difference(following, x)
        return x

    def _difference(self, end: Tensor, start: Tensor) -> Tensor:
        """It is as sure as its less sure end, and missing where either end is."""
        if not self.confidence:
            return end - start
        sure = torch.minimum(end[:, 2:], start[:, 2:])
        return torch.cat([(end[:, :2] - start[:, :2]) * (sure > 0), sure], dim=1)
