"""The fast engines on a CPU: one clip or person at a time, so activations stay in the cache.

Matrix products dominate, and OpenVINO's own kernels are left to do them: ONNX Runtime, huge pages,
planar layouts, biases inside the products, and blocked or Strassen products are no faster.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from streamcut.data.recipes import Precision, Signature
from streamcut.data.systems import Scores
from streamcut.pipeline.engines.onnx_graph import compile_onnx, openvino, runtime_name, to_onnx
from streamcut.pipeline.networks.base import Network


def _nobody(signature: Signature) -> Tensor:
    return torch.zeros(1, signature.input_channels, *signature.clip_shape[1:])


def clip_graph(module: nn.Module, signature: Signature) -> bytes:
    return to_onnx(module, {"clip": _nobody(signature)})


class _Person(nn.Module):
    """One slot's logits. The head is affine, so a clip's logits are the mean over its slots."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, clip: Tensor, slot: Tensor) -> Tensor:
        network = self.network
        return network.fc.forward(network.trunk(network.stem(clip).index_select(0, slot)))


def person_graph(network: Network) -> bytes:
    clip = _nobody(network.card)
    return to_onnx(_Person(network), {"clip": clip, "slot": torch.zeros(1, dtype=torch.int32)})


class CpuEngine:
    """Runs any ONNX graph from one clip to its logits."""

    def __init__(self, graph: bytes, precision: Precision) -> None:
        self.name = runtime_name()
        threads = torch.get_num_threads()
        compiled = compile_onnx(graph, threads, precision)
        self._request = request = compiled.create_infer_request()
        # Views of the request's own buffers spare each call the runtime's checks and conversions.
        self._inputs = [tensor.data for tensor in request.input_tensors]
        self._logits = request.get_output_tensor().data
        self._queue = None
        if threads > 1:
            self._queue = openvino().AsyncInferQueue(compiled, 2 * threads)
            self._queue.set_callback(_keep_output)

    def __call__(self, x: Tensor) -> Tensor:
        logits = np.empty((len(x), self._logits.size), np.float32)
        self._infer([(row, [clip]) for row, clip in zip(logits, x.numpy(), strict=True)])
        return torch.from_numpy(logits)

    def _infer(self, calls: Sequence[tuple[Scores, Sequence[ArrayLike]]]) -> None:
        """Each call is the row to fill, and the graph's inputs without their batch axis."""
        if self._queue is None or len(calls) < 2:
            for row, inputs in calls:
                for buffer, value in zip(self._inputs, inputs, strict=True):
                    buffer[0] = value
                self._request.infer(share_outputs=True)
                row[:] = self._logits
            return
        for row, inputs in calls:
            pairs = zip(self._inputs, inputs, strict=True)
            self._queue.start_async([np.asarray(x, buffer.dtype)[None] for buffer, x in pairs], row)
        self._queue.wait_all()


class PresentPeopleEngine(CpuEngine):
    """Runs a `person_graph` on the people who are present. An empty slot's logits are constant."""

    def __init__(self, graph: bytes, signature: Signature, precision: Precision) -> None:
        super().__init__(graph, precision)
        self._absent = np.empty((1, signature.people, signature.classes), np.float32)
        nobody = _nobody(signature).numpy()[0]
        self._infer([(row, (nobody, slot)) for slot, row in enumerate(self._absent[0])])

    def __call__(self, x: Tensor) -> Tensor:
        # In NumPy: with caches as cold as a network leaves them, torch's dispatch would add 5%.
        clips = x.numpy()
        slots = range(clips.shape[-1])
        logits = self._absent.repeat(len(clips), axis=0)
        self._infer(
            [
                (logits[index, slot], (clip, slot))
                for index, clip in enumerate(clips)
                for slot in slots
                if clip[..., slot].any()
            ]
        )
        return torch.from_numpy(logits.sum(axis=1) / len(slots))


def _keep_output(request: Any, row: Scores) -> None:
    row[:] = request.get_output_tensor().data
