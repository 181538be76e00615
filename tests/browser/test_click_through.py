"""What is clicked is what opens, and one Back returns to where it was clicked."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

import streamcut
from tests.browser.steps import (
    arrive_at,
    choose,
    drawn,
    expect_address,
    expect_choice,
    expect_samples,
    go_to,
    pick_row,
    press_count,
)
from tests.support.driving import settle

# (true class, reference says, candidate says): samples. Classes 0 and 2 have one name.
DECISIONS = {
    (0, 0, 1): 12,  # lost
    (0, 1, 2): 24,  # from one wrong label to another
    (1, 0, 1): 3,  # gained
    (2, 0, 1): 5,  # from one wrong label to another
    (2, 2, 0): 2,  # lost
    **{(c, c, c): 40 + c for c in range(3)},
}


@pytest.fixture(scope="module")
def url(scratch_server, scratch_workspace):
    labels, old, new = np.repeat(list(DECISIONS), list(DECISIONS.values()), axis=0).T
    rows = np.arange(len(labels))
    streamcut.compare(
        {"old": 9 * np.eye(3)[old] - 1, "new": 3 * np.eye(3)[new] - 1},
        labels,
        drop="old",
        class_names=["wave", "clap", "wave"],
        groups={"setup": rows % 4, "camera": rows % 2, "site": 0 * rows},
        cluster="setup",
    ).save("clicked", scratch_workspace)
    return lambda path, more="": f"{scratch_server.url}/{path}?study=clicked{more}"


def back_to(page, path, **address):
    page.go_back()
    expect(page.get_by_test_id("stMain").locator("h2").first).to_contain_text(path)
    expect_address(page, path, study="clicked", **address)


def click_mark(page, mark):
    mark.hover(force=True)
    expect(page.locator(".hovertext")).to_be_visible()
    mark.click(force=True)


def bar(page, trace, index=0):
    return page.locator(".barlayer .trace").nth(trace).locator(".point path").nth(index)


def test_a_class_opens_the_samples_that_were_counted(visit, url):
    page = visit(url("classes", "&order=By+class"))
    expect(page.locator(".scatterlayer .textpoint")).to_have_text(["wave #0"])  # beyond chance
    click_mark(page, bar(page, 1))
    expect_samples(page, 12)
    expect_choice(page, "True class", "wave #0")
    pick_row(page.get_by_test_id("stDataFrame").first, 2)
    page.wait_for_url("**sample=**")
    back_to(page, "classes", order="By class")

    table = drawn(page.get_by_test_id("stDataFrame"))
    table.locator("canvas").first.focus()
    for key in ("ArrowDown", "ArrowRight", "ArrowRight", "ArrowRight", "Enter", "Escape"):
        page.keyboard.press(key)
    press_count(table, row=2, nth=0)
    expect_samples(page, 2)
    expect_choice(page, "True class", "wave #2")
    go_to(page, "Classes")
    expect(page.get_by_role("radio", name="By class")).to_be_checked()


def test_a_segment_and_a_cell_open_their_own_samples(visit, url):
    page = visit(url("decisions"))
    click_mark(page, bar(page, 1, 1))  # the gained ones among the 20 that go from class 0 to 1
    expect_samples(page, 3)
    back_to(page, "decisions")
    page.get_by_text("Confusion difference").click()
    expect(page.locator(".textpoint")).to_have_text(["+24", "+5", "-12", "-3", "-3"])
    settle(page)
    click_mark(page, page.locator(".scatterlayer .point").nth(2))
    expect(
        page.get_by_text("the candidate says clap on 12, and the reference on 24")
    ).to_be_visible()
    back_to(page, "decisions", view="Confusion difference")


def test_a_level_belongs_to_its_group_and_back_keeps_the_grouping(visit, url):
    page = visit(url("setups", "&by=camera"))
    go_to(page, "Clips")
    expect_samples(page, 46)
    back_to(page, "setups", by="camera")
    click_mark(page, bar(page, 0, 1))
    arrive_at(page.get_by_text("8 samples: 7 lost and 1 gained"))
    expect_choice(page, "Level", "1")
    choose(page, "Group", "setup")
    expect_address(page, "clips", study="clicked", outcome="Lost or gained", group="setup")
    expect_samples(page, 17)


def test_the_first_page_has_its_name_too_and_a_notice_goes_with_a_change(visit, url):
    page = visit(url("verdict", "&colour=red"))
    notice = page.get_by_text("This page differs from its link")
    expect(notice).to_be_visible()
    expect_address(page, study="clicked")
    assert page.get_by_role("dialog").count() == 0
    page.get_by_role("slider").first.press("ArrowLeft")
    expect(notice).to_have_count(0)


def test_robustness_leads_to_its_cluster_and_explains_a_single_one(visit, url):
    page = visit(url("robustness", "&cluster=site"))
    expect(page.get_by_text("Every sample has the same site, 0, so none")).to_be_visible()
    expect(page.get_by_test_id("stPlotlyChart")).to_have_count(0)
    choose(page, "Cluster by", "camera")
    page.get_by_role("link", name="The lost and gained samples of camera").click()
    expect(page.get_by_text(re.compile(r"7 lost and [12] gained"))).to_be_visible()
    expect_choice(page, "Group", "camera")
