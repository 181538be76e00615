"""Seeded networks and inputs for the benchmarks and the equivalence tests. All are simulated."""

import zlib

import numpy as np
import torch
from torch import Tensor

from streamcut.data.recipes import ModelCard, load_recipe
from streamcut.pipeline.networks import build_network
from streamcut.pipeline.networks.base import Network
from tests.support.literal import Literal


def make_card(network: str, recipe: str = "acfl", frames: int = 64, **fields: object) -> ModelCard:
    """NTU 120's shape, unless `fields` say otherwise."""
    shape = {"form": "joint", "layout": "ntu", "classes": 120, "people": 2, "coordinates": 3}
    architecture = load_recipe(network, recipe).architecture
    return ModelCard.parse(
        {"architecture": architecture, "preprocessing": {"frames": frames}, **shape, **fields}
    )


def randomised(network: Network) -> Network:
    """Give every weight a value that depends on its key. Fresh networks hide graph errors."""
    for key, value in network.state_dict().items():
        if not value.is_floating_point():
            continue
        g = np.random.RandomState(zlib.crc32(key.encode())).standard_normal(value.shape)
        if key.endswith("running_var"):
            g = 1 + 0.1 * abs(g)
        elif key.endswith("weight"):
            g = 1 + 0.1 * g if g.ndim == 1 else g / np.sqrt(g[0].size)
        else:
            g = g * {"xpos": 0, "ypos": 1, "A_res": 0.01}.get(key.rpartition(".")[2], 0.1)
        value.copy_(torch.from_numpy(g))
    return network


def network_pair(card: ModelCard) -> tuple[Network, Literal]:
    """Ours and the literal version, with the same weights, in evaluation mode."""
    ours, literal = randomised(build_network(card)), Literal(card)
    literal.load_state_dict(ours.state_dict())
    return ours.eval(), literal.eval()


def make_clips(card: ModelCard, count: int, two_person_share: float = 0.22) -> Tensor:
    generator = torch.Generator().manual_seed(count)
    clips = torch.randn(count, card.input_channels, *card.clip_shape[1:], generator=generator)
    alone = torch.randperm(count, generator=generator)[round(two_person_share * count) :]
    clips[alone, ..., 1:] = 0
    return clips
