"""What scoring, timings, `predict` and `export` ask of a stream's model."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from streamcut.data.cards import Card, ClipCard
from streamcut.data.protocol import EngineName
from streamcut.data.recipes import Precision
from streamcut.pipeline.engines.base import Engine


class Model(ABC):
    """It can be kept and timed."""

    card: Card

    @abstractmethod
    def engine(
        self,
        name: EngineName,
        device: torch.device,
        precision: Precision = "float32",
        cache: Path | None = None,
    ) -> Engine: ...

    @abstractmethod
    def save(self, path: Path, **history: Any) -> None:
        """As `load_model` reads it."""


class ClipModel(Model):
    """It also takes clips, so it can score and label them, and be exported."""

    card: ClipCard

    @abstractmethod
    def graph(self) -> bytes:
        """ONNX, from a batch of any size in its form, (N, C, T, V, M), to logits (N, K)."""

    @abstractmethod
    def probe(self) -> Tensor:
        """A few random clips in its form, to check a graph on."""
