"""Adaptive cross-form learning (Wang et al. 2022), as its authors' code behaves."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from streamcut.data.study_file.training import Acfl

HEADS = 4


class Mimicry(nn.Module):
    """One target's loss for mimicking its sources. It is dropped after training."""

    def __init__(self, width: int, source_widths: Sequence[int], settings: Acfl) -> None:
        super().__init__()
        self.mimic = settings.mimic
        self.heads = math.gcd(width, HEADS)
        self.query, self.key, self.gate = (nn.Linear(width, width) for _ in range(3))
        bound = math.sqrt(6 / (width + 3 * width))  # Xavier, over the authors' stack of three
        for layer in (self.query, self.key):
            nn.init.uniform_(layer.weight, -bound, bound)
            nn.init.zeros_(layer.bias)
        # Features of another size pass a fixed orthogonal map. A learnt one could shrink them to 0.
        self.adapters = nn.ModuleList(nn.Identity() for _ in source_widths)
        for index, source in enumerate(source_widths):
            if source != width:
                adapter = nn.Linear(source, width, bias=False).requires_grad_(False)
                nn.init.orthogonal_(adapter.weight)
                self.adapters[index] = adapter

    def forward(
        self,
        features: Tensor,  # (N, D)
        logits: Tensor,  # (N, K)
        source_features: Sequence[Tensor],  # L of (N, D)
        source_logits: Tensor,  # (N, L, K)
        source_accuracy: Tensor,  # (L,)
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The loss, the mean attention to each source (L,), and the mean of the gate."""
        adapted = [a(f.detach()) for a, f in zip(self.adapters, source_features, strict=True)]
        sources = torch.stack(adapted, dim=1)  # (N, L, D)
        query = self.query(features).unflatten(-1, (self.heads, -1))  # (N, H, D/H)
        key = self.key(sources).unflatten(-1, (self.heads, -1))  # (N, L, H, D/H)
        affinity = (query[:, None] * key).sum(dim=-1) / math.sqrt(key.shape[-1])  # (N, L, H)
        attention = (affinity.softmax(dim=1).mean(dim=-1) * source_accuracy)[..., None]  # (N, L, 1)
        gate = (attention * torch.sigmoid(self.gate(sources - features[:, None]))).sum(dim=1)
        gaps = {
            "features": gate * (features - (attention * sources).sum(dim=1)),
            "logits": logits - (attention * source_logits.detach()).sum(dim=1),
        }
        loss = (
            0.5
            * torch.stack([gaps[kind].square().mean() for kind in gaps if kind in self.mimic]).sum()
        )
        return loss, attention.detach().mean(dim=(0, 2)), gate.detach().mean()


def true_class_on_top(logits: Tensor, labels: Tensor) -> Tensor:
    """Swap each sample's largest logit with its true class's."""
    largest, place = logits.max(dim=1, keepdim=True)
    true = logits.gather(1, labels[:, None])
    return logits.scatter(1, place, true).scatter(1, labels[:, None], largest)
