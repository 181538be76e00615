"""Training, resuming, and the places where jobs can run."""

import copy
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pytest
import torch

from streamcut.data.network_names import NETWORK_NAMES
from streamcut.data.recipes import load_recipe
from streamcut.data.store.workspace import Workspace
from streamcut.data.study_file import bundled_studies, parse_study
from streamcut.data.study_file.training import Acfl
from streamcut.pipeline.execution import jobs
from streamcut.pipeline.execution.torchrun import TorchrunGroup
from streamcut.pipeline.planning.tasks import NetworkToTrain, TrainingJob
from streamcut.pipeline.training.descent import Descent
from streamcut.pipeline.training.learner import Learner
from streamcut.pipeline.training.loop import learning_rate
from streamcut.pipeline.training.steps import Stepper
from tests.conftest import edited, logits, query
from tests.support import driving
from tests.support.driving import command, finish, start
from tests.support.files import write_clips
from tests.support.networks import make_card, make_clips


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None, finish(process).err
        time.sleep(0.01)


def provenance(workspace, key):
    return [
        value
        for (value,) in query(workspace, f"select provenance ->> '{key}' from runs order by 1")
    ]


def test_learning_rates():
    paper, small = (load_recipe("ctrgcn", name).optimisation for name in ("paper", "small"))
    rates = [learning_rate(paper, 10 * epoch + 9, 10) for epoch in (0, 4, 34, 35, 54, 55)]
    assert rates == pytest.approx([0.02, 0.1, 0.1, 0.01, 0.01, 0.001])
    assert [learning_rate(small, step, 10) for step in (0, 90, 300)] == pytest.approx(
        [0.004, 0.1, 0]
    )


@pytest.mark.parametrize("fused", [False, True])
def test_descent_equals_the_optimiser_of_torch(fused):
    torch.manual_seed(0)
    ours = [torch.nn.Parameter(values) for values in torch.randn(4, 5)]
    theirs, decays = copy.deepcopy(ours), {0.1: slice(2), 0: slice(2, 3), 0.5: slice(3, 4)}
    descent = Descent({decay: ours[part] for decay, part in decays.items()}, fused=fused)
    groups = [{"params": theirs[part], "weight_decay": decay} for decay, part in decays.items()]
    optimiser = torch.optim.SGD(groups, momentum=0.9, nesterov=True, fused=fused, foreach=not fused)
    for rate in (0.5, 0.25, 0.125):
        for parameters in (ours, theirs):
            torch.stack(parameters[:3]).sin().sum().backward()  # the last gets no gradient
        for group in optimiser.param_groups:
            group["lr"] = rate
        optimiser.step()
        optimiser.zero_grad()
        descent.step(torch.tensor(rate) if fused else rate)
    assert torch.equal(torch.stack(ours), torch.stack(theirs))


def test_every_bundled_study_is_valid():
    assert [parse_study(path.read_text()).name for path in bundled_studies().values()] == list(
        bundled_studies()
    )


def test_a_second_run_does_no_work_and_loads_no_torch(trained, workspace):
    study, result = trained
    before = logits(workspace)
    line = [sys.executable, "-X", "importtime", "-m", "streamcut", "run", study, "--json"]
    finished = subprocess.run(
        line, env=driving.environment(workspace), capture_output=True, text=True
    )
    assert driving.Finished(finished.returncode, finished.stdout, finished.stderr).json == result
    assert " torch\n" not in finished.stderr
    assert " streamlit\n" not in finished.stderr
    assert np.array_equal(logits(workspace), before)
    assert provenance(workspace, "seed") == ["17", "7"]


def test_killed_training_resumes_to_the_same_logits(tmp_path, workspace):
    run = "run", write_clips(tmp_path / "clips", epochs=10), "--engine", "eager", "--json"
    process = start(workspace, *run)
    wait_for(lambda: len(list(workspace.glob("work/[0-9a-f]*.state"))), process)
    workers = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    finish(process)
    for worker in workers:  # one that trained on would leave nothing to resume
        with suppress(psutil.NoSuchProcess):
            while worker.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.01)
    assert [state for _, state in jobs.list_jobs(Workspace(workspace))] == ["dead"]
    assert query(
        workspace, "select count(*) from studies union all select count(*) from protocols"
    ) == [(0,), (1,)]

    resumed, unbroken = (command(folder, *run).json for folder in (workspace, tmp_path / "other"))
    assert max(map(int, provenance(workspace, "resumed_after_epoch"))) > 0
    assert np.array_equal(logits(workspace), logits(tmp_path / "other"))
    assert resumed == unbroken
    assert resumed["endpoints"][0]["reference"] > 0.5


def test_a_non_finite_loss_stops_with_a_message(refused, clips, workspace):
    assert "Lower learning_rate" in refused(
        "run", edited(clips, "seed = 7", "learning_rate = 1e30"), "--workers", 1
    )
    assert query(workspace, "select count(*) from runs") == [(0,)]


def test_an_absent_device_is_refused(refused, clips):
    assert "no device 'cuda:99'" in refused("run", clips, "--device", "cuda:99")


