"""The report in a browser that has no network."""

from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pytest
from playwright.sync_api import expect

import streamcut
from tests.browser.steps import AWKWARD, expect_address, verdict

NAMES = ["twin", "twin", f"</script>{AWKWARD}", *"abc"]
_CLICK_ON_COUNTS = """() => [...document.querySelectorAll(':is(.number, li) .opens')]
    .filter((_, place) => place < 10 || place % 7 === 0)
    .map(count => {
        count.click();
        document.querySelector('dialog').close();
        return [count.textContent, document.querySelector('dialog h2').textContent];
    })"""


@pytest.fixture
def offline(browser, tmp_path):
    """Opens a result's report. It may ask for nothing else, and complain of nothing."""
    contexts, requests, complaints, path = [], [], [], tmp_path / "report.html"

    def open_report(result, **settings):
        result.report(path)
        contexts.append(browser.new_context(offline=True, **settings))
        page = contexts[-1].new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.goto(path.as_uri())
        return page

    yield open_report
    for context in contexts:
        context.close()
    assert (set(requests), complaints) == ({path.as_uri()}, [])


def move(page, endpoint, steps):
    """To so many steps of 0.05 pp below 0."""
    slider = page.locator("#margins input").nth(endpoint)
    slider.fill(str(int(slider.get_attribute("max")) - steps))


def headline(page):
    return page.locator(".verdict:visible strong").inner_text().rstrip(".")


def saved_svg(page, title):
    with page.expect_download() as started:
        page.get_by_role("button", name=f"Download as SVG: {title}").click()
    return " ".join(ElementTree.parse(started.value.path()).getroot().itertext())


def test_the_verdict_tips_where_the_dashboard_s_does(offline, visit, server, stocked):
    page = offline(streamcut.load("scores", stocked))
    own, slider = headline(page), page.get_by_role("slider")
    place = slider.bounding_box()
    seen = slider.evaluate(
        """slider => Array.from({length: slider.max}, (_, steps) => {
            slider.value = slider.max - steps;
            slider.dispatchEvent(new Event('input', {bubbles: true}));
            return document.querySelector('.verdict.shown strong').textContent;
        })"""
    )
    labels = [label.lower().removeprefix("what-if: ").rstrip(".") for label in seen]
    tips = [steps for steps in range(1, len(seen)) if labels[steps] != labels[steps - 1]]
    assert [labels[steps] for steps in (0, *tips)] == ["not met", "inconclusive", "met"]

    dashboard = visit(f"{server.url}/?study=scores&margin.top1={(1 - tips[0]) / 20}")
    dashboard.get_by_role("slider").first.focus()
    for before, steps in pairwise([tips[0] - 1, tips[0] - 1, tips[0], tips[1] - 1, tips[1]]):
        for _ in range(steps - before):
            dashboard.keyboard.press("ArrowLeft")
        expect_address(dashboard, study="scores", **{"margin.top1": f"{-steps / 20}"})
        expect(verdict(dashboard)).to_contain_text(seen[steps].rstrip("."))
    for tip in tips:
        move(page, 0, tip - 1)
        slider.press("ArrowLeft")
        assert (headline(page), slider.bounding_box()) == (seen[tip].rstrip("."), place)
        row = page.locator("#table-endpoints td").all_inner_texts()
        assert labels[tip].capitalize() in row
    page.locator("#verdict .plot").first.scroll_into_view_if_needed()
    expect(page.locator("#verdict .annotation")).to_contain_text(": met")
    slider.press("End")
    expect(page.locator("#table-endpoints")).to_contain_text("Not met")

    drawing = saved_svg(page, "Each endpoint")
    assert "What-if" in drawing and ": not met" in drawing
    page.locator("#what-if-bar").get_by_role("button", name="Reset").click()
    assert headline(page) == own and not page.locator("#what-if-bar").is_visible()
    drawing = saved_svg(page, "Each endpoint")
    assert "Simulated data" in drawing and "What-if" not in drawing


