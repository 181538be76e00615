"""A system that runs: from one raw clip to its fused scores, stage by stage."""

import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from streamcut.data.clips.clip import Frames
from streamcut.data.protocol import EngineName
from streamcut.data.recipes import Precision, TrackRule
from streamcut.data.systems import Scores, Space, System, convert, first_stage, weighted_sum
from streamcut.pipeline.engines import build_engine
from streamcut.pipeline.hardware import devices
from streamcut.pipeline.inputs.forms import TakeForm
from streamcut.pipeline.inputs.preparation import prepare
from streamcut.pipeline.networks.base import Network


class LiveStream:
    def __init__(
        self,
        network: Network,
        engine: EngineName,
        device: torch.device,
        *,
        precision: Precision = "float32",
        space: Space = "logits",
        cache: Path | None = None,
    ) -> None:
        self.card, self.space = network.card, space
        self.engine = build_engine(network, engine, device, precision, cache)
        self.form = TakeForm(self.card).to(device)
        self.lane = torch.cuda.Stream(device) if device.type == "cuda" else None
        # Streams with equal keys take their forms from one prepared clip.
        self.input_key = repr((self.card.preprocessing, self.card.clip_shape, self.card.layout))


class Stopwatch:
    """Milliseconds by stage. Each lap waits for the device, so work counts where it was done."""

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.stages: dict[str, float] = {}
        devices.synchronise(device)
        self._start = self._last = time.perf_counter()

    def lap(self, stage: str) -> None:
        devices.synchronise(self.device)
        now = time.perf_counter()
        self.stages[stage] = self.stages.get(stage, 0) + (now - self._last) * 1000
        self.stages["total"] = (now - self._start) * 1000
        self._last = now


@dataclass(frozen=True, eq=False)
class Recognition:
    scores: Scores
    prediction: int
    stages: dict[str, float]


class Recogniser:
    def __init__(
        self,
        system: System,
        streams: Mapping[str, LiveStream],
        device: torch.device,
        *,
        side_by_side: bool = False,
    ) -> None:
        self.system, self.streams, self.device = system, streams, device
        self.spaces = {name: stream.space for name, stream in streams.items()}
        self.side_by_side = side_by_side
        self.pool = ThreadPoolExecutor(len(system.streams))

    def __call__(self, clip: Mapping[TrackRule, Frames]) -> Recognition:
        """`clip` holds the same clip under each track rule that a stream needs."""
        system, watch = self.system, Stopwatch(self.device)
        prepared: dict[str, Tensor] = {}
        scores = self._run(system.first or system.streams, clip, prepared, watch)
        fused, sure = first_stage(system, scores, self.spaces) if system.first else (None, False)
        if fused is None or not sure:
            watch.lap("fusion")
            if later := [name for name in system.streams if name not in scores]:
                scores |= self._run(later, clip, prepared, watch)
            fused = weighted_sum(system, scores, self.spaces)
        prediction = int(fused.argmax())
        watch.lap("fusion")
        return Recognition(fused[0], prediction, watch.stages)

    def _run(
        self,
        names: Sequence[str],
        clip: Mapping[TrackRule, Frames],
        prepared: dict[str, Tensor],
        watch: Stopwatch,
    ) -> dict[str, Scores]:
        streams = [self.streams[name] for name in names]
        for stream in streams:
            if stream.input_key not in prepared:
                frames, _ = prepare(clip[stream.card.preprocessing.tracks], stream.card)
                watch.lap("access")
                prepared[stream.input_key] = torch.from_numpy(frames)[None].to(self.device)
                watch.lap("transfer")
        inputs = [stream.form(prepared[stream.input_key]) for stream in streams]
        watch.lap("modalities")
        if self.side_by_side:
            outputs = self._side_by_side(streams, inputs)
            watch.lap("forward")
        else:
            outputs = []
            for name, stream, x in zip(names, streams, inputs, strict=True):
                outputs.append(stream.engine(x))
                watch.lap(f"forward {name}")
        logits = torch.stack(outputs).cpu().numpy()
        return {n: convert(z, "logits", self.spaces[n]) for n, z in zip(names, logits, strict=True)}

    def _side_by_side(self, streams: list[LiveStream], inputs: list[Tensor]) -> list[Tensor]:
        if self.device.type != "cuda":
            return list(self.pool.map(lambda stream, x: stream.engine(x), streams, inputs))
        outputs = []
        for stream, x in zip(streams, inputs, strict=True):
            with torch.cuda.stream(stream.lane):
                outputs.append(stream.engine(x))
        return outputs
