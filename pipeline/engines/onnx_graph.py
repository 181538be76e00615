"""Traces a module to ONNX, and runs ONNX on the CPU through OpenVINO."""

import io
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from streamcut.data.errors import InputError
from streamcut.data.recipes import Precision

OPSET = 18


@contextmanager
def tracing() -> Iterator[None]:
    """The tracer warns of every shape that it fixes. What it builds is checked against eager."""
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")
        yield


def to_onnx(module: nn.Module, inputs: Mapping[str, Tensor], *, any_batch: bool = False) -> bytes:
    # The tracing exporter takes about a second for CTR-GCN, so an engine can be built on demand.
    file: Any = io.BytesIO()
    names: Sequence[str] = [*inputs, "scores"]
    with tracing():
        torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            file,
            dynamo=False,
            opset_version=OPSET,
            input_names=names[:-1],
            output_names=names[-1:],
            dynamic_axes={name: {0: "batch"} for name in names} if any_batch else None,
        )
    return bytes(file.getvalue())


def openvino() -> Any:
    # Importing the converter, which is not needed, would send a usage event.
    sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]
    import openvino

    return openvino


@cache
def _core() -> Any:
    """One for good. Each swaps the stack that signals run on, and swaps it back at its end, so two
    that end out of turn leave a freed one, and the next Ctrl-C crashes."""
    return openvino().Core()


def runtime_name() -> str:
    return f"OpenVINO {openvino().__version__.partition('-')[0]}"


def compile_onnx(graph: bytes, threads: int, precision: Precision = "float32") -> Any:
    """Each thread runs requests of its own, which is faster than splitting one between them."""
    core, wanted = _core(), "f32" if precision == "float32" else "bf16"
    settings = {
        # Left alone, OpenVINO picks a 16-bit type on processors that have one.
        "INFERENCE_PRECISION_HINT": wanted,
        # And it would round the activations that meet a file's 8-bit weights to 8 bits too.
        "DYNAMIC_QUANTIZATION_GROUP_SIZE": 0,
        "NUM_STREAMS": threads,
        "INFERENCE_NUM_THREADS": threads,
        "ENABLE_CPU_PINNING": False,
    }
    model = core.read_model(graph)
    # Without bfloat16, OpenVINO either finds no kernel or takes the hint for float32 in silence.
    with suppress(RuntimeError) if precision == "bfloat16" else nullcontext():
        compiled = core.compile_model(model, "CPU", settings)
        if compiled.get_property("INFERENCE_PRECISION_HINT").get_type_name() == wanted:
            return compiled
    raise InputError(
        f"the fast engine cannot compute in {precision} on this processor. Use another device, "
        "or --engine eager, which emulates it slowly."
    )
