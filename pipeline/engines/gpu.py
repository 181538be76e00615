"""The fast engine on a GPU. One clip is bound by kernel launches, so it replays a CUDA graph.

It does without the JIT fuser, cuDNN's autotuning and `torch.compile`: none speeds up scoring.
"""

import torch
from torch import Tensor, nn

from streamcut.data.recipes import Precision
from streamcut.pipeline.engines.base import EagerEngine, true_float32
from streamcut.pipeline.engines.onnx_graph import tracing
from streamcut.pipeline.hardware import devices
from streamcut.pipeline.networks.base import Network
from streamcut.pipeline.networks.sharing import absent_people


class _Trunk(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, people: Tensor) -> Tensor:
        return self.network.trunk(people)


class GpuEngine(EagerEngine):
    name = f"frozen PyTorch {torch.__version__}"

    def __init__(self, network: Network, device: torch.device, precision: Precision) -> None:
        super().__init__(network, device, precision)
        self.network, card = network, network.card
        self._input = torch.zeros(1, card.input_channels, *card.clip_shape[1:], device=device)
        self._graph: torch.cuda.CUDAGraph | None = None
        self._absent_features: Tensor | None = None
        # Freezing works out all that depends on the parameters alone, such as folded batch norms.
        with tracing(), true_float32(), devices.computing_in(precision, device):
            people = network.stem(self._input)
            self._frozen = torch.jit.freeze(
                torch.jit.trace(_Trunk(network).eval(), people, check_trace=False)
            )

    def trunk(self, people: Tensor) -> Tensor:
        with torch.jit.optimized_execution(False):  # type: ignore[attr-defined]
            features: Tensor = self._frozen(people)
        return features.float()

    def logits(self, x: Tensor) -> Tensor:
        if len(x) > 1 or self.device.type != "cuda":
            return self._present_slots(x)
        if self._graph is None:
            self._every_slot()  # libraries set themselves up on first use, which cannot be captured
            self._graph = torch.cuda.CUDAGraph()
            # A stream of its own gives the graph its own cuBLAS workspace, to run beside others.
            with torch.cuda.graph(self._graph, stream=torch.cuda.Stream(self.device)):
                self._output = self._every_slot()
        self._input.copy_(x)
        self._graph.replay()
        return self._output.clone()

    def _present_slots(self, x: Tensor) -> Tensor:
        """An empty slot's feature is a constant."""
        network = self.network
        if self._absent_features is None:
            self._absent_features = self.trunk(network.stem(torch.zeros_like(x[:1])))
        features = self._absent_features.repeat(len(x), 1)
        present = (~absent_people(x)).flatten().nonzero().squeeze(1)
        if len(present):
            features[present] = self.trunk(network.stem(x)[present])
        return network.fc.forward(features.view(len(x), x.shape[-1], -1).mean(dim=1))

    def _every_slot(self) -> Tensor:
        features = self.trunk(self.network.stem(self._input))
        return self.network.fc.forward(features.mean(dim=0, keepdim=True))
