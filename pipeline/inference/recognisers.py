"""A system that runs: from raw clips to their fused scores, timed stage by stage."""

import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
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
    stops: Integers  # each clip's last stage
    stages: dict[str, float]  # milliseconds


class Recogniser:
    """Each stage runs on the clips that are left, `batch_size` of them at a time."""

    def __init__(
        self,
        system: System,
        streams: Mapping[str, LiveStream],
        device: torch.device,
        *,
        side_by_side: bool = False,
        batch_size: int = sys.maxsize,
    ) -> None:
        self.system, self.streams, self.device = system, streams, device
        self._batch_size = batch_size
        self._spaces = {name: stream.space for name, stream in streams.items()}
        self._threads = ThreadPoolExecutor(len(system.streams)) if side_by_side else None

    def __call__(self, clips: Sequence[RawClip], replay: Integers | None = None) -> Recognition:
        """`replay` gives each clip's last stage, whatever its scores."""
        watch = Stopwatch(self.device)
        latest: tuple[list[int], Batch] | None = None  # it serves again if all its clips go on

        def batch_of(rows: list[int]) -> Batch:
            nonlocal latest
            if latest is None or latest[0] != rows:
                prepare = partial(_prepared, [clips[row] for row in rows])
                latest = rows, Batch(prepare, self.device, watch.lap)
            return latest[1]

        def scores_for(names: Sequence[str], rows: Integers) -> dict[str, Scores]:
            if watch.stages:
                watch.lap("fusion")
            left, size = rows.tolist(), self._batch_size
            batches = (batch_of(left[start : start + size]) for start in range(0, len(left), size))
            by_stream = zip(*(self._logits(names, batch) for batch in batches), strict=True)
            return {
                name: convert(np.concatenate(parts), "logits", self._spaces[name])
                for name, parts in zip(names, by_stream, strict=True)
            }

        fused = run_stages(self.system, self._spaces, len(clips), scores_for, replay)
        predictions = fused.decisions
        watch.lap("fusion")
        return Recognition(fused.scores, predictions, fused.stops, watch.stages)

    def _logits(self, names: Sequence[str], batch: Batch) -> list[Scores]:
        streams = {name: self.streams[name] for name in names}
        threads = self._threads
        outputs = batch.logits_side_by_side(streams, threads) if threads else batch.logits(streams)
        return [logits.numpy(force=True) for logits in outputs]


def _prepared(clips: Sequence[RawClip], signature: Signature | None) -> Tensor:
    if signature is None:
        return torch.empty(len(clips), 0)  # its engine needs only their number
    rule = signature.preprocessing.tracks
    return prepare_batch([(clip[rule], None) for clip in clips], signature)[0]
