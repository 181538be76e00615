"""Times the stages of inference."""

import time

import torch

from streamcut.pipeline.hardware import devices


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
