"""Chooses and sets up the device that networks run on."""

import ctypes
import platform
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import torch

from streamcut.data import VERSION
from streamcut.data.errors import InputError
from streamcut.data.recipes import Precision

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def pick_device(name: str = "auto") -> torch.device:
    """MPS has never been run, so it is used only when it is asked for."""
    available = {"cuda": _cuda_is_usable(), "mps": torch.mps.is_available(), "cpu": True}
    if name == "auto":
        name = "cuda" if available["cuda"] else "cpu"
    kind, _, index = name.partition(":")
    absent = index and not (index.isdecimal() and int(index) < torch.cuda.device_count())
    if not available.get(kind) or absent:
        present = ", ".join(kind for kind in available if available[kind])
        message = f"there is no device {name!r} here. Choose from: auto, {present}."
        raise InputError(" ".join([message, *_unused_gpus()]))
    return torch.device(name)


def _cuda_is_usable() -> bool:
    """torch also calls a GPU available that is older than all of its kernels."""
    if not torch.cuda.is_available():
        return False
    built_for = re.findall(r"sm_(\d+)\d", " ".join(torch.cuda.get_arch_list()))
    return torch.cuda.get_device_capability(0)[0] >= min(map(int, built_for), default=0)


def _unused_gpus() -> Iterator[str]:
    if torch.mps.is_available():
        yield "This machine has an Apple GPU. --device mps uses it, but has never been tested."
    if _cuda_is_usable() or not (program := shutil.which("nvidia-smi")):
        return
    listed = subprocess.run([program, "-L"], capture_output=True, text=True).stdout
    if gpu := re.match(r"GPU \d+: ([^(\n]*\w)", listed):
        yield (
            f"This machine has a GPU ({gpu[1]}), but torch {torch.__version__} cannot use it. "
            "Check CUDA_VISIBLE_DEVICES, or install a torch built for this GPU and its driver."
        )


def described(name: str) -> str:
    """The device that `name` picks, and any GPU that `auto` had to pass over."""
    device = pick_device(name)
    passed_over = _unused_gpus() if (name, device.type) == ("auto", "cpu") else ()
    return " ".join([f"Device: {device_name(device)}.", *passed_over])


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


def send(tensor: torch.Tensor, device: torch.device) -> torch.Tensor:
    """Only CUDA keeps the source alive until a copy that does not block has read it."""
    return tensor.to(device, non_blocking=device.type == "cuda")


def require_autocast(device: torch.device) -> None:
    """On a device without bfloat16, torch either raises or only warns and keeps float32."""
    with suppress(RuntimeError), computing_in("bfloat16", device):
        one = torch.ones(1, 1, device=device)
        if (one @ one).dtype == torch.bfloat16:
            return
    raise InputError(f"{device_name(device)} has no bfloat16. Use float32, or another device.")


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
