"""Precision, the choice of device and Slurm's states. GPUs and Slurm are stood in for."""

import os
import subprocess
import sys

import duckdb
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from streamcut.data.errors import InputError
from streamcut.data.network_names import NETWORK_NAMES
from streamcut.pipeline.engines import build_engine, onnx_graph
from streamcut.pipeline.hardware import devices
from streamcut.pipeline.networks import norm
from tests.conftest import logits, query
from tests.support import driving
from tests.support.networks import make_card, make_clips, network_pair

CPU = torch.device("cpu")
HALF = ("--set", "variants.half = { streams = ['joint'], precision = 'bfloat16' }", "--workers", 1)
needs_bfloat16 = pytest.mark.skipif(
    not torch.ops.mkldnn._is_mkldnn_bf16_supported(), reason="needs a CPU with bfloat16"
)


def lose_bfloat16(monkeypatch):
    """OpenVINO then does as on a Haswell: it compiles for float32, and reports that."""
    core = onnx_graph.openvino().Core
    compile_model = core.compile_model

    def in_float32(self, model, device, settings):
        return compile_model(self, model, device, settings | {"INFERENCE_PRECISION_HINT": "f32"})

    monkeypatch.setattr(core, "compile_model", in_float32)


def program(folder, monkeypatch, name, script):
    (path := folder / name).write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)


@needs_bfloat16
def test_bfloat16_is_truly_run_and_a_cached_engine_is_checked_too(tmp_path, monkeypatch):
    card = make_card("ctrgcn", "small", 8)
    network, x, cache = network_pair(card)[0], make_clips(card, 2), tmp_path / "engines"
    exact = build_engine(network, network.card, "eager", CPU)(x)
    for name in ("fast", "eager"):
        error = (
            (build_engine(network, network.card, name, CPU, "bfloat16", cache)(x) - exact)
            .abs()
            .max()
        )
        assert 1e-4 < error / exact.abs().max() < 0.2
    assert len(list(cache.iterdir())) == 1
    lose_bfloat16(monkeypatch)
    with pytest.raises(InputError, match="cannot compute in bfloat16"):
        build_engine(network, network.card, "fast", CPU, "bfloat16", cache)


def test_bfloat16_is_refused_before_any_training(cli, refused, clips, workspace, monkeypatch):
    lose_bfloat16(monkeypatch)
    assert "--engine eager" in refused("run", clips, *HALF, "--device", "cpu")
    assert not list(workspace.glob("weights/*"))
    assert cli("run", clips, *HALF, "--engine", "eager").code == 0
    _, half, joint = logits(workspace).reshape(3, 48, 4)
    assert abs(half - joint).max() > 1e-4
    predict = ("predict", clips.parent / "clips/c4.npy", "--study", "clips", "--device", "cpu")
    cli("run", clips, *HALF, "--set", "systems.one = { joint = 0, half.joint = 1 }")
    assert "cannot compute in bfloat16" in refused(*predict)


def test_mixed_precision_training_is_refused_where_onednn_has_no_bfloat16(clips, workspace):
    mixed = ("--set", "training.training_precision=bfloat16", "--device", "cpu")
    finished = subprocess.run(
        [sys.executable, "-m", "streamcut", "run", clips, *mixed],
        env=driving.environment(workspace) | {"ONEDNN_MAX_CPU_ISA": "AVX2"},
        capture_output=True,
        text=True,
    )
    assert (finished.returncode, "has no bfloat16" in finished.stderr) == (2, True)
    assert not list(workspace.glob("work/*"))


def test_a_stored_bfloat16_run_that_was_float32_is_made_again(cli, trained, workspace):
    run = ("run", trained[0], *HALF, "--engine", "eager")
    cli(*run)
    with duckdb.connect(workspace / "streamcut.duckdb") as connection:
        connection.execute("""
            update runs set scores_digest = twin.scores_digest from runs twin
            where runs.weights = twin.weights and twin.provenance like '%"precision": "float32"%'
        """)
    assert "Nothing to train" not in cli(*run).err
    assert "Nothing to train" in cli(*run).err
    used = "select count(distinct run) from study_runs where stream = 'half.joint'"
    assert query(workspace, f"select ({used}), count(*) from runs") == [(2, 4)]


