"""What a reviewer sees at 1280 x 800 without scrolling, and that it can be read."""

from xml.etree import ElementTree

from playwright.sync_api import expect

import streamcut
from streamcut.views import overview
from tests.browser.steps import expect_address, verdict
from tests.support.driving import settle

# The least contrast of any text in these elements, against all that is painted behind it.
_LEAST_CONTRAST = """elements => {
    const parse = colour => [...colour.match(/[\\d.]+/g).map(Number), 1].slice(0, 4);
    const over = (top, alpha, under) => under.map((u, i) => alpha * top[i] + (1 - alpha) * u);
    const light = colour => colour.map(c => c / 255)
        .map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
        .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
    const hasText = e => [...e.childNodes].some(n => n.nodeType === 3 && n.data.trim());
    const contrast = element => {
        const styles = [];
        for (let e = element; e; e = e.parentElement) styles.unshift(getComputedStyle(e));
        const ground = styles.map(s => parse(s.backgroundColor))
            .reduce((under, top) => over(top, top[3], under), [255, 255, 255]);
        const ink = parse(styles.at(-1).color);
        const alpha = styles.reduce((product, s) => product * s.opacity, ink[3]);
        const ratio = light(over(ink, alpha, ground)) / light(ground);
        return [Math.max(ratio, 1 / ratio), element.textContent];
    };
    return elements.flatMap(e => [e, ...e.querySelectorAll('*')]).filter(hasText).map(contrast)
        .sort((a, b) => a[0] - b[0])[0];
}"""


def expect_findings(page, result):
    for finding in overview.all_findings(result):
        row = page.locator(f".st-key-finding-{finding.topic}")
        for text in (finding.title, finding.figure, finding.text, finding.mark):
            expect(row).to_contain_text(text)
        expect(row).to_be_in_viewport(ratio=1)
    settle(page)


def test_the_whole_answer_is_in_view_and_leads_to_its_evidence(visit, server, stocked):
    result = streamcut.load("scores", stocked)
    page = visit(f"{server.url}/?study=scores")
    page.set_viewport_size({"width": 1280, "height": 800})
    expect(verdict(page)).to_contain_text("top-1 accuracy by −0.70 percentage points (pp)")
    expect_findings(page, result)
    assert "top1" not in page.get_by_test_id("stMain").inner_text()
    panel = page.locator(".st-key-margins")
    expect(panel).to_be_in_viewport(ratio=1)
    expect(panel).to_contain_text("Bound −1.42 pp")

    slider = page.get_by_test_id("stSlider")
    before = slider.bounding_box()
    page.get_by_role("slider").press("Home")
    expect(panel).to_contain_text("What-if −5.0 pp")
    expect(page.get_by_role("button", name="Reset margins")).to_be_visible()
    expect_findings(page, tried := result.what_if(margin=5))
    assert overview.cheapest(tried) != overview.cheapest(result)
    assert slider.bounding_box() == before

    links = page.locator("[class*=st-key-finding-]").get_by_role("link")
    paths = [link.get_attribute("href").partition("?")[0] for link in links.all()]
    assert paths == ["decisions", "latency", "classes", "setups", "search"]
    links.last.click()
    expect_address(page, "search", study="scores", loss="5")
    saving = overview.explored(tried).cost.saving
    expect(page.get_by_test_id("stMetric").first).to_contain_text(f"{saving:.1%}")


def test_it_can_be_read_in_any_theme_and_window(visit, server):
    page = visit(f"{server.url}/?study=scores&margin.top1=-1.3")
    texts = page.locator(
        "[data-testid=stCaptionContainer], [data-testid=stAlert], .stMarkdownBadge, "
        ".stMarkdownColoredText, [class*=st-key-finding-], th"
    )
    grounds = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        expect(page.get_by_test_id("stApp")).to_have_css("color-scheme", scheme)
        grounds.add(page.get_by_test_id("stApp").evaluate("e => getComputedStyle(e).background"))
        ratio, text = texts.evaluate_all(_LEAST_CONTRAST)
        assert ratio >= 4.5, (scheme, text)
    assert len(grounds) == 2

    page.set_viewport_size({"width": 1024, "height": 1400})
    expect(page.get_by_role("cell", name="Inconclusive")).to_be_in_viewport(ratio=1)
    chart = page.locator(".st-key-_bounds")
    chart.hover()
    with page.expect_download() as started:
        chart.locator(".modebar-btn").first.click()
    assert started.value.suggested_filename == "bounds.svg"
    words = list(ElementTree.parse(started.value.path()).getroot().itertext())
    assert "Top-1 accuracy: inconclusive" in words

    page.set_viewport_size({"width": 390, "height": 800})
    page.wait_for_function(
        "() => (w => w > 280 && w < 390)"
        "(document.querySelector('.st-key-_bounds .nsewdrag').getBoundingClientRect().width)"
    )
