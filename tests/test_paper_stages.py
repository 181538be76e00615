"""The stream paper's three bundled stages, at small scale, on NTU-format files."""

import numpy as np
import pytest

from streamcut import load
from streamcut.queries import systems
from tests.support.files import FIRST_BODY_ID, ntu_clip, person, skeleton_text

# Two steps of training learn nothing: this tests the stages, not their verdicts.
TINY = "training={epochs = 1, batch_size = 8, channels = [8], strides = [2], allow_chance = true}"


@pytest.fixture
def run(cli, tmp_path, timed_here):
    (folder := tmp_path / "ntu").mkdir()
    rng = np.random.default_rng(0)
    for setup in range(1, 33):
        for action in (1, 2) if setup <= 17 else (61, 62):
            name = f"S{setup:03}C001P001R001A{action:03}.skeleton"
            (folder / name).write_bytes(ntu_clip(rng, 70, 1 + action % 2, action))
    crowd = [
        [(FIRST_BODY_ID + i, person(rng, 1, i)[0]) for i in range(3)] * (t % 4 > 0)
        for t in range(21)
    ]
    (folder / "S004C001P001R001A003.skeleton").write_bytes(skeleton_text(crowd))
    (folder / "S005C001P001R001A003.skeleton").write_bytes(ntu_clip(rng, 9, 1)[:-500])

    def run(name, *settings):
        options = [word for setting in (TINY, *settings) for word in ("--set", setting)]
        options += ["--data", folder, "--engine", "eager", "--workers", 1]
        return cli("run", name, *options, "--json").json

    return run


def test_the_three_stages(run, workspace):
    temporal = run("paper-temporal", "protocol.latency.also=[]")
    assert (temporal["samples"], len(temporal["streams"]), temporal["status"]) == (
        25,
        16,
        "prespecified",
    )
    assert "Files skipped: 1 " in temporal["notices"][0]
    timing = temporal["latency"]
    assert (timing["engine"], timing["required_saving"]) == ("eager", 0.2)
    assert [(r["name"], r["processes"], r["clips"]) for r in timing["regimes"]] == [
        ("warm_reuse", 3, 25),
        ("fresh_mapping", 3, 25),
    ]
    table = systems.temporal(load("paper-temporal", workspace).evidence, "full4").set_index("name")
    assert table.loc[["k16", "k8"], "reads"].tolist() == [16, 8]
    assert table["saving"].notna().tolist() == [False, False, True, False, False]

    confirmation = run("paper-confirmation", "protocol.latency.protocol=quick")
    assert (confirmation["samples"], confirmation["status"], confirmation["earlier_looks"]) == (
        25,
        "prespecified",
        1,
    )

    final = run("paper-final")
    assert (final["samples"], final["earlier_looks"]) == (32, 0)
    assert [e["clusters"] for e in final["endpoints"]] == [16, 7, 16]
    assert list(final["latency"]["peak_memory_mb"]) == ["reference", "candidate"]
    assert set(final["latency"]["regimes"][0]["candidate"]["stages_ms"]) == {
        "access",
        "transfer",
        "modalities",
        "forward joint",
        "forward bone",
        "forward joint_motion",
        "fusion",
    }
