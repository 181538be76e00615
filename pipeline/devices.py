"""Chooses and sets up the device that networks run on."""

import ctypes
import platform
from importlib.metadata import version
from pathlib import Path

import torch

from data import VERSION
from data.errors import InputError
from data.recipes import Precision

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def pick_device(name: str = "auto") -> torch.device:
    available = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
    if name == "auto":
        name = next(kind for kind, present in available.items() if present)
    kind, _, index = name.partition(":")
    absent = index and not (index.isdecimal() and int(index) < torch.cuda.device_count())
    if not available.get(kind) or absent:
        present = ", ".join(kind for kind in available if available[kind])
        raise InputError(f"there is no device {name!r} here. Choose from: auto, {present}.")
    return torch.device(name)


def claim(device: torch.device, threads: int) -> None:
    """Set this process up for computing."""
    torch.set_num_threads(threads)
    if device.type == "cuda":
        torch.cuda.set_device(device.index or 0)
    if platform.libc_ver()[0] == "glibc":
        # Otherwise each large activation goes back to the kernel, and is paged in again next step.
        for option in (_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(option, 2**31 - 1)


def synchronise(device: torch.device) -> None:
    if device.type != "cpu":
        torch.accelerator.synchronize(device)


def computing_in(precision: Precision, device: torch.device) -> torch.autocast:
    reduced = precision == "bfloat16"
    return torch.autocast(device.type, torch.bfloat16, enabled=reduced, cache_enabled=False)


def device_name(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    models = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return f"{next(models, platform.machine())} ({device.type.upper()})"


def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("torch", "numpy")}
    return {"python": platform.python_version(), "streamcut": VERSION, **libraries}
