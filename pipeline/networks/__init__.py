"""The networks, one a file, behind the interface of `base.Network`."""

from streamcut.data.recipes import ModelCard, NetworkName
from streamcut.pipeline.networks.base import Network
from streamcut.pipeline.networks.ctrgcn import CTRGCN
from streamcut.pipeline.networks.msg3d import MSG3D
from streamcut.pipeline.networks.shiftgcn import ShiftGCN

NETWORKS: dict[NetworkName, type[Network]] = {
    "ctrgcn": CTRGCN,
    "shiftgcn": ShiftGCN,
    "msg3d": MSG3D,
}


def build_network(card: ModelCard) -> Network:
    return NETWORKS[card.architecture.network](card)
