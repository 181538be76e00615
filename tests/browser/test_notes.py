"""A note is stored once, on what it was written for, or its text is still there."""

import duckdb
import pytest
from playwright.sync_api import expect

import streamcut
from streamcut.data.store.workspace import Workspace
from tests.browser.steps import arrive_at, choose, expect_choice, go_to, pick_row
from tests.support.driving import serving, settle
from tests.support.files import write_scores


@pytest.fixture(scope="module")
def add_study(scratch_workspace, tmp_path_factory):
    study = write_scores(tmp_path_factory.mktemp("noted"), samples=300)

    def add(name):
        streamcut.run(study, scratch_workspace, settings={"name": name})

    add("noted")
    return add


@pytest.fixture
def open_notes(visit, scratch_server, add_study):
    return lambda address="studies?study=noted": visit(f"{scratch_server.url}/{address}")


@pytest.fixture
def stored(scratch_workspace):
    def topics_of(text):
        with Workspace(scratch_workspace).read() as connection:
            sql = "select study, sample_id from notes where text = ?"
            return connection.execute(sql, [text]).fetchall()

    return topics_of


def editor(page):
    return page.get_by_label("Add a note")


def listed(page, text):
    return page.locator("[class*=st-key-_stored_note]").filter(has_text=text)


def save(page, text):
    editor(page).fill(text)
    page.get_by_role("button", name="Save note").click()


def expect_saved(page, text):
    arrive_at(listed(page, text))
    expect(editor(page)).to_have_value("")
    settle(page)


def test_a_double_click_saves_once(open_notes, stored):
    page = open_notes()
    for pause in (0, 40, 150):
        editor(page).fill(text := f"after {pause} ms")
        page.get_by_role("button", name="Save note").dblclick(delay=pause)
        expect_saved(page, text)
        assert stored(text) == [("noted", None)]


def test_back_keeps_text_that_still_has_the_cursor(open_notes, stored):
    page = open_notes("?study=noted")
    go_to(page, "Studies")
    for text in ("half", "half a thought"):
        editor(page).fill(text)
        page.go_back()
        expect(editor(page)).to_have_count(0)
        settle(page)
        page.go_forward()
        expect(editor(page)).to_have_value(text)
        arrive_at(page.get_by_text("Not saved yet."))
    page.get_by_role("button", name="Save note").click()
    expect_saved(page, "half a thought")
    assert stored("half a thought") == [("noted", None)]


def test_a_refused_note_keeps_its_text(open_notes, stored, scratch_workspace):
    page = open_notes()
    save(page, "x" * 10_001)
    arrive_at(page.get_by_text("it has 10,001 characters").first)
    expect(editor(page)).to_have_value("x" * 10_001)
    with duckdb.connect(scratch_workspace / "streamcut.duckdb", read_only=True):
        save(page, "while locked")
        arrive_at(page.get_by_text("is open in another program").first)
        expect(page.get_by_test_id("stCode")).to_have_text("while locked")
        expect(editor(page)).to_have_value("while locked")
    page.get_by_role("button", name="Save it again").click()
    expect_saved(page, "while locked")
    assert stored("while locked") == [("noted", None)]


def test_a_draft_stays_with_its_sample_and_a_row_can_be_clicked_again(open_notes, stored):
    page = open_notes("clips?study=noted&outcome=All")
    table = page.get_by_test_id("stDataFrame").first
    pick_row(table, 2)
    expect_choice(page, "Sample", "clip2")
    editor(page).fill("about the third")
    choose(page, "Sample", "clip5")
    expect(page.get_by_label("Add a note on clip5")).to_have_value("")
    settle(page)
    pick_row(table, 2)
    expect(page.get_by_label("Add a note on clip2")).to_have_value("about the third")
    settle(page)
    page.get_by_role("button", name="Save note").click()
    expect_saved(page, "about the third")
    assert stored("about the third") == [("noted", "clip2")]


def test_a_note_on_a_removed_study_goes_nowhere(open_notes, add_study, stored, in_scratch):
    add_study("doomed")
    page = open_notes("studies?study=doomed")
    editor(page).fill("too late")
    in_scratch("remove", "doomed")
    page.get_by_role("button", name="Save note").click()
    arrive_at(page.get_by_text("Your note on doomed was not saved"))
    expect(page.get_by_test_id("stCode")).to_have_text("too late")
    expect(editor(page)).to_have_value("")
    assert stored("too late") == []
    page.get_by_role("button", name="Discard it").click()
    expect(page.get_by_test_id("stCode")).to_have_count(0)


def test_deleting_asks_first_and_needs_permission(open_notes, visit, stored, scratch_workspace):
    page = open_notes()
    for text in ("to keep", "to delete"):
        save(page, text)
        expect_saved(page, text)
    listed(page, "to delete").get_by_role("button", name="Delete").click()
    confirm = page.get_by_role("button", name="Delete this note for good")
    expect(confirm).to_be_visible()
    assert stored("to delete") == [("noted", None)]
    confirm.dblclick(delay=100)
    expect(listed(page, "to delete")).to_have_count(0)
    expect(confirm).to_have_count(0)
    settle(page)
    assert (stored("to delete"), stored("to keep")) == ([], [("noted", None)])

    with serving(scratch_workspace, "--read-only") as guarded:
        page = visit(f"{guarded.url}/studies?study=noted")
        expect(listed(page, "to keep")).to_be_visible()
        expect(page.get_by_role("button", name="Delete")).to_have_count(0)
        expect(editor(page)).to_be_disabled()
