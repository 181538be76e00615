"""The processes that `torchrun` starts for one job. Without it, a group of one."""

import os
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

from streamcut.data.processes import cores

T = TypeVar("T")


@dataclass(frozen=True)
class TorchrunGroup:
    rank: int = 0
    size: int = 1

    @classmethod
    def from_environment(cls) -> "TorchrunGroup":
        if "TORCHELASTIC_RUN_ID" not in os.environ:
            return cls()
        return cls(int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"]))

    @property
    def leads(self) -> bool:
        return self.rank == 0

    @property
    def threads(self) -> int:
        return max(1, cores() // int(os.environ.get("LOCAL_WORLD_SIZE", 1)))

    def join(self, device: str) -> str:
        """Meet the other processes, and return this one's device."""
        # Its functions take the current group as a default argument. Loaded later, as DDP would,
        # it keeps the group's threads alive, and they can abort Python's shutdown.
        import torch.distributed.nn  # noqa: F401
        from torch import cuda, distributed

        from streamcut.pipeline.hardware.devices import pick_device

        backend = "gloo"
        if (device := pick_device(device).type) == "cuda":
            backend, device = "nccl", f"cuda:{os.environ['LOCAL_RANK']}"
            cuda.set_device(device)
        # The others wait here while the leader reads a data set or waits for the workspace.
        distributed.init_process_group(backend, timeout=timedelta(days=2))
        return device

    def gather(self, value: T) -> list[T]:
        """Every member's value, by rank. It also waits for them all."""
        if self.size == 1:
            return [value]
        from torch import distributed

        values: list[Any] = [None] * self.size
        distributed.all_gather_object(values, value)
        return values

    def dismiss(self) -> None:
        """The leader tells the others that no task is left; then each leaves."""
        if self.size > 1:
            from torch import distributed

            if self.leads:
                self.gather(None)
            distributed.destroy_process_group()
