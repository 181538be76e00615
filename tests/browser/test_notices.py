"""The Verdict page shows a result's notices under the verdict that they qualify."""

from playwright.sync_api import expect

from tests.browser.steps import turn_to, verdict
from tests.test_notices import write_loss_on_one_camera


def test_notices_follow_the_verdict_on_screen(visit, scratch_server, in_scratch, tmp_path):
    study = write_loss_on_one_camera(tmp_path)
    result = in_scratch("run", study, "--set", "name=noticed", "--json").json
    page = visit(f"{scratch_server.url}/?study=noticed")
    expect(verdict(page)).to_contain_text("Met")
    notices = page.get_by_test_id("stAlert").nth(1)
    expect(notices).to_contain_text("With camera as the cluster (4 levels)")
    expect(notices.locator("p")).to_have_text(result["notices"])
    expect(page.get_by_text("less than 22% of all may have been missed")).to_be_visible()

    turn_to(page, "/?study=noticed&margin.top1=-7")
    expect(verdict(page)).to_contain_text("What-if: met")
    expect(page.get_by_text("With camera as the cluster")).to_have_count(0)
