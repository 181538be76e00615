"""The fast engine on a CPU: one person at a time, so that activations stay in the cache."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from streamcut.data.clips.clip import Frames
from streamcut.data.recipes import Precision
from streamcut.data.systems import Scores
from streamcut.pipeline.engines.base import Engine
from streamcut.pipeline.engines.onnx_graph import compile_onnx, openvino, to_onnx
from streamcut.pipeline.networks.base import Network


class _Person(nn.Module):
    """One slot's logits. The head is affine, so a clip's logits are the mean over its slots."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, clip: Tensor, slot: Tensor) -> Tensor:
        network = self.network
        return network.fc.forward(network.trunk(network.stem(clip).index_select(0, slot)))


def person_graph(network: Network) -> bytes:
    card = network.card
    clip = torch.zeros(1, card.input_channels, *card.clip_shape[1:])
    return to_onnx(_Person(network), {"clip": clip, "slot": torch.zeros(1, dtype=torch.int32)})


class CpuEngine(Engine):
    """Runs only the people who are present. An empty slot's logits are a constant."""

    def __init__(self, network: Network, graph: bytes, precision: Precision) -> None:
        super().__init__(network, torch.device("cpu"), precision)
        self.name = f"OpenVINO {openvino().__version__.partition('-')[0]}"
        threads, card = torch.get_num_threads(), network.card
        compiled = compile_onnx(graph, threads, precision)
        self._request = request = compiled.create_infer_request()
        # Views of the request's own buffers spare each call the runtime's checks and conversions.
        self._clip, self._slot = (tensor.data for tensor in request.input_tensors)
        self._logits = request.get_output_tensor().data
        self._queue = None
        if threads > 1:
            self._queue = openvino().AsyncInferQueue(compiled, 2 * threads)
            self._queue.set_callback(_keep_output)
        self._absent = np.empty((1, card.people, card.classes), np.float32)
        nobody = np.zeros_like(self._clip)
        self._fill(self._absent, nobody, [(0, slot) for slot in range(card.people)])

    def __call__(self, x: Tensor) -> Tensor:
        # In NumPy: with caches as cold as a network leaves them, torch's dispatch would add 5%.
        clips = x.numpy()
        slots = range(clips.shape[-1])
        present = [(i, s) for i, clip in enumerate(clips) for s in slots if clip[..., s].any()]
        logits = self._absent.repeat(len(clips), axis=0)
        self._fill(logits, clips, present)
        return torch.from_numpy(logits.sum(axis=1) / len(slots))

    def _fill(self, logits: Scores, clips: Frames, people: Sequence[tuple[int, int]]) -> None:
        if self._queue is None or len(people) < 2:
            for clip, slot in people:
                self._clip[0], self._slot[0] = clips[clip], slot
                self._request.infer(share_outputs=True)
                logits[clip, slot] = self._logits
            return
        for clip, slot in people:
            inputs = clips[clip, None], np.array([slot], np.int32)
            self._queue.start_async(inputs, logits[clip, slot])
        self._queue.wait_all()


def _keep_output(request: Any, row: Scores) -> None:
    row[:] = request.get_output_tensor().data