def test_folds_and_seeds(cli, clips, workspace):
    edited(clips, "seed = 7", "seeds = [100, 200]\nallow_chance = true")  # six steps on 16 clips
    run = (
        "run",
        clips,
        "--set",
        'dataset.folds = { by = "subject", held_out = [[0], [2, 4]] }',
        "--json",
        "--workers",
        1,
    )
    planned = cli(*run, "--dry-run").json
    assert sorted(seed for job in planned["jobs"] for seed in job["seeds"]) == [
        100,
        110,
        200,
        210,
        1100,
        1110,
        1200,
        1210,
    ]
    assert {(job["training_clips"], job["test_clips"]) for job in planned["jobs"]} == {
        (32, 16),
        (16, 32),
    }
    assert planned["estimated_seconds"] > 0
    assert not (workspace / "streamcut.duckdb").exists()
    result = cli(*run, "--engine", "eager").json
    assert [cluster["name"] for cluster in result["by_cluster"]] == ["0", "2", "4"]
    by_seed, spread = result["systems"]["both"]["accuracy_by_seed"], result["seeds"]
    assert (len(by_seed), spread["count"], spread["held_fixed"]) == (2, 2, [])
    assert spread["endpoints"]["top1"]["reference"]["by_seed"] == pytest.approx(by_seed)
    per_clip = (
        "select distinct count(*) from sample_scores join sample_groups using (study, row) where "
        "name = 'seed' group by stream, sample_id, value"
    )
    assert query(workspace, per_clip) == [(1,)]


COMMAND_THEN_THREADS = """
import os, pathlib, runpy
try:
    runpy.run_module("streamcut", run_name="__main__")
finally:
    names = [path.read_text() for path in pathlib.Path("/proc/self/task").glob("*/comm")]
    pathlib.Path(f"threads{os.environ['RANK']}").write_text("".join(names))
"""


def test_two_processes_under_torchrun(clips, workspace, cli, tmp_path):
    # Three scoring batches, which two cannot share evenly.
    edited(clips, "frames = 8", "frames = 128")
    (script := tmp_path / "member.py").write_text(COMMAND_THEN_THREADS)
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    meeting = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    finished = subprocess.run(
        [*launcher, *meeting, script, "run", clips, "--device", "cpu", "--json"],
        env=driving.environment(workspace) | {"GLOO_SOCKET_IFNAME": "lo"},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert finished.returncode == 0, finished.stderr
    for rank in (0, 1):  # a thread of the group that outlives the command can abort its exit
        threads = (tmp_path / f"threads{rank}").read_text()
        assert threads and "gloo" not in threads
    assert driving.Finished(0, finished.stdout, "").json["samples"] == 48
    assert provenance(workspace, "training_processes") == ["2", "2"]
    ids = [
        name
        for (name,) in query(
            workspace, "select sample_id from sample_scores where stream = 'joint' order by row"
        )
    ]
    again = cli(
        "predict",
        *(clips.parent / f"clips/{name}.npy" for name in ids),
        "--study",
        "clips",
        "--json",
    ).json
    np.testing.assert_allclose([row["logits"] for row in again], logits(workspace)[48:], atol=1e-4)


def test_submitit_requeues_a_job_and_it_resumes(tmp_path, workspace):
    # One job, since of two, either might finish before the other has begun.
    study = edited(write_clips(tmp_path / "clips", epochs=10), '"joint", "bone"', '"joint"')
    edited(study, "joint = 0.5, bone = 0.5", "joint = 1")
    run = "run", study, "--submitit", "local", "--engine", "eager", "--json"
    one_core = partial(os.sched_setaffinity, 0, {max(os.sched_getaffinity(0))})
    process = start(workspace, *run, preexec_fn=one_core)  # a job takes all that it is given
    wait_for(lambda: any(workspace.glob("work/[0-9a-f]*.state")), process)
    for child in psutil.Process(process.pid).children(recursive=True):
        if "submitit.core._submit" in child.cmdline():
            child.send_signal(signal.SIGUSR2)  # what Slurm sends before it preempts a job
    assert finish(process).json["samples"] == 48
    assert min(map(int, provenance(workspace, "resumed_after_epoch"))) > 0


@pytest.mark.gpu
@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_training_scoring_and_timing_on_a_gpu(tmp_path, workspace, precision):
    study = write_clips(tmp_path / "clips", epochs=20)
    result = command(
        workspace, "run", study, "--set", f"training.training_precision={precision}", "--json"
    ).json
    assert result["endpoints"][0]["reference"] > 0.5
    assert all("NVIDIA" in name for name in provenance(workspace, "trained_on"))
    on_cpu = command(
        workspace,
        "predict",
        study.parent / "clips/c4.npy",
        "--study",
        "clips",
        "--device",
        "cpu",
        "--engine",
        "eager",
        "--json",
    )
    np.testing.assert_allclose(on_cpu.json[0]["logits"], logits(workspace)[48], atol=1e-4)
    timing = command(workspace, "latency", "clips", "--json").json
    assert "NVIDIA" in timing["device"]


@pytest.mark.gpu
@pytest.mark.parametrize("network", NETWORK_NAMES)
def test_replayed_steps_on_a_gpu_equal_plain_steps_on_a_cpu(network):
    recipe = load_recipe(network, "small", {"batch_size": 12})
    forms = ("joint", "bone")
    targets = tuple(
        NetworkToTrain(form, make_card(network, "small", 8, form=form), 1) for form in forms
    )
    job = TrainingJob(
        targets=targets,
        recipe=recipe,
        clips=Path(),
        ids=[],
        data_digest="",
        acfl=Acfl(mode="online", sources=forms),
    )
    states = []
    torch.set_num_threads(1)
    for device in map(torch.device, ("cuda", "cpu")):
        learner = Learner(job, []).double().to(device)
        stepper = Stepper(learner, recipe.optimisation, device, TorchrunGroup())
        for step in range(12):
            x = make_clips(targets[0].card, 12, (0.2, 0.6, 0.3, 1)[step % 4]).double()
            swaps = torch.tensor([step % 2 == 0, step % 3 == 0])
            stepper.step(
                [x * (1 + step / 9)], (torch.arange(12) + step) % 5, swaps, 0.001 * (1 + step)
            )
        states.append({key: value.cpu() for key, value in learner.state_dict().items()})
    torch.testing.assert_close(*states, rtol=1e-3, atol=1e-4)
