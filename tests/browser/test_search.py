"""The Search page, and its answer on the other pages."""

import re

import numpy as np
import pandas as pd
from playwright.sync_api import expect

import streamcut
from streamcut.data import setting_names
from streamcut.views.words import about_search
from tests.browser.steps import (
    arrive_at,
    choose,
    expect_address,
    expect_choice,
    expect_samples,
    go_to,
    press_count,
)
from tests.browser.test_upload import add, read, store, stored
from tests.browser.test_what_ifs import download
from tests.support.driving import settle
from tests.support.files import STREAMS, write_scores


def answer(page):
    return page.locator(".st-key-answer")


def expect_answer(page, result):
    expect(answer(page)).to_contain_text(
        about_search.headline(result.search, result.margins, result.cost)
    )
    settle(page)


def cost_of(page, stream):
    label = page.get_by_text(f"Cost of {stream}", exact=True)
    return page.get_by_test_id("stTextInput").filter(has=label).get_by_role("textbox")


def test_any_study_is_searched_and_its_answer_goes_along(visit, server, stocked, tmp_path):
    study = streamcut.load("scores", stocked)
    page = visit(f"{server.url}/search?study=scores")
    expect_answer(page, study.what_if(search="cascade"))
    expect(answer(page)).to_contain_text("What-if: met")
    page.get_by_role("slider").press("ArrowLeft")
    expect_answer(page, tried := study.what_if(search="cascade", margin=1))
    expect_address(page, "search", study="scores", loss="1")

    (file := tmp_path / "saved.toml").write_text(download(page, "Save as a study").read_text())
    saved = streamcut.run(file, workspace=tmp_path / "elsewhere")
    assert (saved.comparison.candidate, saved.margins) == (tried.comparison.candidate, [-0.01])

    needed = tried.evidence.streams_needed(tried.comparison.candidate)
    _, second, *idle = tried.search.order
    page.locator(".st-key-_stops .point path").nth(1).click(force=True)
    expect_samples(page, (needed == 2).sum())
    expect_choice(page, "Stopped after", second)
    expect_choice(page, "Candidate", "cascade at 1 pp")
    expect(page.get_by_text(f"after {second}, so {' and '.join(idle)} did not run")).to_be_visible()
    page.go_back()
    expect_answer(page, tried)

    choose(page, "By", "setup")
    arrive_at(page.get_by_text("The most streams run for setup"))
    setups = np.array(tried.evidence.samples.groups["setup"].values)
    hardest = pd.Series(needed).groupby(setups).mean().idxmax()
    press_count(page.get_by_test_id("stDataFrame").last, row=0, nth=0)
    expect_samples(page, (setups == hardest).sum())
    expect_choice(page, "Level", hardest)
    go_to(page, "Decisions")
    expect(page.get_by_role("button", name=f"{tried.paired.lost} lost")).to_be_visible()
    go_to(page, "Latency")
    expect(page.get_by_text("Only a study's own systems can be timed")).to_be_visible()

    go_to(page, "Search")
    expect_answer(page, tried)
    budget = page.get_by_role("textbox", name="Budget")
    for text, said in (("1,5", "Budget is '1,5'"), ("0.5", "No cascade fits the budget of 0.5")):
        budget.fill(text)
        budget.press("Enter")
        expect(page.get_by_text(said)).to_be_visible()
    budget.fill("")
    page.get_by_text("Fixed subset", exact=True).click()
    expect_answer(page, study.what_if(search="subset", margin=1))
    expect_address(page, "search", study="scores", candidate="cascade at 1 pp", kind="Fixed subset")


def test_an_uploaded_search_that_finds_nothing_passes_nowhere(
    visit, scratch_server, scratch_workspace, tmp_path
):
    page = visit(f"{scratch_server.url}/upload")
    add(page, write_scores(tmp_path, samples=100).parent, *STREAMS[:3])
    page.get_by_label("Study name").fill("sought")
    page.get_by_text("Search for the cheapest").click()
    choose(page, "Scouts", "joint_motion")
    page.keyboard.press("Escape")
    page.get_by_role("textbox", name="Budget").fill("20")
    for setting in vars(setting_names).values():  # a refusal may name any of them
        if isinstance(setting, setting_names.Setting):
            expect(page.get_by_test_id("stMain")).to_contain_text(setting.control)
    page.get_by_text("Weights and costs").click()
    for stream, cost in (("joint", "12.5"), ("bone", "10")):
        cost_of(page, stream).fill(cost)
    page.keyboard.press("Enter")
    settle(page)
    read(page)
    expect(page.get_by_text("Give every stream a cost")).to_be_visible()
    cost_of(page, "joint_motion").fill("2")
    page.get_by_label("Unit", exact=True).fill("mJ")
    read(page)
    store(page)
    expect(answer(page)).to_contain_text("Not metNo cheaper cascade is certified")
    expect(page.get_by_test_id("stMetric").nth(1)).to_contain_text("(mJ)22.5 of 22.5")
    search = stored(scratch_workspace, "sought")["protocol"]["search"]
    assert (search["budget"], search["scouts"]) == (20, ["joint_motion"])
    settle(page)
    for title in ("Verdict", "Robustness"):
        go_to(page, title)
        expect(page.get_by_role("link", name="Try another margin")).to_be_visible()
        expect(answer(page)).to_have_count(0)
        settle(page)
        assert not re.search(r"\bMet\b|: met", page.get_by_test_id("stMain").inner_text())
