"""What format 2 knows of a workspace that format 1 wrote."""

import gzip
import os
import re
import shutil
import subprocess
from pathlib import Path

import duckdb
import numpy as np
import pytest

from streamcut import load
from streamcut.data.store import migrations
from tests.conftest import edited, query
from tests.support.driving import STREAMCUT, Finished, environment

_ADDITIONS = re.findall(
    r"^create (table|view|macro) (\w+)", migrations.STEPS[0], flags=re.MULTILINE
)


def back_to_format_1(workspace):
    """Format 2 only adds, so without its additions a workspace is as 0.2.0 leaves it."""
    with duckdb.connect(workspace / "streamcut.duckdb") as connection:
        connection.execute("update meta set format_version = 1")
        for kind, name in _ADDITIONS:
            connection.execute(f"drop {kind.replace('macro', 'macro table')} {name}")


@pytest.fixture
def released(workspace):
    shutil.copytree(Path(__file__).with_name("workspace_v1"), workspace)
    packed = (workspace / "streamcut.duckdb.gz").read_bytes()
    (workspace / "streamcut.duckdb").write_bytes(gzip.decompress(packed))


def test_scores_of_a_released_workspace_are_recognised(released, cli, workspace, tmp_path):
    evidence = load("clips", workspace).evidence
    for name, logits in evidence.scores(["joint", "bone"]).items():
        ids, labels = evidence.samples.ids, evidence.samples.labels
        np.savez(tmp_path / name, logits=logits[1:], labels=labels[1:], sample_ids=ids[1:])
    files = [
        f'{name} = {{ path = "{name}.npz", allow_chance = true }}' for name in ("joint", "bone")
    ]
    (study := tmp_path / "study.toml").write_text(
        f'name = "again"\nscores = {{ {", ".join(files)} }}\n'
        "systems = { a = { joint = 1 }, b = { bone = 1 } }\n"
        'protocol = { reference = "a", candidate = "b" }'
    )
    result = cli("run", study, "--json").json
    assert (result["status"], result["earlier_looks"]) == ("post_hoc", 1)
    assert query(workspace, "select count(*) from marks where kind = 'clips'") == [(1,)]


@pytest.mark.parametrize("removed", [False, True])
def test_an_earlier_study_without_a_protocol_is_a_look(cli, scores, workspace, removed):
    whole = scores.read_text()
    cli("run", edited(scores, whole[whole.index("[protocol]") :], ""))
    if removed:
        cli("remove", "scores")
    back_to_format_1(workspace)
    scores.write_text(whole)
    result = cli("run", scores, "--json").json
    assert (result["status"], result["earlier_looks"]) == ("post_hoc", 1)


def test_a_bundle_opened_earlier_loses_its_false_freeze_time(cli, scores, workspace, tmp_path):
    cli("run", scores)
    cli("bundle", "scores", "--out", tmp_path / "a.zip")
    cli("open", tmp_path / "a.zip", "--workspace", reviewer := tmp_path / "reviewer")
    frozen = load("scores", workspace).stored.frozen_protocol.frozen
    for place, expected in ((workspace, frozen), (reviewer, None)):
        back_to_format_1(place)
        assert load("scores", place).stored.frozen_protocol.frozen == expected


def test_a_read_only_workspace_is_read_and_left_as_it_is(released, workspace, tmp_path):
    subprocess.run(["chmod", "-R", "a-w", workspace], check=True)
    prefix = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    (scratch := tmp_path / "scratch").mkdir()
    done = subprocess.run(
        [*prefix, *STREAMCUT, "gate", "clips", "--json"],
        env=environment(workspace) | {"TMPDIR": str(scratch)},
        capture_output=True,
        text=True,
    )
    subprocess.run(["chmod", "-R", "u+w", workspace], check=True)
    assert Finished(done.returncode, done.stdout, done.stderr).json["status"] == "prespecified"
    assert (query(workspace, "from meta"), list(scratch.iterdir())) == ([(1,)], [])
