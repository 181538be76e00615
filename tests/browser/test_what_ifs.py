"""What-ifs are marked on each page and in each download, and a required saving counts in them."""

import pandas as pd
from playwright.sync_api import expect

from tests.browser.steps import turn_to, verdict
from tests.test_counting_timing import LENIENT, SLOWER, require_saving, timing_file, with_networks
from tests.test_latency import TIMES

OTHER_PAIR = "This is full4 against full4; the study judges stream3 against full4."


def download(page, label, index=0):
    with page.expect_download() as started:
        page.get_by_role("button", name=label).nth(index).click()
    return started.value.path()


def test_what_ifs_are_marked_in_downloads(visit, server):
    page = visit(f"{server.url}/robustness?study=scores")
    headings = pd.read_csv(download(page, "CSV")).columns
    assert ("What-if" in headings, "Simulated data" in headings) == (False, True)
    assert "{l}{Simulated data. " in download(page, "LaTeX").read_text()
    turn_to(page, "/robustness?study=scores&candidate=full4")
    expect(page.get_by_text(OTHER_PAIR)).to_be_visible()
    assert set(pd.read_csv(download(page, "CSV"))["What-if"]) == {OTHER_PAIR}
    assert f"{{l}}{{What-if. {OTHER_PAIR}}}" in download(page, "LaTeX").read_text()
    for view, mark in (
        ("classes?candidate=full4", OTHER_PAIR),
        ("robustness?cluster=(each+sample)", "the study clusters by setup"),
        ("?margin.top1=-3", "margins are not the study's"),
    ):
        turn_to(page, f"/{view}&study=scores")
        assert mark in pd.read_csv(download(page, "CSV"))["What-if"][0]


def test_a_required_saving_counts_in_what_ifs(
    visit, scratch_server, scratch_workspace, in_scratch, scores
):
    scores.write_text(scores.read_text() + LENIENT)
    in_scratch("run", with_networks(scores), "--set", "name=timed")
    for times, protocol in ((SLOWER, "resident"), (TIMES, "quick")):
        file = timing_file(scratch_workspace, "timed", times, protocol)
        in_scratch("latency", "timed", "--load", file)
    page = visit(f"{scratch_server.url}/latency?study=timed")
    expect(page.get_by_text("Resident protocol on")).to_be_visible()
    assert not any(t in page.get_by_test_id("stMain").inner_text() for t in ("Required", "bove 20"))

    in_scratch("run", require_saving(scores), "--set", "name=timed")
    page = visit(f"{scratch_server.url}/latency?study=timed")
    expect(page.get_by_test_id("stMetric").last).to_contain_text("Not met")
    turn_to(page, "/robustness?study=timed")
    sweep = pd.read_csv(download(page, "CSV", 2))
    assert (sweep["On top-1 accuracy"].iloc[-1], set(sweep["Study"])) == ("Met", {"Not met"})
    turn_to(page, "/explore?study=timed&explore=Weights")
    expect(page.locator(".st-key-_explored")).to_contain_text("What-if, with hindsight: not met")
    turn_to(page, "/?study=timed&candidate=full4")
    expect(verdict(page)).to_contain_text("What-if: inconclusive")
