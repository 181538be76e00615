"""What a visitor does on any page."""

import re
from urllib.parse import parse_qsl, urlsplit

from playwright.sync_api import expect

from tests.support.driving import settle

AWKWARD = (
    '=**b** <img src=x onerror="window.ran=1"> [l](http://127.0.0.1:1) $x$ :red[r] :smile: '
    '</script> "q" \\a'
)
_SHOWS_A_HAND = """async ([x, y]) => {
    for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
    return getComputedStyle(document.elementFromPoint(x, y)).cursor === 'pointer';
}"""


def verdict(page):
    return page.get_by_test_id("stAlert").first


def expect_address(page, path="", **wanted):
    """The whole address, but for the version and its content unless they are named."""
    page.wait_for_url(
        lambda url: _address(url, wanted) == (f"/{path}", wanted), wait_until="commit"
    )
    settle(page)


def _address(url, named):
    parts, unnamed = urlsplit(url), {"version", "content"} - named.keys()
    return parts.path, {k: v for k, v in parse_qsl(parts.query) if k not in unnamed}


def expect_choice(page, label, option):
    expect(page.get_by_role("combobox", name=label).first).to_have_value(option)
    settle(page)


def go_to(page, title):
    page.locator(".st-key-menu").get_by_text(title, exact=True).click()


def press_count(table, row, nth):
    """A table is drawn on a canvas, so its buttons are found where the cursor becomes a hand."""
    table.scroll_into_view_if_needed()
    box, page, was_on_one = table.bounding_box(), table.page, False
    y = box["y"] + 52 + 35 * row
    for x in range(int(box["x"]) + 60, int(box["x"] + box["width"]), 14):
        page.mouse.move(x, y)
        is_on_one = page.evaluate(_SHOWS_A_HAND, [x, y])
        if is_on_one and not was_on_one and (nth := nth - 1) < 0:
            return page.mouse.click(x + 8, y)  # the hand shows a little before the button begins
        was_on_one = is_on_one
    raise AssertionError("the row has too few buttons")


def expect_samples(page, count):
    expect(page.get_by_text(re.compile(rf"^{count:,} samples?\b.* Click a row"))).to_be_visible()
    settle(page)


def choose(page, label, option):
    page.get_by_role("combobox", name=label).first.click()
    page.get_by_role("option", name=option, exact=True).click()
