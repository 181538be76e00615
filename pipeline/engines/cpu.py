"""The fast engine on a CPU: one person at a time, so that activations stay in the cache."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from data.recipes import Precision
from pipeline.engines.base import SkippingEngine, Trunk
from pipeline.engines.onnx_graph import compile_onnx, openvino, to_onnx
from pipeline.networks.base import Network


def trunk_graph(network: Network) -> bytes:
    card = network.card
    person = torch.zeros(1, card.input_channels, *card.clip_shape[1:3])
    return to_onnx(Trunk(network), {"person": person})


class CpuEngine(SkippingEngine):
    def __init__(self, network: Network, graph: bytes, precision: Precision) -> None:
        super().__init__(network, torch.device("cpu"), precision)
        self.name = f"OpenVINO {openvino().__version__.partition('-')[0]}"
        self.threads = torch.get_num_threads()
        compiled = compile_onnx(graph, self.threads, precision)
        self.request = compiled.create_infer_request()
        self.queue = openvino().AsyncInferQueue(compiled, 2 * self.threads)
        self.queue.set_callback(_keep_output)

    def trunk(self, people: Tensor) -> Tensor:
        inputs = people.contiguous().numpy()[:, None]
        features = np.empty((len(inputs), self.network.width), np.float32)
        if self.threads == 1 or len(inputs) == 1:
            for person, row in zip(inputs, features, strict=True):
                row[:] = self.request.infer(person, share_inputs=True, share_outputs=True)[0]
        else:
            for person, row in zip(inputs, features, strict=True):
                self.queue.start_async(person, row)
            self.queue.wait_all()
        return torch.from_numpy(features)


def _keep_output(request: Any, row: Any) -> None:
    row[:] = request.get_output_tensor().data
