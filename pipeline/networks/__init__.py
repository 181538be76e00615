"""The networks, one a file, behind the interface of `base.Network`."""

from data.recipes import Card, NetworkName
from pipeline.networks.base import Network
from pipeline.networks.ctrgcn import CTRGCN
from pipeline.networks.msg3d import MSG3D
from pipeline.networks.shiftgcn import ShiftGCN

NETWORKS: dict[NetworkName, type[Network]] = {
    "ctrgcn": CTRGCN,
    "shiftgcn": ShiftGCN,
    "msg3d": MSG3D,
}


def build_network(card: Card) -> Network:
    return NETWORKS[card.architecture.network](card)
