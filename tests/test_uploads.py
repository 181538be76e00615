"""An upload is read before it is stored, speaks of the user's files, and leaves nothing behind."""

import io
import re

import numpy as np
import pytest

import streamcut
from streamcut.data.errors import InputError
from streamcut.data.store.bundle import write_bundle
from streamcut.data.store.removal import remove_unused
from streamcut.data.store.workspace import Workspace
from streamcut.library import bundles, uploads
from streamcut.library.upload_job import take_upload
from streamcut.library.uploads import AddedFile, Request, Stored, Upload, new_id
from streamcut.pipeline.execution import jobs
from streamcut.views.upload_preview import Preview
from tests.support.driving import ROOT

LABELS = np.arange(200) % 4


@pytest.fixture
def upload(tmp_path, monkeypatch):
    """Its jobs run in this process."""

    def launch(workspace, kind, study, upload):
        take_upload(workspace, jobs.new_job(workspace, kind, study, upload=upload))

    monkeypatch.setattr(jobs, "launch", launch)
    return Upload(Workspace(tmp_path / "workspace"), new_id())


def scores(seed, skill=2.0, **more):
    logits = skill * np.eye(4)[LABELS] + np.random.default_rng(seed).normal(size=(200, 4))
    np.savez(buffer := io.BytesIO(), logits=logits, **more)
    return buffer.getvalue()


def added(name, role="scores"):
    return AddedFile(id=new_id(), role=role, name=name, shown=name, size=1)


A, B, SPARE = added("mine.npz"), added("../their <best>.npz"), added("held out.npz", "validation")
GOOD = {A.id: scores(0, labels=LABELS), B.id: scores(1, labels=LABELS)}


def request(*more_files, **options):
    options = {"name": "sent", "files": {"a": A.path, "b": B.path}, **(options or {"drop": ["b"]})}
    return Request.parse({"files": [A, B, *more_files], "scores": options})


def test_reading_stores_nothing_and_tells_nothing_of_the_result(upload):
    previews = []
    for skill in (1.0, 9.0):
        upload.start_reading(request(), GOOD | {B.id: scores(1, skill, labels=LABELS)})
        previews.append(upload.load(Preview))
        assert not upload.workspace.database.exists()
        upload.remove()
    assert previews[0] == previews[1]
    assert [row["File"] for row in previews[0].files] == [A.name, B.name]
    assert list(upload.workspace.uploads.iterdir()) == []


def test_only_what_was_read_is_stored_and_its_study_file_runs(upload):
    upload.start_reading(request(), GOOD)
    with pytest.raises(InputError, match="changed or removed"):
        upload.start_storing(request(drop=["a"]))
    upload.start_storing(request())
    assert upload.load(Stored).study == "sent"
    assert [path.name for path in upload.folder.iterdir()] == ["stored.json"]
    root = upload.workspace.root
    stored = streamcut.load("sent", root)
    files = {origin["file"] for origin in stored.evidence.source.provenance().values()}
    assert files == {"mine.npz", "_their _best_.npz"}
    again = streamcut.run(root / "studies/sent/study.toml", workspace=root)
    assert again.study.key == stored.study.key


@pytest.mark.parametrize(
    ("contents", "options", "message"),
    [
        ({A.id: scores(0), B.id: scores(1)}, {}, "Give “Labels and groups”"),
        ({B.id: scores(1, 0, labels=LABELS)}, {}, f"{B.name}: is at chance.*“Allow at chance"),
        ({A.id: scores(0, labels=LABELS + 1)}, {}, "mine.npz: .*“Labels count from” to 1"),
        ({}, {"drop": ["b"], "samples": {"groups": {"g": "(x)"}}}, "“Take it from the ids”"),
        (
            {},
            {"search": True, "validation": dict.fromkeys("ab", SPARE.path)},
            "“Validation labels”",
        ),
    ],
)
def test_a_refusal_names_the_users_files_and_the_pages_controls(upload, contents, options, message):
    with pytest.raises(InputError):
        upload.start_reading(request(SPARE, **options), GOOD | {SPARE.id: scores(2)} | contents)
    job, state = upload.last_job()
    assert state == "failed" and re.search(message, job.message)
    assert not re.search(r"--|\[samples|scores-|workspace", job.message)


def test_seeds_and_validation_files_are_shown_by_their_names(upload):
    again = added("mine.npz").replace(shown="mine (2).npz")
    spares = [SPARE, added("held out too.npz", "validation")]
    sent = request(
        again,
        *spares,
        files={"a": [A.path, again.path], "b": B.path},
        validation={"a": spares[0].path, "b": spares[1].path},
        search=True,
    )
    more = {file.id: scores(n, labels=LABELS) for n, file in enumerate([again, *spares], 2)}
    upload.start_reading(sent, GOOD | more)
    preview = upload.load(Preview)
    assert preview.summary.startswith("200 samples of 4 classes, in 2 streams under 2 seeds")
    taken_as = {row["File"]: row["Taken as"] for row in preview.files}
    assert (taken_as["mine (2).npz"], taken_as[SPARE.name]) == ("a (run 2)", "Validation: a")
    upload.start_storing(sent)
    assert upload.load(Stored).opens == "search"
    assert streamcut.load("sent", upload.workspace.root).study.search_plan.validation_samples == 200


def test_a_bundles_preview_withholds_its_answer_and_its_claims(upload):
    upload.start_reading(sent := request(search=True, claims={"a": "81.5"}), GOOD)
    assert "Claims: a = 81.5" in (typed := upload.load(Preview).choices)
    upload.start_storing(sent)
    gathered = bundles.gather(streamcut.load("sent", upload.workspace.root))
    seal, file = write_bundle(gathered, buffer := io.BytesIO()), added("sent.zip", "bundle")
    opening = Upload(upload.workspace, new_id())
    sent = Request.parse({"files": [file], "bundle": {}})
    opening.start_reading(sent, {file.id: buffer.getvalue()})
    assert (opening.load(Preview).seal, opening.load(Preview).choices) == (seal, typed[:-1])
    assert typed[1] == "Candidate: the cheapest cascade that a search certifies"


def test_a_bundle_with_another_seal_is_refused(upload):
    file = added("theirs.zip", "bundle")
    sent = Request.parse({"files": [file], "bundle": {"seal": "0" * 64}})
    with pytest.raises(InputError, match=r"^theirs\.zip: .*its seal does not match"):
        upload.start_reading(sent, {file.id: (ROOT / "tests/bundle_v1/earlier.zip").read_bytes()})
    assert upload.load(Preview) is None


def test_removing_what_is_unused_takes_unfinished_uploads_alone(upload):
    upload.start_reading(request(), GOOD)
    (theirs := upload.workspace.uploads / "holiday.jpg").touch()
    assert [listed for listed, _ in uploads.unfinished(upload.workspace)] == [upload]
    remove_unused(upload.workspace)
    assert list(upload.workspace.uploads.iterdir()) == [theirs]
    with pytest.raises(InputError, match=r"mine\.npz is no longer on the server"):
        upload.start_reading(request(), {})
