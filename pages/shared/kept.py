"""Keeps what was typed while the visitor is on another page, until a reload."""

import streamlit as st

# A box sends its text when it loses the cursor. Back takes the box away before that, so the browser
# remembers the text by the box's key, and types it again when the box returns.
_RETYPE = """<script>
if (!window.typedTexts) {
  const typed = (window.typedTexts = new Map());
  const kept = '[class*=st-key-_note-], [class*=st-key-_upload-]';
  const boxes = ':is([data-testid=stTextArea] textarea, [data-testid=stTextInput] input)';
  document.addEventListener('input', ({target: box}) => {
    const holder = box.matches(boxes) ? box.closest(kept) : null;
    const key = holder?.className.match(/st-key-[\\w-]+/)[0];
    if (key) typed.set(key, {box, text: box.value});
  }, true);
  new MutationObserver(() => typed.forEach((last, key) => {
    const box = last.box.isConnected ? null : document.querySelector(`.${key} ${boxes}`);
    if (!box) return;
    last.box = box;
    setTimeout(() => {
      if (box.value === last.text) return;
      // React sees a new value only if it comes through the element's own setter.
      Reflect.set(Object.getPrototypeOf(box), 'value', last.text, box);
      box.dispatchEvent(new Event('input', {bubbles: true}));
      setTimeout(() => box.dispatchEvent(new FocusEvent('focusout', {bubbles: true})));
    });
  })).observe(document.body, {childList: true, subtree: true});
}
</script>"""


def keep_unsent_text() -> None:
    """Of the boxes whose key starts with `_note.` or `_upload.`."""
    st.html(_RETYPE, unsafe_allow_javascript=True)
