"""The Upload form's fields. They outlast other pages and a reload, and show their own errors."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from streamcut.data.errors import InputError
from streamcut.library.uploads import AddedFile, Request, Role, Stored, new_id
from streamcut.pages.shared import typed
from streamcut.pages.shared.uploading.files import Files
from streamcut.pages.shared.widgets import escaped

T = TypeVar("T")
_FORM = "_upload_form"
FIELD_PIXELS = 216


def _as_label(text: str) -> str:
    """Screen readers would read out the backslashes, so plain words get none."""
    return text if re.fullmatch(r"[A-Za-z0-9 (%)]+", text) else escaped(text)


@dataclass(kw_only=True)
class Form:
    upload: str = field(default_factory=new_id)  # the id of its folder
    key: str = field(default_factory=lambda: f"_upload.{new_id()}")
    restored: dict[str, Any] = field(default_factory=dict)  # the fields' first values
    files: Files = field(default_factory=Files)
    last_stored: Stored | None = None  # by the form before this one
    sent_during: int | None = None  # the visit in which it was accepted
    was_tried: bool = False  # until then, an empty field is no error
    problem: str = ""  # why the last try could not be sent
    labels_by_fold: dict[str, list[str]] = field(default_factory=dict)
    open_folds: set[str] = field(default_factory=set)
    # These three are of one run.
    values: dict[str, Any] = field(default_factory=dict)
    labels: list[str] = field(default_factory=list)
    faulty: list[str] = field(default_factory=list)

    @classmethod
    def current(cls) -> "Form":
        form: Form = st.session_state.setdefault(_FORM, cls())
        form.values, form.labels, form.faulty = {}, [], []
        return form

    def replaced_by(self, form: "Form") -> "Form":
        for key in [key for key in st.session_state if str(key).startswith(self.key)]:
            del st.session_state[key]
        st.session_state[_FORM] = form
        return form

    @classmethod
    def as_sent(cls, upload: str, request: Request) -> "Form":
        return cls(upload=upload, restored=dict(request.typed), files=Files.of(request.files))

    def _input(self, label: str, name: str) -> dict[str, Any]:
        self.labels.append(label)
        return {"key": f"{self.key}.{name}", "persist_state": "session"}

    def refuse(
        self, place: DeltaGenerator, label: str, message: str, *, at_once: bool = True
    ) -> None:
        self.faulty.append(label)
        if at_once or self.was_tried:
            place.error(escaped(message))

    def parsed(
        self,
        label: str,
        name: str,
        parse: Callable[[str], T],
        default: str = "",
        *,
        needed: str = "",
        width: int | None = FIELD_PIXELS,
        draw: Callable[..., str | None] = st.text_input,
        **look: Any,
    ) -> T | None:
        """None if it is empty or refused. `needed` is what to say if it may not be empty."""
        with (place := st.container(width=width or "stretch", gap="xsmall")):
            first = self.restored.get(name, default)
            text = draw(_as_label(label), first, **self._input(label, name), **look) or ""
        self.values[name] = text
        try:
            if text.strip():
                return parse(text.strip())
        except InputError as error:
            self.refuse(place, label, str(error))
        else:
            if needed:
                self.refuse(place, label, needed, at_once=False)
        return None

    def text(self, label: str, name: str, **look: Any) -> str | None:
        return self.parsed(label, name, str, **look)

    def is_filled(self, name: str) -> bool:
        """Even before the field is drawn."""
        return bool(st.session_state.get(f"{self.key}.{name}", self.restored.get(name, "")).strip())

    def choice(
        self, label: str, name: str, options: Iterable[T], default: T | None = None, **look: Any
    ) -> T | None:
        listed, first = list(options), self.restored.get(name, default)
        index = listed.index(first) if first in listed else None
        look = {"filter_mode": None, "width": FIELD_PIXELS, **look, **self._input(label, name)}
        chosen: T | None = st.selectbox(_as_label(label), listed, index, **look)
        self.values[name] = chosen
        return chosen

    def one_of(self, label: str, name: str, options: Iterable[str], **look: Any) -> str:
        listed = list(options)
        index = listed.index(self.restored.get(name, listed[0]))
        chosen: str = st.radio(
            label, listed, index, horizontal=True, **self._input(label, name), **look
        )
        self.values[name] = chosen
        return chosen

    def tick(self, label: str, name: str, **look: Any) -> bool:
        first = self.restored.get(name, False)
        self.values[name] = is_set = st.checkbox(label, first, **self._input(label, name), **look)
        return is_set

    def streams(
        self,
        label: str,
        name: str,
        offered: Sequence[str],
        *,
        check: Callable[[list[str]], str] = lambda _: "",
        help: str | None = None,
    ) -> list[str]:
        """`check` says what is still wrong with a choice."""
        with (place := st.container(width=2 * FIELD_PIXELS + 16, gap="xsmall")):
            key, first = self._input(label, name)["key"], self.restored.get(name, [])
            self.values[name] = chosen = typed.names(label, offered, first, key=key, help=help)
        if gone := [stream for stream in chosen if stream not in offered]:
            self.refuse(place, label, f"No stream is named {gone[0]} now. Choose again.")
        elif message := check(chosen):
            self.refuse(place, label, message, at_once=False)
        return chosen

    def rows(self, name: str) -> list[str]:
        """The ids of a list that grows and shrinks, which the caller may append to."""
        rows: list[str] = self.restored.setdefault(name, [])
        self.values[name] = rows
        return rows

    def drop_row(self, name: str, row: str) -> None:
        self.restored[name] = [other for other in self.restored[name] if other != row]

    def some_files(
        self, label: str, role: Role, suffixes: Sequence[str], **look: Any
    ) -> list[AddedFile]:
        self.labels.append(label)
        return self.files.ask(label, role, suffixes, key=f"{self.key}.{role}", **look)

    @contextmanager
    def fold(self, title: str) -> Iterator[None]:
        first = len(self.labels)
        with st.expander(title, expanded=title in self.open_folds):
            yield
        self.labels_by_fold[title] = self.labels[first:]

    def reveal(self, refusal: str) -> bool:
        """Open the fold of each field that a refusal names. Whether that needs another run."""
        named = {
            title
            for title, labels in self.labels_by_fold.items()
            if any(f"“{label}”" in refusal for label in labels)
        }
        is_new = not named <= self.open_folds
        self.open_folds |= named
        return is_new
