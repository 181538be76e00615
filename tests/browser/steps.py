"""What a visitor does on any page."""

from urllib.parse import parse_qsl, urlsplit

from playwright.sync_api import expect

from tests.support.driving import settle

AWKWARD = (
    '=**b** <img src=x onerror="window.ran=1"> [l](http://127.0.0.1:1) $x$ :red[r] :smile: '
    '</script> "q" \\a'
)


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


def choose(page, label, option):
    page.get_by_role("combobox", name=label).first.click()
    page.get_by_role("option", name=option, exact=True).click()
