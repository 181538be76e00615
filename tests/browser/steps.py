"""What a visitor does on any page."""

AWKWARD = (
    '=**b** <img src=x onerror="window.ran=1"> [l](http://127.0.0.1:1) $x$ :red[r] :smile: '
    '</script> "q" \\a'
)


def verdict(page):
    return page.get_by_test_id("stAlert").first


def go_to(page, title):
    page.get_by_test_id("stSidebarNav").get_by_text(title, exact=True).click()


def choose(page, label, option):
    page.get_by_role("combobox", name=label).first.click()
    page.get_by_role("option", name=option, exact=True).click()
