"""Engines run a network's one definition. A fast one must first agree with eager PyTorch."""

import hashlib
import os
from pathlib import Path

import torch
from torch import Tensor

from streamcut.data.errors import InputError
from streamcut.data.files import digest, file_digest, write_whole
from streamcut.data.protocol import EngineName
from streamcut.data.recipes import Precision
from streamcut.pipeline import networks
from streamcut.pipeline.engines.base import Engine
from streamcut.pipeline.engines.cpu import CpuEngine, person_graph
from streamcut.pipeline.engines.gpu import GpuEngine
from streamcut.pipeline.networks.base import Network

TOLERANCE: dict[Precision, float] = {"float32": 1e-4, "bfloat16": 0.2}  # of the largest logit


def build_engine(
    network: Network,
    name: EngineName,
    device: torch.device,
    precision: Precision = "float32",
    cache: Path | None = None,
) -> Engine:
    if name == "eager":
        return Engine(network, device, precision)
    if device.type != "cpu":
        return _checked(GpuEngine(network, device, precision))
    if cache is None or not os.access(cache.parent, os.W_OK):
        return _checked(CpuEngine(network, person_graph(network), precision))
    # A graph's file is named after what made it and what it holds, so a damaged one is not used.
    key = _cache_key(network, precision)
    for path in cache.glob(f"{key}-*.onnx"):
        if path.stem.endswith(file_digest(path)):
            return CpuEngine(network, path.read_bytes(), precision)
    graph = person_graph(network)
    engine = _checked(CpuEngine(network, graph, precision))
    write_whole(cache / f"{key}-{hashlib.sha256(graph).hexdigest()}.onnx", graph)
    return engine


def _cache_key(network: Network, precision: Precision) -> str:
    folders = Path(networks.__file__).parent, Path(__file__).parent
    code = [file_digest(path) for folder in folders for path in sorted(folder.glob("*.py"))]
    tensors = [tensor.numpy() for tensor in network.state_dict().values()]
    return digest(code, torch.__version__, network.card, precision, *tensors)


def probe(network: Network) -> Tensor:
    """Random clips on the scale of the network's data, with all, one and no people."""
    card, norm = network.card, network.data_bn
    assert norm.running_mean is not None and norm.running_var is not None
    shape = (3, card.preprocessing.frames, norm.num_features)
    noise = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    values = noise.to(norm.running_mean) * norm.running_var.sqrt() + norm.running_mean
    by_joint: Tensor = values.unflatten(2, (card.people, card.layout.joints, -1))
    clips = by_joint.permute(0, 4, 1, 3, 2)
    clips[1, ..., 1:] = 0
    clips[2] = 0
    return clips.contiguous()


def require_agreement(actual: Tensor, expected: Tensor, precision: Precision, what: str) -> float:
    error = float((actual - expected).abs().max() / expected.abs().max())
    if not error <= TOLERANCE[precision]:
        raise InputError(
            f"{what} differs from eager PyTorch by {error:.1e} of the largest score, so it is not "
            "used. Check that the weights are finite, or use --engine eager."
        )
    return error


def _checked(engine: Engine) -> Engine:
    clips = probe(engine.network)
    expected = Engine(engine.network, engine.device, "float32")(clips)
    require_agreement(engine(clips), expected, engine.precision, engine.name)
    require_agreement(engine(clips[:1]), expected[:1], engine.precision, engine.name)
    return engine
