"""Reports, table exports and bundles."""

import csv
import io
import zipfile

import pandas as pd
import pytest

from streamcut.data.store import writes
from streamcut.data.store.records import Note
from streamcut.data.store.workspace import Workspace
from streamcut.views.tables import Table
from tests.conftest import query


def test_text_stays_text_in_csv_and_latex():
    texts = ["=1+1", "+x", "-x", "@x", 'say "hi", ok', r"\input{a} 50% $x_1$ & #~^", "[a] --`"]
    table = Table(
        name="t", title="t", frame=pd.DataFrame({"=name": texts, "Change (%)": -0.123456789})
    )
    rows = list(csv.reader(io.StringIO(table.as_csv())))
    assert [row[0] for row in rows] == ["'=name", "'=1+1", "'+x", "'-x", "'@x", *texts[4:]]
    assert rows[1][1] == "-0.123456789"
    assert (
        r"\textbackslash{}input\{a\} 50\% \$x\_1\$ \& \#\textasciitilde{}\textasciicircum{} & -0.12"
        in table.as_latex()
    )
    assert r"{[}a] -{}-\textasciigrave{} &" in table.as_latex()
    assert r"Change (\%)" in table.as_latex()
    assert "Simulated" not in table.as_csv() + table.as_latex()


def test_report_with_its_tables(cli, trained, tmp_path):
    assert (
        cli("report", "clips", "--out", tmp_path / "r.html", "--tables", tmp_path / "tables").code
        == 0
    )
    page = (tmp_path / "r.html").read_text()
    for expected in (
        "Simulated data",
        "Prespecified",
        "<h2>Method</h2>",
        "trained, seed 17",
        "There are no notes",
    ):
        assert expected in page
    endpoints = pd.read_csv(tmp_path / "tables/endpoints.csv")
    assert endpoints["Bootstrap bound (pp)"].tolist() == pytest.approx(
        [100 * e["bootstrap_bound"] for e in trained[1]["endpoints"]]
    )
    assert r"\toprule" in (tmp_path / "tables/paired.tex").read_text()
    assert all("Simulated data" in file.read_text() for file in (tmp_path / "tables").iterdir())


@pytest.fixture
def bundle(cli, trained, workspace, tmp_path):
    with Workspace(workspace).write() as connection:
        writes.add_note(connection, "clips", Note(text="seen", created=writes.now()))
    seal = cli("bundle", "clips", "--out", tmp_path / "a.zip").out.split()[-1]
    return tmp_path / "a.zip", seal


def test_a_bundle_recomputes_the_same_result_without_clips(cli, bundle, trained, tmp_path):
    (path, seal), other = bundle, tmp_path / "other"
    for _ in range(2):
        assert cli("open", path, "--seal", seal, "--workspace", other, "--json").json == trained[1]
    assert cli("gate", "clips", "--workspace", other, "--json").json == trained[1]
    assert sorted(zipfile.ZipFile(path).namelist()) == [
        "draws.npy",
        "manifest.json",
        "manifest.sha256",
        "scores/bone.npy",
        "scores/joint.npy",
    ]
    assert query(other, "select text from notes") == [("seen",)]
    assert query(other, "select count(*) from curves") == [(12,)]
    assert cli("report", "clips", "--workspace", other, "--out", tmp_path / "r.html").code == 0


def test_a_bundle_keeps_a_post_hoc_status(cli, scores, tmp_path):
    cli("run", scores)
    result = cli("run", scores, "--set", "protocol.alpha=0.2", "--json").json
    cli("bundle", "scores", "--out", tmp_path / "a.zip")
    opened = cli("open", tmp_path / "a.zip", "--workspace", tmp_path / "other", "--json").json
    assert opened == result | {"version": 1, "status": "post_hoc", "earlier_looks": 1}


def test_any_altered_member_is_detected(refused, bundle, tmp_path):
    (path, _), other = bundle, tmp_path / "other"
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    for altered, content in members.items():
        with zipfile.ZipFile(tmp_path / "b.zip", "w") as archive:
            for name, member_bytes in (
                members | {altered: content[:-1] + bytes([content[-1] ^ 1])}
            ).items():
                archive.writestr(name, member_bytes)
        assert "altered" in refused("open", tmp_path / "b.zip", "--workspace", other)
    assert "its seal" in refused("open", path, "--seal", "0" * 64, "--workspace", other)
    assert not other.exists()
