"""A system that runs: from raw clips to their fused scores, timed stage by stage."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import torch
from torch import Tensor

from streamcut.data.clips.clip import Frames
from streamcut.data.fusion import run_stages
from streamcut.data.recipes import Signature, TrackRule
from streamcut.data.systems import Integers, Scores, System, convert
from streamcut.pipeline.inference.stopwatch import Stopwatch
from streamcut.pipeline.inference.streams import Batch, LiveStream
from streamcut.pipeline.inputs.batches import prepare_batch

RawClip = Mapping[TrackRule, Frames]  # the same clip under each track rule that a stream needs


@dataclass(frozen=True, eq=False)
class Recognition:
    scores: Scores
    predictions: Integers
    stages: dict[str, float]  # milliseconds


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
        self._spaces = {name: stream.space for name, stream in streams.items()}
        self._threads = ThreadPoolExecutor(len(system.streams)) if side_by_side else None

    def __call__(self, clips: Sequence[RawClip]) -> Recognition:
        """A cascade's later streams run on the whole batch, if any clip needs them."""

        def prepare(signature: Signature | None) -> Tensor:
            if signature is None:
                return torch.empty(len(clips), 0)  # its engine needs only their number
            rule = signature.preprocessing.tracks
            return prepare_batch([(clip[rule], None) for clip in clips], signature)[0]

        system, watch = self.system, Stopwatch(self.device)
        batch = Batch(prepare, self.device, watch.lap)

        def scores_for(names: Sequence[str], rows: Integers) -> dict[str, Scores]:
            if watch.stages:
                watch.lap("fusion")
            return {name: values[rows] for name, values in self._scores(names, batch).items()}

        fused = run_stages(system, self._spaces, len(clips), scores_for)
        predictions = fused.decisions
        watch.lap("fusion")
        return Recognition(fused.scores, predictions, watch.stages)

    def _scores(self, names: Sequence[str], batch: Batch) -> dict[str, Scores]:
        streams = {name: self.streams[name] for name in names}
        threads = self._threads
        outputs = batch.logits_side_by_side(streams, threads) if threads else batch.logits(streams)
        logits = torch.stack(outputs).cpu().numpy()
        return {
            name: convert(values, "logits", self._spaces[name])
            for name, values in zip(names, logits, strict=True)
        }
