"""The address and the screen say the same, also after Back, a reload and a new version."""

from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.browser.steps import (
    AWKWARD,
    arrive_at,
    choose,
    expect_address,
    expect_choice,
    go_to,
    turn_to,
    verdict,
)
from tests.support.driving import settle
from tests.support.files import write_scores

MOVED = {"margin.top1": "-3"}


def link_notice(page):
    return page.get_by_test_id("stAlert").filter(has_text="This page differs from its link")


def expect_margin(page, value):
    expect(page.get_by_role("slider").first).to_have_value(value)
    settle(page)


def test_a_link_keeps_its_numbers(visit, scratch_server, in_scratch, tmp_path):
    def run(seed):
        study = write_scores(tmp_path, samples=300, seed=seed)
        in_scratch("run", study, "--set", "name=linked")

    def figures(page):
        return page.get_by_test_id("stTable").first.inner_text()

    run(seed=1)
    page = visit(f"{scratch_server.url}/?study=linked")
    expect_address(page, study="linked", version="1")
    copied, first = page.url, figures(page)
    run(seed=2)
    page.reload()
    arrive_at(page.get_by_text("This is version 1 of the study. The newest is 2"))
    assert figures(page) == first
    choose(page, "Version", "2")
    expect_address(page, study="linked", version="2")
    assert figures(page) != first

    in_scratch("remove", "linked")
    run(seed=2)
    page.goto(copied)
    expect(link_notice(page)).to_contain_text("is from another study of this name")


@pytest.mark.parametrize(
    ("label", "option", "address", "margin"),
    [
        ("Study", "awkward", {"study": "awkward"}, "-1"),
        ("Candidate", "full4", {"study": "scores", "candidate": "full4"}, "-1.5"),
    ],
)
def test_back_restores_a_whole_view(visit, server, label, option, address, margin):
    page = visit(f"{server.url}/?study=scores&margin.top1=-3")
    choose(page, label, option)
    expect_address(page, **address)
    expect_margin(page, margin)
    page.go_back()
    expect_address(page, study="scores", **MOVED)
    expect_margin(page, "-3")
    expect_choice(page, "Study", "scores")
    expect_choice(page, "Candidate", "stream3")
    page.go_forward()
    expect_margin(page, margin)
    expect_choice(page, label, option)
    expect_address(page, **address)


def test_each_page_is_as_it_was_left(visit, server):
    page = visit(f"{server.url}/?study=scores&margin.top1=-3")
    go_to(page, "Decisions")
    page.get_by_text("Flip rates").click()
    expect_address(page, "decisions", study="scores", view="Flip rates")
    page.get_by_role("button", name="both right").click()
    expect_choice(page, "Outcome", "Both right")
    page.go_back()
    expect(page.get_by_role("radio", name="Flip rates")).to_be_checked()
    expect_address(page, "decisions", study="scores", view="Flip rates")
    go_to(page, "Verdict")
    expect(verdict(page)).to_contain_text("What-if")
    expect_address(page, study="scores", **MOVED)


def test_the_address_names_the_sample_on_the_screen(visit, server):
    page = visit(f"{server.url}/clips?study=scores&outcome=All&sample=clip2")
    page.get_by_label("Id contains").fill("clip31")
    page.keyboard.press("Enter")
    expect_choice(page, "Sample", "clip31")
    expect_address(page, "clips", study="scores", outcome="All", search="clip31")
    expect(link_notice(page)).to_have_count(0)
    choose(page, "Sample", "clip312")
    expect_address(page, "clips", study="scores", outcome="All", search="clip31", sample="clip312")
    page.reload()
    expect_choice(page, "Sample", "clip312")


@pytest.mark.parametrize(
    ("path", "unknown"),
    [
        ("", {"candidate": AWKWARD, "reference": "none"}),
        ("", {"margin.top1": "nan", "margin.top5": "-1", "endpoint": "x"}),
        ("clips", {"true": "99", "level": "9", "sample": "clip-1", "outcome": ""}),
        ("latency", {"timing": "yesterday"}),
    ],
)
def test_every_unknown_value_is_named(visit, server, path, unknown):
    page = visit(f"{server.url}/{path}?study=scores&{urlencode(unknown)}")
    told = link_notice(page).inner_text().replace("\u2060", "")
    for name, value in unknown.items():
        assert f"{name} “{value[:100]}”" in told
    expect_address(page, path, study="scores")


@pytest.mark.parametrize("unknown", ["study=gone", "study=scores&version=9"])
def test_a_what_if_is_not_applied_to_a_stand_in(visit, server, unknown):
    page = visit(f"{server.url}/?{unknown}&margin.top1=-3")
    expect(link_notice(page)).to_contain_text("Left out with it: margin.top1")
    expect_margin(page, "-1.5")
    expect_address(page, study="scores", version="1")


def test_each_kind_of_control_reaches_the_address(visit, server):
    page = visit(f"{server.url}/explore?study=scores&explore=Weights&weight.joint=2")
    expect(link_notice(page)).to_contain_text("weight.joint “2” is not a number from 0 to 1")
    page.get_by_role("slider").first.press("ArrowLeft")
    expect_address(page, "explore", study="scores", explore="Weights", **{"weight.joint": "0.35"})
    turn_to(page, "/explore?study=scores&explore=Cascade&threshold=0.5&keep=joint")
    expect(link_notice(page)).to_contain_text("explore “Cascade” is not among the choices")
    expect(page.get_by_role("link", name="For a cascade")).to_be_visible()
    page.set_viewport_size({"width": 1440, "height": 2400})  # scrolling would close the list
    choose(page, "Streams", "bone_motion")
    page.wait_for_url("**keep=joint&keep=bone_motion**")
    page.keyboard.press("Escape")
    page.get_by_role("radio", name="Seeds").click()
    expect(link_notice(page)).to_have_count(0)
    turn_to(page, "/clips?study=clips&outcome=All")
    page.get_by_text("3-D", exact=True).click()
    expect_address(page, "clips", study="clips", outcome="All", in_3d="true")


def test_frames_out_of_range_start_no_timing(visit, server):
    page = visit(f"{server.url}/latency?study=scores")
    page.get_by_role("textbox", name="Frames").fill("1000")
    page.get_by_role("button", name="Start a timing").click()
    expect(page.get_by_text("Type a number from 4 to 600")).to_be_visible()
    expect(page.get_by_role("textbox", name="Frames")).to_have_value("1000")
