"""Streams that are trained or scored here must be above chance too."""

import duckdb
import pytest
import torch

from tests.conftest import query
from tests.support.networks import make_card, network_pair

QUICKLY = ("--workers", 1, "--engine", "eager", "--json")


def setting(*settings):
    return [word for text in settings for word in ("--set", text)]


def test_useless_systems_get_no_verdict_and_their_work_is_kept(cli, refused, clips, workspace):
    run = ("run", clips, *QUICKLY, *setting("training = { epochs = 1, learning_rate = 1e-9 }"))
    message = refused(*run)
    assert "at chance level on the test clips: joint (" in message
    assert "allow_chance = true" in message
    assert query(workspace, "select count(*) from studies") == [(0,)]
    runs = query(workspace, "select * from runs")
    allowed = cli(*run, *setting("training.allow_chance=true"))
    assert "Nothing to train" in allowed.err
    assert (len(runs), query(workspace, "select * from runs")) == (2, runs)
    assert any(n.startswith("At chance level, as the study") for n in allowed.json["notices"])


def test_a_variant_or_a_checkpoint_is_allowed_on_its_own(cli, refused, trained, tmp_path):
    card = make_card("shiftgcn", layout="coco-17", classes=4)
    state = network_pair(card)[1].state_dict()
    state["fc.weight"].zero_()
    torch.save(state, path := tmp_path / "joint.pt")
    added = setting(
        f"checkpoints.theirs = {{ path = '{path}', preprocessing = 'stream-paper' }}",
        "variants.idle = { streams = ['bone'], epochs = 1, learning_rate = 1e-9 }",
    )
    run = ("run", trained[0], *QUICKLY, *added)
    assert "clips: theirs (12 of 48 right), idle.bone (" in refused(*run)
    run += tuple(setting("checkpoints.theirs.allow_chance=true"))
    assert "clips: idle.bone (" in refused(*run)
    assert cli(*run, *setting("variants.idle.allow_chance=true")).code == 0


@pytest.mark.parametrize(
    ("folds", "seed", "named"),
    [
        (True, 1007, "joint (fold 2, 4 of 16 right)."),
        (False, 8, "joint (seed 8, 12 of 48 right)."),
    ],
    ids=["fold", "seed"],
)
def test_good_networks_do_not_hide_a_useless_one(
    cli, refused, clips, workspace, folds, seed, named
):
    text = clips.read_text().replace('"joint", "bone"', '"joint"').replace(", bone = 0.5", "")
    if folds:
        held_out = 'folds = { by = "subject", held_out = [[0, 2], [4]] }'
        text = text.replace("[training]", f"{held_out}\n[training]")
    else:
        text = text.replace("seed = 7", "seeds = [7, 8]")
    clips.write_text(text)
    run = ("run", clips, *QUICKLY, *setting("training = { epochs = 1 }"))
    cli(*run, *setting("training.allow_chance=true"))
    with duckdb.connect(workspace / "streamcut.duckdb") as connection:
        connection.execute("""
            update scores set logits = [(label = k)::float for k in range(4)]
            from runs join samples using (sample_set)
            where runs.run = scores.run and samples.position = scores.position
        """)
        runs = "select run from runs where provenance like ?"
        spoil = f"update scores set logits = [1, 0, 0, 0] where run in ({runs})"
        connection.execute(spoil, [f'%"seed": {seed},%'])
    assert named in refused(*run)
