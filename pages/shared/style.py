"""What Streamlit's own options cannot set. Text colours are in .streamlit/config.toml."""

import streamlit as st

_EVERY_PAGE = """
.stMainBlockContainer { padding: 3.75rem 2.5rem 4rem }
@media (max-width: 640px) { .stMainBlockContainer { padding-inline: 1rem } }
.stElementContainer:has(> .stHtml > script:only-child) { display: none }
.st-key-menu { gap: 0.5rem; margin-bottom: 1rem }
[data-testid=stCaptionContainer] { opacity: 0.78 }
[data-testid=stTable] th { color: inherit }
.stMain h2 { padding-top: 0 }
"""
_ANSWER = """
.st-key-answer [data-testid=stAlert] p { font-size: 1.15rem; line-height: 1.45 }
.st-key-answer [data-testid=stAlertContainer] { min-height: 7.3rem }
@media (max-width: 1199px) { .st-key-answer [data-testid=stAlertContainer] { min-height: 9rem } }
.st-key-search-figures > * { flex: 1 1 9.5rem }
.st-key-search-figures [data-testid=stMetricValue] { font-size: 1.9rem }
.st-key-search-settings > :first-child { flex: 1 1 13rem }
"""
_FINDINGS = """
.st-key-verdict { margin-bottom: 0.7rem }
.st-key-verdict [data-testid=stCaptionContainer] p { line-height: 1.4 }
.st-key-verdict [data-testid=stAlertTitle] p { font-size: 1.5rem; line-height: 1.1 }
.st-key-verdict [data-testid=stAlertContainer] { padding-block: 0.85rem }
.st-key-notices [data-testid=stAlertContainer] { padding-block: 0.6rem }
.st-key-notices p { font-size: 0.875rem; line-height: 1.4 }
.st-key-notices p:not(:last-child) { margin-bottom: 0.3rem }

[class*=st-key-finding-] { border-top: 1px solid #8883; padding-block: 0.5rem 0.6rem }
[class*=st-key-finding-] :is(p, [data-testid=stMarkdownContainer]) { margin-bottom: 0 }
[class*=st-key-finding-] p { font-size: 0.9rem; line-height: 1.4 }
[class*=st-key-finding-] [data-testid=stPageLink-NavLink] { padding: 0 0.35rem; gap: 0.2rem }
[class*=st-key-figure-] { flex-wrap: nowrap }
.st-key-figure-settle .stPageLink { margin-top: 0.2rem }
[class*=st-key-figure-] > :first-child { flex: 1 1 0; min-width: 0 }
[class*=st-key-figure-] strong { font-size: 1.25rem; font-weight: 600; margin-right: 0.2rem }
[class*=st-key-figure-] em { display: block; font-style: normal; opacity: 0.78 }
@media (min-width: 1200px) {
    [class*=st-key-finding-] { padding-left: 8rem; position: relative }
    [class*=st-key-figure-] em { position: absolute; left: -8rem; top: 0.4rem }
    .st-key-figure-settle em { top: 0 }
}
"""
# No line here wraps for what a margin makes it say, so no slider moves while it is used.
_MARGINS = """
.st-key-margins-heading { height: 1.6rem; flex: none; flex-wrap: nowrap }
.st-key-margins-heading button { min-height: 0; display: flex }
:is(.st-key-margins-heading, .st-key-sliders) :is(p, [data-testid=stMarkdownContainer]) {
    margin-bottom: 0
}
.st-key-margins [data-testid=stCaptionContainer] p { line-height: 1.4; margin-bottom: 1.3rem }
.st-key-sliders { max-height: max(30rem, 100vh - 20rem); overflow: hidden auto; flex-wrap: nowrap }
.st-key-sliders .stMarkdown p {
    display: flex; justify-content: space-between; align-items: start;
    font-size: 0.875rem; line-height: 1.3rem; white-space: nowrap
}
@media (641px <= width < 1200px) { .st-key-sliders .stMarkdown p { font-size: 0.8rem } }
.st-key-sliders strong { flex: 0 0 calc(100% - 5.3rem); white-space: normal; min-width: 0 }
.st-key-sliders .stMarkdownBadge { height: 1.3rem }
.st-key-sliders .stSlider { padding-inline: 0.1rem; margin-block: -0.5rem -0.4rem }
.st-key-sliders [data-testid=stSliderTickBar] { display: none }
.st-key-sliders [data-testid=stSliderThumbValue] { background: Canvas; padding-inline: 0.3rem }
.st-key-sliders .stSlider:not(:active) [data-testid=stSliderThumbValue] { visibility: hidden }
"""


def apply() -> None:
    st.html(f"<style>{_EVERY_PAGE}{_ANSWER}{_FINDINGS}{_MARGINS}</style>")
