"""Two models' predicted labels: the pages give a direction, and show no scores."""

from playwright.sync_api import expect

from tests.browser.steps import verdict
from tests.test_awkward_studies import NONE, PLACE, model, replaced
from tests.test_old_against_new import judged


def test_pages_say_what_needs_scores(visit, scratch_server, scratch_workspace):
    judged(20, 120).save("predicted", scratch_workspace)
    page = visit(f"{scratch_server.url}/?study=predicted")
    expect(verdict(page)).to_contain_text("shown to be better")
    expect(page.get_by_text("aims to cover the true difference 95%")).to_be_visible()
    for name, subject in (("Clips", "A view of confidence"), ("Explore", "This view")):
        page.get_by_test_id("stSidebar").get_by_role("link", name=name).click()
        expect(page.get_by_text(f"{subject} needs scores, but old has predicted")).to_be_visible()
        expect(page.get_by_test_id("stPlotlyChart")).to_have_count(0)


def test_a_search_does_not_advise_against_a_better_model(visit, scratch_server, scratch_workspace):
    replaced(model(PLACE % 5 == 0), model(NONE, 1)).save("better", scratch_workspace)
    page = visit(f"{scratch_server.url}/search?study=better")
    expect(page.get_by_text("a search has nothing to test")).to_be_visible()
    expect(page.get_by_text("keep the reference")).to_have_count(0)