@pytest.fixture(scope="module")
def study():
    """A result, and its samples as worked out here."""
    rng = np.random.default_rng(3)
    labels, rooms = rng.integers(0, len(NAMES), 1500), rng.integers(1, 13, 1500)
    common = 1.5 * np.eye(len(NAMES))[labels] + rng.normal(size=(1500, len(NAMES)))
    scores = {name: (common + rng.normal(size=common.shape)).astype("f4") for name in "xyz"}
    result = streamcut.compare(
        scores, labels, drop="z", groups={"room": rooms}, class_names=NAMES, margin=3
    )
    before, after = sum(scores.values()).argmax(1), (scores["x"] + scores["y"]).argmax(1)
    outcomes = {
        "Lost": (before == labels) & (after != labels),
        "Gained": (before != labels) & (after == labels),
        "Changed": before != after,
    }
    return result, labels, rooms, outcomes


def opened(page):
    """The ids in the list of samples, which is then closed."""
    while (more := page.locator("dialog .more")).is_visible():
        more.click()
    ids = page.locator("dialog td:first-child").all_inner_texts()
    assert page.locator("dialog h2").inner_text().split()[0] == f"{len(ids):,}"
    page.keyboard.press("Escape")
    return [int(text) for text in ids]


def column(page, table, heading):
    headings = page.locator(f"#table-{table} th").all_text_contents()
    return page.locator(f"#table-{table} td:nth-child({headings.index(heading) + 1})")


def test_counts_open_their_samples_tables_sort_and_margins_move_the_saving(offline, study):
    result, labels, rooms, outcomes = study
    page = offline(result, viewport={"width": 800, "height": 400})
    page.locator(".tallies li", has_text="Changed").locator("button").click()
    assert opened(page) == np.flatnonzero(outcomes["Changed"]).tolist()
    counts, titles = zip(*page.evaluate(_CLICK_ON_COUNTS), strict=True)
    assert len(counts) > 20 and counts == tuple(title.split()[0] for title in titles)

    second_twin = column(page, "classes", "Class").all_inner_texts().index("twin #1")
    column(page, "classes", "Lost").nth(second_twin).locator("button").press("Enter")
    assert opened(page) == np.flatnonzero(outcomes["Lost"] & (labels == 1)).tolist()
    flipped = outcomes["Lost"] | outcomes["Gained"]
    page.locator("#table-classes").get_by_text(NAMES[2], exact=True).click()
    assert opened(page) == np.flatnonzero(flipped & (labels == 2)).tolist()
    page.locator("#groups .plot").scroll_into_view_if_needed()
    page.locator("#groups .bars .point").first.click(force=True)
    assert opened(page) == np.flatnonzero(flipped & (rooms == 1)).tolist()
    assert page.evaluate("window.ran") is None

    for heading in ("Difference (pp)", "Group: room"):
        for is_descending in (False, True):
            page.locator("#table-groups th", has_text=heading).locator("button").press("Enter")
            values = [float(text) for text in column(page, "groups", heading).all_inner_texts()]
            assert values == sorted(values, reverse=is_descending)
    column(page, "groups", "Gained").first.locator("button").click()
    assert opened(page) == np.flatnonzero(outcomes["Gained"] & (rooms == 12)).tolist()

    shown = set()
    for steps in ((100, 100), (100, 30), (40, 100), (1, 100)):
        margins = {}
        for place, name in enumerate(result.endpoints["name"]):
            move(page, place, steps[place])
            margins[name] = round(0.05 * steps[place], 2)
        answer = result.what_if(search="cascade", margin=margins).search
        figure = page.locator("#finding-cheapest .figure:visible").inner_text()
        assert (f"Saves {answer.cost.saving:.1%}" if answer.found else "The reference") in figure
        assert headline(page) == "What-if: " + result.what_if(margin=margins).verdict.replace(
            "_", " "
        )
        shown.add(figure)
    assert len(shown) == 4


def test_it_reads_on_a_phone_without_javascript(offline, study):
    page = offline(study[0], java_script_enabled=False, viewport={"width": 390, "height": 800})
    assert headline(page).lower() == study[0].verdict.replace("_", " ")
    expect(page.locator("#table-classes tbody tr")).to_have_count(len(NAMES))
    expect(page.locator("input:visible, .chart:visible")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
