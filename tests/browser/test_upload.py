"""Upload stores what was chosen and typed, or nothing."""

import re
import shutil
import tomllib

import pandas as pd
import pytest
from playwright.sync_api import expect

from streamcut.data.errors import InputError
from streamcut.data.store.bundle import read_bundle
from streamcut.data.store.workspace import Workspace
from streamcut.library.uploads import Request, Upload, new_id
from streamcut.pages.shared import typed
from streamcut.queries import catalogue
from tests.browser.steps import arrive_at, choose, go_to, verdict
from tests.support.driving import ROOT, settle
from tests.support.files import write_scores
from tests.support.reading import LABELS, SHUFFLED, TABLE, A, B, save


@pytest.fixture
def folder(tmp_path):
    return write_scores(tmp_path / "files", samples=300).parent


def name_of(page, stream):
    label = page.get_by_text(f"Stream in {stream}.npz", exact=True)
    return page.get_by_test_id("stTextInput").filter(has=label).get_by_role("textbox")


def add(page, folder, *streams):
    page.locator("input[type=file]").first.set_input_files([folder / f"{s}.npz" for s in streams])
    for stream in streams:
        arrive_at(name_of(page, stream))


def remove(page, stream):
    page.get_by_role("button", name=f"Remove {stream}.npz").click()
    expect(name_of(page, stream)).to_have_count(0)
    settle(page)


def drop(page, stream):
    choose(page, "Streams to drop", stream)
    page.keyboard.press("Escape")


def read(page):
    page.get_by_role("button", name="Read the files").click()


def alert(page, text):
    return page.get_by_test_id("stAlert").filter(has_text=text)


def expect_refusal(page, cause):
    read(page)
    arrive_at(alert(page, cause))


def store(page):
    button = page.get_by_role("button", name=re.compile("^Store and"))
    expect(button).to_be_enabled()
    settle(page)
    button.dblclick()


def add_to(page, uploader, file):
    page.get_by_role("region", name=uploader).locator("input[type=file]").set_input_files(file)
    arrive_at(page.get_by_role("button", name=f"Remove {file.name}").last)


def stored(workspace, name):
    return tomllib.loads((workspace / "studies" / name / "study.toml").read_text())


def test_choices_outlast_changes_to_the_files(visit, scratch_server, scratch_workspace, folder):
    page = visit(f"{scratch_server.url}/upload")
    add(page, folder, "bone_motion", "joint", "bone")
    page.get_by_label("Study name").fill("first name")
    expect_refusal(page, "Choose at least one stream")
    drop(page, "bone_motion")
    remove(page, "joint")
    add(page, folder, "joint")
    remove(page, "bone_motion")
    expect_refusal(page, "No stream is named bone_motion now")
    add(page, folder, "bone_motion", "joint_motion")
    name_of(page, "bone").fill("Joint")
    expect_refusal(page, "the same name")
    name_of(page, "bone").fill("limbs")
    loss = page.get_by_role("textbox", name="Acceptable loss")
    loss.fill("3")
    go_to(page, "Studies")
    expect(loss).to_have_count(0)
    go_to(page, "Upload")
    expect(loss).to_have_value("3")
    expect(name_of(page, "bone")).to_have_value("limbs")
    remove(page, "joint")
    add(page, folder, "joint")
    page.get_by_label("Study name").fill("replaced")
    page.go_back()
    expect(loss).to_have_count(0)
    page.go_forward()
    expect(page.get_by_label("Study name")).to_have_value("replaced")
    settle(page)
    page.get_by_role("button", name="Read the files").dblclick()
    arrive_at(page.get_by_text("300 samples of 8 classes, in 4 streams"))
    expect(page.get_by_text("once it is stored as")).to_contain_text("“replaced”")
    assert "replaced" not in catalogue.list_studies(Workspace(scratch_workspace))
    loss.fill("-0.2")  # and no Enter
    page.get_by_role("button", name="Store and compare").click()
    expect(alert(page, "The form has changed")).to_be_visible()
    read(page)
    store(page)
    expect(verdict(page)).to_contain_text("Dropping bone_motion")
    study = stored(scratch_workspace, "replaced")
    assert set(study["systems"]["without_bone_motion"]) == {"joint", "limbs", "joint_motion"}
    assert [endpoint["margin_pp"] for endpoint in study["protocol"]["endpoints"]] == [-0.2, -0.2]

    go_to(page, "Upload")
    expect(page.get_by_text("was stored as replaced")).to_be_visible()
    expect(page.get_by_label("Study name")).to_have_value("uploaded")
    page.get_by_label("Study name").fill("Replaced")
    page.keyboard.press("Enter")
    add(page, folder, "joint", "bone")
    expect(alert(page, "A study named Replaced exists already")).to_be_visible()
    assert "/upload" in page.url


