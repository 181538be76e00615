"""Loads the models that a workspace keeps."""

from pathlib import Path
from typing import Any

from streamcut.data.cards import OnnxCard, TimedOnnxCard
from streamcut.data.errors import about, reading
from streamcut.pipeline.models.base import Model
from streamcut.pipeline.models.our_network import OurNetwork
from streamcut.pipeline.networks.checkpoints import load_tensors, network_of


def load_model(path: Path) -> tuple[Model, dict[str, Any]]:
    """The model and its history."""
    tensors, history = load_tensors(path)
    with about(path), reading("Streamcut's weights"):
        card = history.pop("card")
        if "architecture" in card:
            return OurNetwork(network_of(card, tensors)), history
        # Imported here, since onnx would slow the start of every other model.
        from streamcut.pipeline.models.onnx_file import self_contained
        from streamcut.pipeline.models.onnx_models import GRAPH, OnnxModel, TimedOnnx

        # Such a file may come from anyone, so it is checked as its original was.
        content = self_contained(tensors[GRAPH].numpy().tobytes()).SerializeToString()
        if "shapes" in card:
            return TimedOnnx(content, TimedOnnxCard.parse(card)), history
        return OnnxModel(content, OnnxCard.parse(card)), history
