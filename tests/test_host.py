"""A script that calls the library gets its process back as it was."""

import json
import subprocess
import sys
import time

import numpy as np

from streamcut.data.store.workspace import Workspace
from streamcut.pipeline.execution import jobs
from tests.conftest import logits
from tests.support.files import write_clips

# It has no __main__ guard, and it stops at any attempt to change a limit, even for a moment.
SCRIPT = """
import json, os, pickle, random, signal, sys, warnings
import numpy as np, psutil, resource, torch

def state():
    return pickle.dumps([
        dict(os.environ), sys.path, os.getcwd(), random.getstate(), np.random.get_state(),
        np.geterr(), [repr(signal.getsignal(number)) for number in signal.valid_signals()],
        torch.get_num_threads(), torch.get_rng_state().tolist(), torch.is_grad_enabled(),
        torch.backends.cudnn.benchmark, torch.get_float32_matmul_precision(),
    ])

def forbidden(*_):
    raise SystemExit("a limit was touched")

print("started")
resource.setrlimit = resource.prlimit = psutil.Process.rlimit = forbidden
torch.set_num_threads(3)
before = state()
import streamcut
result = streamcut.run(sys.argv[1], workspace=sys.argv[2])
labels = np.arange(300) % 3
with open("joint.pkl", "wb") as file:
    pickle.dump(list(np.eye(3)[labels] * 4), file)
streamcut.compare({"joint": "joint.pkl", "bone": np.eye(3)[labels] * 3}, labels, drop="bone")
assert state() == before
assert psutil.Process().children() == []
print(json.dumps(result.to_dict()))
"""


def start_script(folder, text, *arguments):
    (folder / "script.py").write_text(text)
    line = [sys.executable, "script.py", *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(line, cwd=folder, text=True, **pipes)


def test_training_from_a_script_changes_nothing_in_it(trained_once, tmp_path, workspace):
    study, by_command = trained_once
    script = start_script(tmp_path, SCRIPT, study, workspace)
    out, err = script.communicate()
    assert script.returncode == 0, err
    started, result = out.splitlines()
    assert (started, json.loads(result)["endpoints"]) == ("started", by_command["endpoints"])
    assert np.array_equal(logits(workspace), logits(study.parent / "workspace"))


def test_cancelling_a_job_spares_the_script(tmp_path, workspace):
    text = """
import sys, streamcut
try:
    streamcut.run(sys.argv[1], workspace=sys.argv[2])
except streamcut.InputError as error:
    print(error)
"""
    script = start_script(tmp_path, text, write_clips(tmp_path / "clips", epochs=5000), workspace)
    store = Workspace(workspace)
    try:
        while not (listed := jobs.list_jobs(store)):
            assert script.poll() is None, script.communicate()
            time.sleep(0.05)
        jobs.cancel(store, listed[0][0])
        out, err = script.communicate(timeout=60)
    finally:
        script.kill()
    assert (script.returncode, "was stopped" in out) == (0, True), err
    assert [state for _, state in jobs.list_jobs(store)] == ["cancelled"]
