"""Holds a newer processor to AVX2, and names the instruction set that is really in use."""

import os
import re
import sys

import torch

from streamcut.pipeline.engines.onnx_graph import compile_onnx, to_onnx

# PyTorch and OpenVINO obey these. ONNX Runtime has no such setting.
_AVX2 = {
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}


def held_to_avx2() -> bool:
    return _AVX2.items() <= os.environ.items()


def hold_to_avx2() -> None:
    """Start again under the settings, which a library may read only as it loads."""
    if not held_to_avx2():
        os.execve(sys.executable, sys.orig_argv, os.environ | _AVX2)


def in_use() -> dict[str, str]:
    """By PyTorch's own account, and by the kernel that OpenVINO picks for a convolution."""
    graph = to_onnx(torch.nn.Conv2d(32, 32, 1), {"x": torch.zeros(1, 32, 8, 8)})
    steps = [op.get_rt_info() for op in compile_onnx(graph, 1).get_runtime_model().get_ops()]
    (kernel,) = (
        step["primitiveType"].astype(str)
        for step in steps
        if step["layerType"].astype(str) == "Convolution"
    )
    named = re.search(r"avx\d*|sse\d*", kernel)
    return {
        "torch": torch.backends.cpu.get_cpu_capability(),
        "openvino": named[0].upper() if named else kernel,
    }
