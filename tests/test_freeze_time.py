"""When a protocol was frozen, as bundles carry it."""

import hashlib
import json
import zipfile

import pandas as pd

from streamcut import load


def frozen_at(workspace, name="scores"):
    return load(name, workspace).stored.frozen_protocol.frozen


def as_format_1(bundle, target):
    with zipfile.ZipFile(bundle) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    contents = json.loads(members["manifest.json"]) | {"format": 1}
    del contents["frozen"]
    manifest = json.dumps(contents).encode()
    members |= {"manifest.json": manifest, "manifest.sha256": hashlib.sha256(manifest).hexdigest()}
    with zipfile.ZipFile(target, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return target


def test_the_freeze_time_survives_being_passed_on(cli, scores, workspace, tmp_path):
    cli("run", scores)
    holder, bundle = workspace, tmp_path / "a.zip"
    for reviewer in (tmp_path / "first", tmp_path / "second"):
        cli("bundle", "scores", "--out", bundle, "--workspace", holder)
        cli("open", bundle, "--workspace", holder := reviewer)
        assert frozen_at(reviewer) == frozen_at(workspace) is not None


def test_a_bundle_without_a_freeze_time_is_given_none(cli, scores, workspace, tmp_path):
    cli("run", scores)
    cli("bundle", "scores", "--out", bundle := tmp_path / "a.zip")
    old, reviewer = as_format_1(bundle, tmp_path / "old.zip"), tmp_path / "reviewer"
    assert cli("open", old, "--workspace", reviewer, "--json").json["status"] == "imported"
    cli("report", "scores", "--workspace", reviewer, "--out", tmp_path / "r", "--tables", tmp_path)
    assert pd.read_csv(tmp_path / "protocol-history.csv")["Frozen (UTC)"][0] == "Not recorded"

    original = frozen_at(workspace)
    for place in (reviewer, workspace):
        for file in (bundle, old):
            cli("open", file, "--workspace", place)
        assert frozen_at(place) == original
