"""Loads the models that a workspace keeps."""

from pathlib import Path
from typing import Any

from streamcut.pipeline.models.base import Model
from streamcut.pipeline.models.our_network import OurNetwork
from streamcut.pipeline.networks.checkpoints import load_network


def load_model(path: Path) -> tuple[Model, dict[str, Any]]:
    """The model and its history."""
    network, history = load_network(path)
    return OurNetwork(network), history
