"""Reports and bundles for an anonymous review, searched for planted markers."""

import re
import zipfile
from datetime import datetime

import numpy as np
import pandas as pd
import pytest

import streamcut
from streamcut.data.store import writes
from streamcut.data.store.aliases import Aliases, paths_among
from streamcut.data.store.records import Note, TimingFile, Trace
from streamcut.data.store.workspace import Workspace
from tests.support.files import ensemble
from tests.test_latency import TIMES, made_up

# A user, another's home, a host, a lab's folder, a file, a note and a description.
MARKERS = "zqalice", "zqrobert", "zqnode", "zqcampus", "zqfile", "zqnote", "zqabout"
FIGURES = "verdict", "status", "earlier_looks", "paired", "cost", "samples"


def markers_in(*paths):
    contents = []
    for path in paths:
        contents += [path.name.encode(), path.read_bytes()]
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                contents += map(archive.read, archive.namelist())
    return {marker for marker in MARKERS if marker.encode() in b"\0".join(contents).lower()}


def figures(result):
    numbers = [
        {k: v for k, v in e.items() if k not in ("name", "where")} for e in result["endpoints"]
    ]
    claims = [(claim["recomputed"], claim["outcome"]) for claim in result.get("claims", ())]
    return [result[key] for key in FIGURES], numbers, claims


def add_timing_and_note(cli, workspace, name):
    study = streamcut.load(name, workspace).study
    names = {"reference": study.protocol.reference, "candidate": study.protocol.candidate}
    timing, trace = made_up(
        "resident",
        TIMES,
        pair=study.timed_pair(*names.values()),
        host="zqnode7.zqcampus.org",
        **names,
    )
    timing = timing.replace(study=name, settings={"protocol": "resident"})
    file = TimingFile(timing=timing, trace=Trace.parse(trace.to_dict("list")))
    with Workspace(workspace).write() as connection:
        writes.add_timing(connection, file.timing, file.trace)
        writes.add_note(connection, name, Note(text="zqnote", created=datetime(2027, 1, 1)))


@pytest.fixture
def planted(tmp_path, monkeypatch):
    """Score files whose places, ids, levels and default names all give their owners away."""
    monkeypatch.setenv("LOGNAME", "zqalice")
    (scores, labels), rows = ensemble(900, (0.5, 0.6)), range(900)
    ids = np.array([f"/mnt/zqcampus/zqalice/clip{row}.avi" for row in rows])
    files = [
        tmp_path / place / "zqfile.npz" for place in ("home/zqrobert/zqcampus", "zqalice/zqcampus")
    ]
    for file, logits in zip(files, scores.values(), strict=True):
        file.parent.mkdir(parents=True)
        np.savez(file, logits=logits, sample_ids=ids)
    subjects = [
        ("ZQalice", "/mnt/zqcampus/a/s", "/mnt/zqcampus/b/s", *"defg")[row % 7] for row in rows
    ]
    table = pd.DataFrame(
        {"id": np.char.add(ids, ".zqcampus"), "label": labels, "subject": subjects}
    )
    table.to_csv(tmp_path / "zqcampus.csv", index=False)
    return [*files, "--labels", tmp_path / "zqcampus.csv"]


def shared_anonymously(cli, name, folder):
    """The files, and the result that a reviewer gets from the bundle."""
    report, bundle = folder / "report.html", folder / "bundle.zip"
    for done in (
        cli("report", name, "--anonymous", "--out", report, "--tables", folder / "tables"),
        cli("bundle", name, "--anonymous", "--out", bundle),
    ):
        assert done.code == 0, done.err
    opened = cli("open", bundle, "--json", "--workspace", folder / "reviewer").json
    return [report, bundle, *(folder / "tables").iterdir()], opened


