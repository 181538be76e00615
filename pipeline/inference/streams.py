"""From a batch of clips to each stream's logits. Scoring, `predict` and timings all come here."""

from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from typing import Self

import torch
from torch import Tensor, nn

from streamcut.data.recipes import Signature
from streamcut.data.systems import Space
from streamcut.pipeline.engines.base import Engine, true_float32
from streamcut.pipeline.hardware import devices
from streamcut.pipeline.inputs.forms import TakeForm


def input_key(signature: Signature | None) -> str:
    """Streams with equal keys take their forms from one prepared batch."""
    return repr(
        signature
        and (signature.preprocessing, signature.clip_shape, signature.layout, signature.channels)
    )


class LiveStream:
    """An engine, and how a clip becomes its input. Without a signature it makes its own input."""

    def __init__(
        self,
        engine: Engine,
        signature: Signature | None,
        device: torch.device,
        space: Space = "logits",
    ) -> None:
        self.engine, self.signature, self.space = engine, signature, space
        self.form = TakeForm(signature).to(device) if signature else nn.Identity()
        self.lane = torch.cuda.Stream(device) if device.type == "cuda" else None
        self.input_key = input_key(signature)


class Batch:
    """Clips on their way through streams.

    `prepare` gives them as (N, C, T, V, M) on the CPU, and `lap` is told of each stage as it ends.
    """

    def __init__(
        self,
        prepare: Callable[[Signature | None], Tensor],
        device: torch.device,
        lap: Callable[[str], None] = lambda stage: None,
    ) -> None:
        self._prepare, self._device, self._lap = prepare, device, lap
        self._on_device: dict[str, Tensor] = {}

    @classmethod
    def of_prepared(cls, clips: Tensor, device: torch.device) -> Self:
        return cls(lambda _: clips, device)

    def logits(self, streams: Mapping[str, LiveStream]) -> list[Tensor]:
        """(N, K) for each stream, on the device."""
        outputs = []
        for (name, stream), x in zip(streams.items(), self._inputs(streams), strict=True):
            outputs.append(stream.engine(x))
            self._lap(f"forward {name}")
        return outputs

    def logits_side_by_side(
        self, streams: Mapping[str, LiveStream], threads: Executor
    ) -> list[Tensor]:
        """The same at once. On a GPU `lap` must wait for the device, which orders the lanes."""
        inputs = self._inputs(streams)
        if self._device.type == "cuda":
            outputs = []
            for stream, x in zip(streams.values(), inputs, strict=True):
                with torch.cuda.stream(stream.lane):
                    outputs.append(stream.engine(x))
        else:
            with true_float32():  # or threads that overlap would restore each other's settings
                outputs = list(threads.map(lambda s, x: s.engine(x), streams.values(), inputs))
        self._lap("forward")
        return outputs

    def _inputs(self, streams: Mapping[str, LiveStream]) -> list[Tensor]:
        for stream in streams.values():
            if stream.input_key not in self._on_device:
                prepared = self._prepare(stream.signature)
                self._lap("access")
                self._on_device[stream.input_key] = devices.send(prepared, self._device)
                self._lap("transfer")
        inputs = [stream.form(self._on_device[stream.input_key]) for stream in streams.values()]
        self._lap("modalities")
        return inputs
