"""From a verdict that lacks data to its plan, and back."""

import re

from playwright.sync_api import expect

from tests.browser.steps import expect_address, verdict


def test_the_verdict_leads_to_the_plan_that_it_quotes(visit, server):
    moved = {"study": "scores", "margin.top1": "-1"}
    page = visit(f"{server.url}/?study=scores&margin.top1=-1")
    line = page.get_by_text("would settle it")
    needed = re.search(r"about \d+ setups of this size", line.inner_text())[0]
    page.get_by_test_id("stMain").get_by_role("link", name="Plan").click()
    expect(verdict(page)).to_contain_text(f"a new study with {needed}")
    expect_address(page, "plan", **moved)
    for typed, answer in (("2,000", "whole numbers"), ("2000", "setups of 2,000 samples")):
        page.get_by_role("textbox", name="Samples in each").fill(typed)
        page.keyboard.press("Enter")
        expect(verdict(page)).to_contain_text(answer)
        expect_address(page, "plan", samples=typed, **moved)
    page.get_by_text("Assumptions", exact=True).click()
    expect(verdict(page)).to_contain_text("If the assumptions hold")