def test_auto_passes_over_mps_and_says_so(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.mps, "is_available", lambda: True)
    assert [devices.pick_device(name).type for name in ("auto", "mps")] == ["cpu", "mps"]
    assert "--device mps" in devices.described("auto")


@pytest.mark.parametrize("available", [False, True], ids=["no CUDA", "no kernels for it"])
def test_a_gpu_that_torch_cannot_use_is_pointed_out(tmp_path, monkeypatch, available):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: available)
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_75", "sm_90", "sm_120"])
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: (6, 1))
    program(tmp_path, monkeypatch, "nvidia-smi", "echo 'GPU 0: GeForce GTX 1080 (UUID: GPU-1)'")
    assert "(CPU). This machine has a GPU (GeForce GTX 1080), but" in devices.described("auto")
    with pytest.raises(InputError, match="cannot use it"):
        devices.pick_device("cuda")
    program(tmp_path, monkeypatch, "nvidia-smi", "echo 'No devices were found'; exit 6")
    assert "This machine has a GPU" not in devices.described("auto")


class Recorder(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.operations, self.types = set(), set()

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        result = operation(*args, **(kwargs or {}))
        self.operations.add(operation.__name__.partition(".")[0])
        self.types |= {x.dtype for x in tree_leaves((args, result)) if torch.is_tensor(x)}
        return result


@pytest.mark.parametrize("name", NETWORK_NAMES)
def test_training_can_do_without_what_mps_lacks(name, monkeypatch):
    card = make_card(name, "small", 8)
    network, x = network_pair(card)[0].train(), make_clips(card, 6, 0.3)
    expected = network(x)
    monkeypatch.setattr(norm, "_HAVE_MOMENTS_KERNEL", ())
    with Recorder() as recorded:
        (result := network(x)).sum().backward()
    assert "var_mean" in recorded.operations
    assert "batch_norm_update_stats" not in recorded.operations
    assert torch.float64 not in recorded.types
    torch.testing.assert_close(result, expected, rtol=1e-3, atol=1e-3)


def test_only_copies_to_cuda_do_not_block(monkeypatch):
    monkeypatch.setattr(torch.Tensor, "to", lambda _, device, non_blocking: non_blocking)
    assert [devices.send(torch.ones(1), torch.device(d)) for d in ("cuda", "mps")] == [True, False]


def test_scoring_switches_tf32_off_and_back(request):
    matmul, cudnn = torch.backends.cuda.matmul, torch.backends.cudnn
    request.addfinalizer(lambda: setattr(matmul, "allow_tf32", False))
    matmul.allow_tf32 = True
    card, during = make_card("ctrgcn", "small", 8), []
    network = network_pair(card)[0]
    network.fc.register_forward_hook(
        lambda *_: during.extend([matmul.allow_tf32, cudnn.allow_tf32])
    )
    build_engine(network, network.card, "eager", CPU)(make_clips(card, 1))
    assert (during, matmul.allow_tf32, cudnn.allow_tf32) == ([False, False], True, True)


@pytest.mark.parametrize("waiting", ["SUSPENDED", "CONFIGURING"])
def test_a_slurm_job_is_waited_for_until_its_state_is_final(
    refused, clips, tmp_path, monkeypatch, waiting
):
    """Slurm first reports `waiting`, and from then on that the job was cancelled."""
    monkeypatch.setattr("streamcut.pipeline.execution.executors._SACCT_EVERY_S", 0.1)
    monkeypatch.setattr("submitit.core.core.Job._results_timeout_s", 0)
    calls = tmp_path / "calls"
    state = f"$([ $(wc -l < {calls}) -gt 3 ] && echo 'CANCELLED by 0' || echo {waiting})"
    for name, script in {
        "srun": "",
        "scancel": "",
        "sbatch": "echo Submitted batch job 12",
        "sacct": f'echo >> {calls}; echo "JobID|State|NodeList"; echo "12|{state}|n1"',
    }.items():
        program(tmp_path, monkeypatch, name, script)
    assert "failed" in refused("run", clips, "--submitit", "slurm")
    assert len(calls.read_text()) > 3
