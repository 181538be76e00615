"""Upload stores what was chosen and typed, or nothing."""

import shutil
import tomllib

import pandas as pd
import pytest
from playwright.sync_api import expect

from streamcut.data.errors import InputError
from streamcut.pages.shared import typed
from tests.browser.steps import choose, go_to, verdict
from tests.support.driving import settle
from tests.support.files import write_scores
from tests.support.reading import LABELS, SHUFFLED, TABLE, A, B, save


@pytest.fixture
def folder(tmp_path):
    return write_scores(tmp_path / "files", samples=300).parent


def name_of(page, stream):
    field = page.get_by_test_id("stTextInput").filter(has_text=f"Stream in {stream}.npz")
    return field.get_by_role("textbox")


def add(page, folder, *streams):
    page.locator("input[type=file]").first.set_input_files([folder / f"{s}.npz" for s in streams])
    for stream in streams:
        expect(name_of(page, stream)).to_be_visible()
    settle(page)


def remove(page, stream):
    page.get_by_role("button", name=f"Remove {stream}.npz").click()
    expect(name_of(page, stream)).to_have_count(0)
    settle(page)


def drop(page, stream):
    choose(page, "Streams to drop", stream)
    page.keyboard.press("Escape")


def expect_refusal(page, cause):
    page.get_by_role("button", name="Compare").click()
    expect(page.get_by_test_id("stAlert").filter(has_text=cause)).to_be_visible()
    settle(page)


def stored(workspace, name):
    return tomllib.loads((workspace / "studies" / name / "study.toml").read_text())


def test_choices_outlast_changes_to_the_files(visit, scratch_server, scratch_workspace, folder):
    page = visit(f"{scratch_server.url}/upload")
    add(page, folder, "bone_motion", "joint", "bone")
    page.get_by_label("Study name").fill("first name")
    expect_refusal(page, "choose at least one stream")
    drop(page, "bone_motion")
    remove(page, "joint")
    add(page, folder, "joint")
    remove(page, "bone_motion")
    expect_refusal(page, "has bone_motion, but no stream has that name")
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
    loss.fill("-0.2")  # and no Enter
    page.get_by_role("button", name="Compare").dblclick()
    expect(verdict(page)).to_contain_text("Dropping bone_motion")
    study = stored(scratch_workspace, "replaced")
    assert set(study["systems"]["without_bone_motion"]) == {"joint", "limbs", "joint_motion"}
    assert [endpoint["margin_pp"] for endpoint in study["protocol"]["endpoints"]] == [-0.2, -0.2]

    go_to(page, "Upload")
    expect(page.get_by_text("was stored as replaced")).to_be_visible()
    expect(page.get_by_label("Study name")).to_have_value("uploaded")
    add(page, folder, "joint", "bone")
    assert "/upload" in page.url


def test_a_refusal_keeps_the_form(visit, scratch_server, scratch_workspace, folder):
    shutil.copy(folder / "study.toml", folder / "broken.npz")
    page = visit(f"{scratch_server.url}/upload")
    add(page, folder, "joint", "bone", "broken")
    drop(page, "bone")
    name_of(page, "joint").fill("points")
    page.get_by_label("Study name").fill("retried/")
    page.get_by_role("textbox", name="Acceptable loss").fill("70")
    expect_refusal(page, "Acceptable loss (pp) is '70'")
    page.get_by_role("textbox", name="Acceptable loss").fill("7")
    expect_refusal(page, "cannot be a name")
    page.get_by_label("Study name").fill("retried")
    expect_refusal(page, "The last upload failed")
    remove(page, "broken")
    page.get_by_role("button", name="Compare").click()
    expect(verdict(page)).to_contain_text("Dropping bone ")
    study = stored(scratch_workspace, "retried")
    assert study["systems"]["without_bone"] == {"points": 1}
    assert study["protocol"]["endpoints"][0]["margin_pp"] == -7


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
    expect(page.get_by_role("button", name="Remove b.csv.gz")).to_be_visible()
    settle(page)
    labels = page.get_by_role("region", name="Labels and groups").locator("input[type=file]")
    labels.set_input_files(save(tmp_path / "y.csv", table))
    expect(page.get_by_role("button", name="Remove y.csv")).to_be_visible()
    page.get_by_label("Study name").fill("named")
    drop(page, "b")
    expect_refusal(page, "could be the label: label, target")
    page.get_by_text("Columns, if the files leave them open").click()
    page.get_by_label("Label column").fill("target")
    expect_refusal(page, "subject (7 levels), room (4 levels)")
    page.get_by_text("Clusters, labels and fusion").click()
    page.get_by_role("textbox", name="Cluster column").fill("subject")
    page.go_back()
    expect(page.get_by_label("Study name")).to_have_count(0)
    page.go_forward()
    expect(page.get_by_text("Added earlier")).to_have_count(2)
    settle(page)
    page.get_by_role("button", name="Compare").click()
    expect(verdict(page)).to_contain_text("Dropping b")
    assert stored(scratch_workspace, "named")["samples"]["label_column"] == "target"
