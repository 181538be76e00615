"""Keeps what was typed while the visitor is on another page, until a reload."""

import streamlit as st

# A box sends its text when it loses the cursor. Back takes the box away before that, so the browser
# remembers the text by the box's key, and types it again whenever the box shows another: when it
# returns, and also when the server's older text reaches it only after that.
_RETYPE = """<script>
if (!window.typedTexts) {
  const typed = (window.typedTexts = new Map());
  const kept = '[class*=st-key-_note-], [class*=st-key-_upload-]';
  const boxes = ':is([data-testid=stTextArea] textarea, [data-testid=stTextInput] input)';
  document.addEventListener('input', ({target: box, isTrusted}) => {
    const holder = isTrusted && box.matches(boxes) ? box.closest(kept) : null;
    const key = holder?.className.match(/st-key-[\\w-]+/)[0];
    if (key) typed.set(key, box.value);
  });
  const retype = () => typed.forEach((text, key) => {
    const box = document.querySelector(`.${key} ${boxes}`);
    if (!box || box.value === text) return;
    // React sees a new value only if it comes through the element's own setter.
    Reflect.set(Object.getPrototypeOf(box), 'value', text, box);
    box.dispatchEvent(new Event('input', {bubbles: true}));
    setTimeout(() => box.dispatchEvent(new FocusEvent('focusout', {bubbles: true})));
  });
  new MutationObserver(() => typed.size && setTimeout(retype))
    .observe(document.body, {childList: true, subtree: true, attributeFilter: ['value']});
}
</script>"""


def keep_unsent_text() -> None:
    """Of the boxes whose key starts with `_note.` or `_upload.`."""
    st.html(_RETYPE, unsafe_allow_javascript=True)
