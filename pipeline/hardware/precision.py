"""Refuses work in bfloat16 that a device would not truly do, before any of it starts."""

from collections.abc import Sequence

import torch

from streamcut.data.errors import InputError
from streamcut.data.protocol import EngineName
from streamcut.pipeline.engines.onnx_graph import compile_onnx, to_onnx
from streamcut.pipeline.hardware import devices
from streamcut.pipeline.planning.tasks import Task


def require_trainable(tasks: Sequence[Task], device: torch.device) -> None:
    settings = (task.training.recipe.optimisation for task in tasks if task.training)
    if all(optimisation.training_precision == "float32" for optimisation in settings):
        return
    devices.require_autocast(device)
    if device.type == "cpu" and not torch.ops.mkldnn._is_mkldnn_bf16_supported():
        raise InputError(
            "this processor has no bfloat16, so mixed precision would only slow training down. "
            'Set training_precision = "float32", or use another device.'
        )


def require_runnable(tasks: Sequence[Task], device: torch.device, engine: EngineName) -> None:
    require_trainable(tasks, device)
    if all(job.precision == "float32" for task in tasks for job in task.scoring):
        return
    if device.type == "cpu" and engine == "fast":
        graph = to_onnx(torch.nn.Conv1d(8, 8, 1), {"x": torch.zeros(1, 8, 8)})
        compile_onnx(graph, 1, "bfloat16")
    else:
        devices.require_autocast(device)
