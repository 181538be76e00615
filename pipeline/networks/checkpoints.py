"""Our own checkpoints: safetensors, with the card and the history in their metadata."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors import safe_open
from safetensors.torch import save
from torch import Tensor

from streamcut.data.errors import about, reading
from streamcut.data.files import write_whole
from streamcut.data.recipes import ModelCard
from streamcut.pipeline.networks import build_network
from streamcut.pipeline.networks.base import Network


def save_tensors(path: Path, tensors: Mapping[str, Tensor], **metadata: Any) -> None:
    plain = {key: tensor.detach().cpu().contiguous() for key, tensor in tensors.items()}
    write_whole(path, save(plain, {key: json.dumps(value) for key, value in metadata.items()}))


def load_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    kind = "weights (`streamcut run` makes damaged ones again)"
    with about(path), reading(kind), safe_open(path, "pt") as file:
        tensors = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
        return tensors, {key: json.loads(text) for key, text in file.metadata().items()}


def save_network(path: Path, network: Network, **history: Any) -> None:
    save_tensors(path, network.state_dict(), card=network.card.model_dump(mode="json"), **history)


def load_network(path: Path) -> tuple[Network, dict[str, Any]]:
    """The network in evaluation mode, and its history."""
    tensors, history = load_tensors(path)
    with about(path), reading("Streamcut's weights"):
        return network_of(history.pop("card"), tensors), history


def network_of(card: object, tensors: Mapping[str, Tensor]) -> Network:
    network = build_network(ModelCard.parse(card))
    network.load_state_dict(tensors)
    return network.eval()