def test_a_refusal_and_its_form_outlast_a_reload(visit, scratch_server, scratch_workspace, folder):
    page = visit(f"{scratch_server.url}/upload")
    add(page, folder, "joint", "bone")
    add_to(page, "Score files", shutil.copy(folder / "study.toml", folder.parent / "joint.npz"))
    expect(name_of(page, "joint (2)")).to_have_value("")
    name_of(page, "joint (2)").fill("points")
    drop(page, "bone")
    name_of(page, "joint").fill("points")
    page.get_by_label("Study name").fill("retried/")
    page.get_by_role("textbox", name="Acceptable loss").fill("70")
    expect_refusal(page, "Correct “Study name” and “Acceptable loss (pp)”")
    field = page.get_by_test_id("stVerticalBlock").filter(has=page.get_by_label("Study name")).last
    expect(field).to_contain_text("A name starts with a letter or digit")
    page.get_by_role("textbox", name="Acceptable loss").fill("7")
    page.get_by_label("Study name").fill("retried")
    expect_refusal(page, "cannot be read as")
    page.reload()
    expect(page.get_by_text("Seeds: 2 of points")).to_be_visible()
    expect(alert(page, "The last upload failed")).to_contain_text("joint (2).npz: cannot be read")
    settle(page)
    page.get_by_role("button", name="Remove joint (2).npz").click()
    page.get_by_text("Weights and costs").click()
    page.get_by_label("Weight of points").fill("3")
    expect_refusal(page, "Give every stream a weight")
    page.get_by_label("Weight of bone").fill("1")
    page.get_by_role("textbox", name="Required saving").fill("60")
    read(page)
    store(page)
    expect(verdict(page)).to_contain_text("Dropping bone ")
    study = stored(scratch_workspace, "retried")
    assert study["systems"]["all_streams"] == {"points": 3, "bone": 1}
    assert study["protocol"]["endpoints"][0]["margin_pp"] == -7
    assert study["protocol"]["required_saving_percent"] == 60


def test_a_bundle_opens_and_an_abandoned_upload_goes(
    visit, scratch_server, scratch_workspace, folder
):
    bundle = ROOT / "tests/bundle_v1/earlier.zip"
    options = {"files": {"a": "a.npy", "b": "b.npy"}, "drop": ["b"], "name": "abandoned"}
    abandoned = Upload(Workspace(scratch_workspace), new_id())
    abandoned.save(Request.parse({"files": [], "scores": options}))
    page = visit(f"{scratch_server.url}/upload")
    page.locator(f".st-key-left-{abandoned.id}").get_by_role("button", name="Remove").click()
    expect(page.get_by_text("abandoned")).to_have_count(0)
    assert not abandoned.folder.exists()
    page.get_by_text("A bundle", exact=True).click()
    add_to(page, "Bundle", bundle)
    page.get_by_label("Study name").fill("opened")
    page.get_by_role("textbox", name="Seal").fill(read_bundle(bundle)[1].upper())
    read(page)
    expect(page.get_by_text("The bundle has the seal that you gave")).to_be_visible()
    store(page)
    expect(alert(page, "was stored as opened")).to_be_visible()
    expect(alert(page, "written under those of Streamcut 0.2")).to_be_visible()


@pytest.mark.parametrize(("text", "value"), [(" −0.2 ", -0.2), (".5", 0.5), ("1e-1", 0.1)])
def test_a_typed_number(text, value):
    assert typed.number("Loss", text, -50, 50) == value


@pytest.mark.parametrize("text", ["1,5", "1_0", "nan", "1 pp", "51", "", "1e999", "2.5"])
def test_what_is_not_a_whole_number_in_range(text):
    with pytest.raises(InputError, match=f"Frames is '{text}'"):
        typed.whole_number("Frames", text, 0, 50)


def test_columns_and_cluster_are_named_after_a_refusal(
    visit, scratch_server, scratch_workspace, tmp_path
):
    table = TABLE.assign(label=B.argmax(1), target=LABELS, room=SHUFFLED % 4)
    files = [save(tmp_path / f"{n}.csv.gz", pd.DataFrame(s)) for n, s in (("a", A), ("b", B))]
    page = visit(f"{scratch_server.url}/studies")
    go_to(page, "Upload")
    page.locator("input[type=file]").first.set_input_files(files)
    arrive_at(page.get_by_role("button", name="Remove b.csv.gz"))
    add_to(page, "Labels and groups", save(tmp_path / "y.csv", table))
    page.get_by_label("Study name").fill("named")
    page.get_by_text("One model against another").click()
    for side, stream in (("Reference (old)", "a"), ("Candidate (new)", "b")):
        choose(page, side, stream)
        page.keyboard.press("Escape")
    expect_refusal(page, "y.csv: has several columns that could be the label: label, target")
    page.get_by_label("Label column").fill("target")  # the refusal has opened its fold
    expect_refusal(page, "such as the subject, as “Cluster column”")
    # The page's last scroll to a refusal, which would close a list, comes before this timer ends.
    page.evaluate("new Promise(done => setTimeout(done, 900))")
    page.get_by_role("textbox", name="Cluster column").fill("subject")
    page.get_by_role("textbox", name="Claimed figures").fill("a = 89.10")
    page.get_by_role("button", name="Add an endpoint").click()
    choose(page, "Measure", "Cap on newly wrong")
    page.get_by_role("textbox", name="Cap (%)").fill("40")
    page.get_by_role("textbox", name="Within group").fill("room")
    go_to(page, "Studies")
    expect(page.get_by_label("Study name")).to_have_count(0)
    page.go_back()
    expect(page.get_by_text("Added:")).to_have_count(2)
    settle(page)
    read(page)
    store(page)
    page.wait_for_url(re.compile(r"/\?study=named"), wait_until="commit")
    study = stored(scratch_workspace, "named")
    assert study["samples"]["label_column"] == "target"
    cap = {"metric": "newly_wrong", "each": "room", "margin_pp": -40}
    assert study["protocol"]["endpoints"][2].items() >= cap.items()
    assert (study["protocol"]["candidate"], study["claims"]) == ("b", {"a": "89.10"})
