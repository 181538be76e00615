"""Other people's checkpoints: bare state dicts, which do not say what they were trained on."""

import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from streamcut.data import limits
from streamcut.data.errors import InputError, about, examples, reading
from streamcut.data.form_names import checkpoint_form
from streamcut.data.layouts import Layout
from streamcut.data.network_facts import network_facts
from streamcut.data.network_names import NETWORK_NAMES
from streamcut.data.recipes import (
    ModelCard,
    load_recipe,
    named_preprocessing,
    preprocessing_presets,
)
from streamcut.data.study_file.scores import Checkpoint
from streamcut.pipeline.networks import build_network
from streamcut.pipeline.networks.base import Network

# By people x joints.
_LAYOUTS = {50: "ntu", 25: "ntu", 20: "kinect-v1", 34: "coco-17", 17: "coco-17"}


def load_bare(path: Path, checkpoint: Checkpoint, stream: str) -> Network:
    with about(path), reading("a checkpoint"):
        state = _state_dict(path)
        network = build_network(_card(checkpoint, state, path, stream))
        missing, unexpected = network.load_state_dict(state, strict=False)
        optional = network_facts(
            network.card.architecture.network
        ).authors_checkpoints.optional_keys
        if wrong := [key for key in missing + unexpected if not key.endswith(optional)]:
            raise InputError(f"does not have the authors' layers; it differs at {examples(wrong)}.")
    return network.eval()


def _state_dict(path: Path) -> dict[str, Tensor]:
    limits.enforce("bytes", path.stat().st_size, limits.SCORE_FILE_BYTES)
    try:
        state: Any = torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError:
        raise InputError(
            "holds more than weights, or is damaged, so it was not opened. Save its "
            "state dict alone."
        ) from None
    if isinstance(state, Mapping) and "state_dict" in state:
        state = state["state_dict"]
    return {key.removeprefix("module."): value for key, value in state.items()}


def _card(checkpoint: Checkpoint, state: dict[str, Tensor], path: Path, stream: str) -> ModelCard:
    known = {name: network_facts(name).authors_checkpoints for name in NETWORK_NAMES}
    network = next((name for name in known if known[name].first_layer in state), None)
    if network is None or checkpoint.network not in (None, network):
        raise InputError(
            f"holds {network or 'no known network'}, not {checkpoint.network or 'one of ours'}. "
            "Use a state dict with the authors' own keys, and name its network."
        )
    authors = known[network]
    channels = state[authors.first_layer].shape[authors.input_axis] // authors.input_copies
    form = checkpoint.form or ("hybrid" if channels > 3 else checkpoint_form(path, stream))
    nodes, classes = len(state["data_bn.weight"]) // channels, len(state["fc.weight"])
    if checkpoint.layout is None and nodes not in _LAYOUTS:
        raise InputError(f"takes {nodes} people x joints. Name its layout.")
    layout = checkpoint.layout or Layout.parse(_LAYOUTS[nodes])
    usual = authors.preprocessing(hybrid=form == "hybrid", nodes=nodes, classes=classes)
    preprocessing = checkpoint.preprocessing or (named_preprocessing(usual) if usual else None)
    if preprocessing is None:
        raise InputError(
            "does not say how its clips were prepared, and a wrong guess gives wrong labels. Name "
            f"its preprocessing (--preprocessing): {', '.join(preprocessing_presets())}."
        )
    return ModelCard.parse(
        {
            "architecture": load_recipe(network, "paper").architecture,
            "preprocessing": preprocessing,
            "form": form,
            "layout": layout,
            "classes": classes,
            "people": nodes // layout.joints,
            "coordinates": channels // 2 if form == "hybrid" else channels,
        }
    )
