"""What a visitor does on any page."""

import re
from itertools import groupby, islice
from statistics import mean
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
_TURN_TO = """address => {
    history.pushState(null, '', address);
    dispatchEvent(new PopStateEvent('popstate'));
}"""


def arrive_at(sign):
    """Until the run that draws `sign` has ended, what it replaces may be on the page too."""
    expect(sign.first).to_be_visible()
    settle(sign.page)
    expect(sign).to_be_visible()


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


def turn_to(page, address):
    """As a step in the history, which opens the address without loading the dashboard again."""
    settle(page)
    page.evaluate(_TURN_TO, address)
    page.wait_for_function("location.search.includes('content=')")  # the run's last act adds it
    settle(page)


def drawn(table):
    """A table is painted on a canvas. It describes its cells only once they have their places."""
    settle(table.page)
    expect(table.locator("canvas td").first).to_be_attached()
    return table


def pick_row(table, row):
    drawn(table).click(position={"x": 40, "y": _middle_of(row)})


def _middle_of(row):
    return 52 + 35 * row


def press_count(table, row, nth):
    """The buttons on a canvas are where the cursor becomes a hand, which is a little wider."""
    drawn(table).scroll_into_view_if_needed()
    box, page = table.bounding_box(), table.page
    y = box["y"] + _middle_of(row)

    def shows_a_hand(x):
        page.mouse.move(x, y)
        return page.evaluate(_SHOWS_A_HAND, [x, y])

    across = range(int(box["x"]) + 60, int(box["x"] + box["width"]), 14)
    buttons = (list(xs) for is_button, xs in groupby(across, shows_a_hand) if is_button)
    button = next(islice(buttons, nth, None), None)
    assert button, "the row has too few buttons"
    assert shows_a_hand(mean(button))
    page.mouse.click(mean(button), y)


def expect_samples(page, count):
    arrive_at(page.get_by_text(re.compile(rf"^{count:,} samples?\b.* Click a row")))


def choose(page, label, option):
    """An open list closes when the page moves, so that must be over."""
    box = page.get_by_role("combobox", name=label).first
    arrive_at(box)
    box.scroll_into_view_if_needed()
    box.click()
    page.get_by_role("option", name=option, exact=True).click()
