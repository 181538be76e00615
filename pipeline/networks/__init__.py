"""The networks. Each is the `NETWORK` of the module that has its name."""

from importlib import import_module

from streamcut.data.recipes import ModelCard
from streamcut.pipeline.networks.base import Network


def build_network(card: ModelCard) -> Network:
    network: Network = import_module(f"{__name__}.{card.architecture.network}").NETWORK(card)
    return network
