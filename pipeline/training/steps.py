"""One step of gradient descent.

A GPU finishes a step's thousands of small kernels faster than Python can launch them. So there, a
step is captured as a CUDA graph the second time that its shapes occur, and replayed from then on.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from streamcut.data.recipes import Optimisation
from streamcut.pipeline.execution.torchrun import TorchrunGroup
from streamcut.pipeline.hardware import devices
from streamcut.pipeline.networks.sharing import Sharing, share_absent
from streamcut.pipeline.training.descent import Descent
from streamcut.pipeline.training.learner import Learner

_ROW_MULTIPLE = 4


@dataclass(frozen=True)
class _Captured:
    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]
    metrics: Tensor


class Stepper:
    def __init__(
        self,
        learner: Learner,
        settings: Optimisation,
        device: torch.device,
        torchrun: TorchrunGroup,
    ) -> None:
        self.settings, self.device, self.torchrun = settings, device, torchrun
        self.batches = 1 + len(learner.frozen)
        self.metric_names: list[str] = []
        networks = (*learner.networks, *learner.frozen)
        self.replays = (
            device.type == "cuda" and torchrun.size == 1 and all(n.fixed_shapes for n in networks)
        )
        groups = learner.by_decay(settings.weight_decay, settings.decay_scale)
        self.descent = Descent(groups, fused=self.replays)
        self.model: nn.Module = learner
        if torchrun.size > 1:
            self.model = nn.parallel.DistributedDataParallel(learner, find_unused_parameters=True)
        self._captured: dict[tuple[torch.Size, ...], _Captured | None] = {}
        if self.replays:
            self._rate = torch.zeros((), device=device)  # a graph reads it afresh on each replay
            self._stream, self._pool = torch.cuda.Stream(device), torch.cuda.graph_pool_handle()

    def step(self, clips: Sequence[Tensor], labels: Tensor, swaps: Tensor, rate: float) -> Tensor:
        """Takes tensors on the CPU, and returns (targets, metrics) on the device."""
        sharing = share_absent(clips[0], _ROW_MULTIPLE if self.replays else 1)
        inputs = [devices.send(x, self.device) for x in (labels, swaps, *clips, *(sharing or ()))]
        if not self.replays:
            return self._descend(inputs, rate)
        self._rate.fill_(rate)
        return self._replay(inputs)

    def _descend(self, inputs: list[Tensor], rate: float | Tensor) -> Tensor:
        labels, swaps, *rest = inputs
        clips, shared = rest[: self.batches], rest[self.batches :]
        with devices.computing_in(self.settings.training_precision, self.device):
            loss, metrics = self.model(clips, labels, swaps, Sharing(*shared) if shared else None)
        # Gradients are averaged over the processes, so unequal shares of a batch are weighted.
        (loss * (len(labels) * self.torchrun.size / self.settings.batch_size)).backward()
        self.descent.step(rate)
        self.metric_names = list(metrics[0])
        return torch.stack([torch.stack(list(target.values())) for target in metrics])

    def _replay(self, inputs: list[Tensor]) -> Tensor:
        shapes = tuple(x.shape for x in inputs)
        if shapes not in self._captured:
            self._captured[shapes] = None
            devices.synchronise(self.device)
            with torch.cuda.stream(self._stream):
                metrics = self._descend(inputs, self._rate)
            devices.synchronise(self.device)
            return metrics
        if (captured := self._captured[shapes]) is None:
            graph = torch.cuda.CUDAGraph()
            # The loader's own thread goes on pinning memory meanwhile.
            with torch.cuda.graph(
                graph, self._pool, self._stream, capture_error_mode="thread_local"
            ):
                metrics = self._descend(inputs, self._rate)
            captured = self._captured[shapes] = _Captured(graph, inputs, metrics)
        for fixed, new in zip(captured.inputs, inputs, strict=True):
            fixed.copy_(new)
        captured.graph.replay()
        return captured.metrics.clone()
