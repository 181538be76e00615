"""Engines run a model's one definition. A fast one must first agree with eager PyTorch."""

import hashlib
import os
from pathlib import Path

import torch
from torch import Tensor, nn

from streamcut.data.errors import InputError
from streamcut.data.files import digest, file_digest, write_whole
from streamcut.data.protocol import EngineName
from streamcut.data.recipes import Precision, Signature
from streamcut.pipeline import networks
from streamcut.pipeline.engines.base import EagerEngine, Engine
from streamcut.pipeline.engines.cpu import CpuEngine, PresentPeopleEngine, clip_graph, person_graph
from streamcut.pipeline.engines.gpu import GpuEngine
from streamcut.pipeline.networks.base import Network

TOLERANCE: dict[Precision, float] = {"float32": 1e-4, "bfloat16": 0.2}  # of the largest logit


def build_engine(
    module: nn.Module,
    signature: Signature,
    name: EngineName,
    device: torch.device,
    precision: Precision = "float32",
    cache: Path | None = None,
) -> Engine:
    """For any module from a batch to logits. Only a `Network` skips absent people or is cached."""
    module = module.to(device).eval().requires_grad_(False)

    def checked(engine: Engine) -> Engine:
        clips = probe(module, signature).to(device)
        expected = EagerEngine(module, device, "float32")(clips)
        require_agreement(engine(clips), expected, precision, engine.name)
        require_agreement(engine(clips[:1]), expected[:1], precision, engine.name)
        return engine

    if name == "eager" or not (device.type == "cpu" or isinstance(module, Network)):
        return EagerEngine(module, device, precision)
    if not isinstance(module, Network):
        return checked(CpuEngine(clip_graph(module, signature), precision))
    if device.type != "cpu":
        return checked(GpuEngine(module, device, precision))
    if cache is None or not os.access(cache.parent, os.W_OK):
        return checked(PresentPeopleEngine(person_graph(module), signature, precision))
    # A graph's file is named after what made it and what it holds, so a damaged one is not used.
    key = _cache_key(module, precision)
    for path in cache.glob(f"{key}-*.onnx"):
        if path.stem.endswith(file_digest(path)):
            return PresentPeopleEngine(path.read_bytes(), signature, precision)
    graph = person_graph(module)
    engine = checked(PresentPeopleEngine(graph, signature, precision))
    write_whole(cache / f"{key}-{hashlib.sha256(graph).hexdigest()}.onnx", graph)
    return engine


def _cache_key(network: Network, precision: Precision) -> str:
    folders = Path(networks.__file__).parent, Path(__file__).parent
    code = [file_digest(path) for folder in folders for path in sorted(folder.glob("*.py"))]
    tensors = [tensor.numpy() for tensor in network.state_dict().values()]
    return digest(code, torch.__version__, network.card, precision, *tensors)


def probe(module: nn.Module, signature: Signature) -> Tensor:
    """Random clips with all, one and no people. A `Network`'s are on the scale of its data."""
    _, frames, joints, people = signature.clip_shape
    shape = (3, frames, people * joints * signature.input_channels)
    values = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    if isinstance(module, Network):
        mean, variance = module.data_bn.running_mean, module.data_bn.running_var
        assert mean is not None and variance is not None
        values = values.to(mean) * variance.sqrt() + mean
    by_joint: Tensor = values.unflatten(2, (people, joints, -1))
    clips = by_joint.permute(0, 4, 1, 3, 2)
    clips[1, ..., 1:] = 0
    clips[2] = 0
    return clips.contiguous()


def require_agreement(actual: Tensor, expected: Tensor, precision: Precision, what: str) -> float:
    error = float((actual - expected).abs().max() / expected.abs().max())
    if not error <= TOLERANCE[precision]:
        raise InputError(
            f"{what} differs from eager PyTorch by {error:.1e} of the largest score, so it is not "
            "used. Check that the checkpoint is finite, or use --engine eager."
        )
    return error
