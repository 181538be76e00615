"""The speed targets: each is a ratio against a baseline that is measured in this one run.

    python benchmarks/targets.py [ROW ...] [--avx2] [--device cuda] [--out FILE]

The cascade rows run on UTD-MHAD. All other input is simulated: 22% of its clips hold two people,
and each ratio is also given for 100%.
"""

import argparse
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

sys.path[0] = str(Path(__file__).resolve().parents[1])

import torch

from benchmarks import cascades, instructions, networks
from benchmarks.networks import Times
from benchmarks.timing import publish
from streamcut.pipeline.hardware import devices


def against_eager(ms: Times, ours: str) -> float:
    return ms["eager"] / ms[ours]


def against_best_runtime(ms: Times, ours: str) -> float:
    """ONNX Runtime cannot be held to AVX2, so it does not count where the others are."""
    runtimes = ["openvino"] if instructions.held_to_avx2() else ["openvino", "onnxruntime"]
    return min(ms[runtime] for runtime in runtimes) / ms[ours]


def against_reference(ms: Times, ours: str) -> float:
    return ms["reference"] / ms[ours]


def share_saved(ms: Times, ours: str) -> float:
    return 1 - ms[ours] / ms["reference"]


@dataclass(frozen=True)
class Row:
    measure: Callable[[torch.device], Times]  # rows that share one run it once
    figure: Callable[[Times, str], float] = against_eager  # of the times, and our name in them
    devices: tuple[str, ...] = ("cpu",)


ROWS = {
    "cascade_saving": Row(cascades.resident, share_saved),
    "cascade_vs_eager": Row(cascades.beside_eager),
    "cascade_predict": Row(cascades.predicted, against_reference),
    "cascade_export": Row(cascades.exported, against_reference),
    "latency_vs_eager": Row(networks.ctrgcn_clip),
    "latency_vs_best_runtime": Row(networks.ctrgcn_clip, against_best_runtime),
    "shiftgcn": Row(networks.shiftgcn_clip),
    "msg3d": Row(networks.msg3d_clip),
    "four_streams": Row(networks.four_streams, devices=("cuda",)),
    "scoring": Row(networks.scoring, devices=("cpu", "cuda")),
    "training": Row(networks.training, devices=("cpu", "cuda")),
    "training_one_slot": Row(networks.training_one_slot, devices=("cpu", "cuda")),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of {', '.join(ROWS)}")
    parser.add_argument("--avx2", action="store_true", help="hold the processor to AVX2")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    if options.avx2:
        instructions.hold_to_avx2()
    started, device = time.perf_counter(), devices.pick_device(options.device)
    rows = {name: row for name, row in ROWS.items() if device.type in row.devices}
    if strays := set(options.rows) - rows.keys():
        parser.error(f"no row {min(strays)} on this device. Choose from: {', '.join(rows)}.")
    rows = {name: rows[name] for name in options.rows or rows}
    ms = {measure: measure(device) for measure in dict.fromkeys(r.measure for r in rows.values())}

    def figures(ours: str) -> dict[str, float]:
        measured = {name: row for name, row in rows.items() if ours in ms[row.measure]}
        return {name: row.figure(ms[row.measure], ours) for name, row in measured.items()}

    results = {
        **figures("ours"),
        "two_people": figures("ours_two_people"),
        "ms": {measure.__name__: times for measure, times in ms.items()},
        "device": devices.device_name(device),
        "instructions": instructions.in_use(),
        "torch": torch.__version__,
        "minutes": (time.perf_counter() - started) / 60,
    }
    publish(results, options.out)


if __name__ == "__main__":
    main()