def test_no_marker_is_left_and_every_figure_is(cli, planted, workspace, tmp_path):
    first = cli("compare", *planted, "--drop", "zqalice", "--name", "zqcampus", "--json").json
    assert list(first["streams"]) == ["home_zqrobert", "zqalice"] and first["notices"]
    changes = {
        "description": "zqabout",
        "claims.zqalice": '"12.0"',
        "protocol.endpoints": '[{name="of zqalice", metric="accuracy", margin_pp=-9.0, '
        'where={subject="zqalice"}}, {name="top1", metric="accuracy", margin_pp=-5.0}]',
    }
    settings = [f"--set={key}={value}" for key, value in changes.items()]
    assert cli("run", workspace / "studies/zqcampus/study.toml", *settings).code == 0
    add_timing_and_note(cli, workspace, "zqcampus")
    own = cli("gate", "zqcampus", "--json").json
    assert (own["status"], own["cost"]["basis"]) == ("post_hoc", "measured")
    streamcut.load("zqcampus", workspace).bundle(tmp_path / "plain.zip")
    assert markers_in(tmp_path / "plain.zip") == set(MARKERS)

    files, opened = shared_anonymously(cli, "zqcampus", tmp_path / "out")
    assert markers_in(*files) == set()
    assert figures(opened) == figures(own) and "as_written" not in opened
    report = files[0].read_text()
    assert opened["protocol_digest"][:12] in report and "host 1" in report
    assert "Of 1 claimed figure, 1 differs." in report
    assert len(pd.read_csv(tmp_path / "out/tables/protocol-history.csv")) == 2
    assert {info.date_time[0] for info in zipfile.ZipFile(files[1]).infolist()} == {1980}


def test_a_search_keeps_its_answer(cli, planted, tmp_path):
    own = cli("search", *planted, "--margin", 5, "--json").json
    cli("bundle", own["study"], "--anonymous", "--out", bundle := tmp_path / "b.zip")
    opened = cli("open", bundle, "--json", "--workspace", tmp_path / "reviewer").json
    assert markers_in(bundle) == set() and own["search"]["found"]
    assert figures(opened) == figures(own) and opened["search"]["stops"] == own["search"]["stops"]


def test_a_trained_study(cli, trained, workspace, tmp_path):
    add_timing_and_note(cli, workspace, "clips")
    own = cli("gate", "clips", "--json").json
    streamcut.load("clips", workspace).bundle(tmp_path / "b.zip", anonymous=True)
    opened = cli("open", tmp_path / "b.zip", "--json", "--workspace", tmp_path / "other").json
    assert markers_in(tmp_path / "b.zip") == set() and figures(opened) == figures(own)
    assert opened["protocol_digest"] == own["protocol_digest"]


def test_a_result_that_is_not_saved_with_names_made_from_paths(planted, tmp_path):
    files = [tmp_path / place / "zqfile.npz" for place in ("zqnode/zqabout/old", "zqcampus/new")]
    for earlier, file in zip(planted, files, strict=False):
        file.parent.mkdir(parents=True)
        earlier.rename(file)
    endpoint = "top1,subject=/mnt/zqcampus/a/s"
    result = streamcut.compare(files, planted[-1], keep="zqnode_zqabout_old", endpoints=[endpoint])
    result.report(tmp_path / "r.html", anonymous=True)
    assert markers_in(tmp_path / "r.html") == set()
    with pytest.raises(streamcut.InputError, match="Save it first"):
        result.bundle(tmp_path / "b.zip", anonymous=True)


def test_levels_that_are_folders_or_addresses(cli, workspace, tmp_path):
    groups = {
        "owner": ["/scratch/zqrobert", "/scratch/zqcampus/"],
        "relative": ["zqcampus/day1", "zqcampus/day2"],
        "windows": [r"zqcampus\day1", r"zqcampus\day2"],
        "remote": ["~zqrobert/day1", "zqnode:/day2"],
        "annotator": ["zqrobert@zqcampus.org", "nobody"],
    }
    scores, labels = ensemble(300, (0.5, 0.6))
    own = streamcut.compare(
        scores,
        labels,
        keep=next(iter(scores)),
        groups={name: levels * 150 for name, levels in groups.items()},
        cluster="none",
        endpoints=["top1,owner=/scratch/ZQrobert", "top1,relative=zqcampus/day2"],
    ).save("mine", workspace)
    own.bundle(bundle := tmp_path / "b.zip", anonymous=True)
    opened = cli("open", bundle, "--json", "--workspace", tmp_path / "reviewer").json
    assert markers_in(bundle) == set() and figures(opened) == figures(own.to_dict())


def test_stand_ins_stay_distinct_and_plain_names_stay():
    aliases = Aliases(["ann"])
    assert aliases.names(["sit/stand", "2020/01/31", "banner", "annotate"]) == {}
    assert paths_among(["2020/01", "2020/02"]) == paths_among(["sit/stand", "n/a", "run"]) == []
    assert aliases.names([r"C:\x\run", "~/walk", "ann2"]) == {
        r"C:\x\run": "run",
        "~/walk": "walk",
        "ann2": "anon12",
    }
    ids = aliases.ids(["a/clip", "b/clip", "clip", "a/clip"])
    assert len({*ids.values(), "clip"}) == 3 and not any(
        re.search("[ab/]", i) for i in ids.values()
    )
