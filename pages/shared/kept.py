"""Keeps what was typed or added while the visitor is on another page, until a reload."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from streamcut.pages.shared import link
from streamcut.pages.shared.widgets import escaped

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


@dataclass(kw_only=True)
class _Files:
    visit: int
    in_uploader: list[UploadedFile] = field(default_factory=list)
    from_earlier_visits: list[UploadedFile] = field(default_factory=list)

    def remove(self, file_id: str) -> None:
        self.from_earlier_visits = [f for f in self.from_earlier_visits if f.file_id != file_id]


def files(label: str, suffixes: Sequence[str], *, key: str, several: bool) -> list[UploadedFile]:
    """An uploader comes back empty and cannot be filled, so earlier files are listed below it."""
    held: _Files = st.session_state.setdefault(key, _Files(visit=link.visit()))
    if held.visit != link.visit():
        held.from_earlier_visits += held.in_uploader
        held.visit, held.in_uploader = link.visit(), []
    added = st.file_uploader(
        label, suffixes, accept_multiple_files=several, key=f"{key}.{held.visit}"
    )
    held.in_uploader = added if isinstance(added, list) else [added] if added else []
    if held.in_uploader and not several:
        held.from_earlier_visits = []
    if held.from_earlier_visits:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("Added earlier:", width="content")
            for file in held.from_earlier_visits:
                st.button(
                    f"Remove {escaped(file.name)}",
                    icon=":material/close:",
                    key=f"{key}.remove.{file.file_id}",
                    on_click=held.remove,
                    args=(file.file_id,),
                )
    return held.from_earlier_visits + held.in_uploader
