"""The files that a visitor has added. An uploader comes back empty, and cannot be filled."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, count
from pathlib import PurePath

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from streamcut.data.files import digest
from streamcut.library.uploads import AddedFile, Role
from streamcut.pages.shared import link
from streamcut.pages.shared.widgets import escaped

_ENDING = re.compile(r"(\.\w+)?(\.gz)?$", re.IGNORECASE)
_SEVERAL = "scores", "validation"


def size_of(files: Iterable[AddedFile]) -> str:
    size = sum(file.size for file in files)
    return f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{size / 1e3:.1f} KB"


def as_runs(files_by_stream: Mapping[str, Sequence[AddedFile]]) -> dict[str, str | list[str]]:
    """For `CompareOptions`. Several files of one stream are its seeds."""
    return {
        stream: [file.path for file in files] if len(files) > 1 else files[0].path
        for stream, files in files_by_stream.items()
    }


@dataclass
class _Uploader:
    visit: int = -1
    number: int = 0  # a new one gives an empty widget
    holds: set[str] = field(default_factory=set)  # ids of files


@dataclass
class Files:
    added: dict[str, AddedFile] = field(default_factory=dict)  # by id, in order
    uploaded: dict[str, UploadedFile] = field(default_factory=dict)  # the rest is on the server
    uploaders: dict[Role, _Uploader] = field(default_factory=dict)

    @classmethod
    def of(cls, files: Iterable[AddedFile]) -> "Files":
        return cls({file.id: file for file in files})

    def contents(self) -> dict[str, bytes]:
        return {file: upload.getvalue() for file, upload in self.uploaded.items()}

    def _of(self, role: Role) -> list[AddedFile]:
        return [file for file in self.added.values() if file.role == role]

    def _remove(self, file: str) -> None:
        self.added.pop(file, None)
        self.uploaded.pop(file, None)

    def _add(self, file: str, role: Role, upload: UploadedFile) -> None:
        for replaced in () if role in _SEVERAL else self._of(role):
            self._remove(replaced.id)
        name, taken = PurePath(upload.name).name, {other.shown for other in self.added.values()}
        numbered = (_ENDING.sub(rf" ({number})\g<0>", name, count=1) for number in count(2))
        shown = next(offer for offer in chain([name], numbered) if offer not in taken)
        self.added[file] = AddedFile(id=file, role=role, name=name, shown=shown, size=upload.size)
        self.uploaded[file] = upload

    def _follow(self, role: Role, uploader: _Uploader, key: str) -> bool:
        """Take in the widget's changes. False if it has to start afresh."""
        if uploader.visit != link.visit() or key not in st.session_state:
            return False
        value = st.session_state[key]
        uploads = value if isinstance(value, list) else [value] if value else []
        held = {digest(u.file_id): u for u in uploads if isinstance(u, UploadedFile)}
        for file in uploader.holds - held.keys():
            self._remove(file)
        for file in [file for file in held if file not in uploader.holds]:
            self._add(file, role, held[file])
        uploader.holds = set(held)
        # The widget would show two files of one name alike.
        return all(file.shown == file.name for file in self._of(role) if file.id in held)

    def ask(
        self, label: str, role: Role, suffixes: Sequence[str], *, key: str, help: str | None = None
    ) -> list[AddedFile]:
        uploader = self.uploaders.setdefault(role, _Uploader())
        if not self._follow(role, uploader, f"{key}.{uploader.number}"):
            uploader = self.uploaders[role] = _Uploader(link.visit(), uploader.number + 1)
        with st.container(gap="xsmall"):
            st.file_uploader(
                label,
                suffixes,
                accept_multiple_files=role in _SEVERAL,
                key=f"{key}.{uploader.number}",
                help=help,
            )
            self._list([file for file in self._of(role) if file.id not in uploader.holds], key)
        return self._of(role)

    def _list(self, files: list[AddedFile], key: str) -> None:
        if not files:
            return
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.caption("Added:", width="content")
            for file in files:
                st.button(
                    f"Remove {escaped(file.shown)}",
                    icon=":material/close:",
                    key=f"{key}.remove.{file.id}",
                    on_click=self._remove,
                    args=(file.id,),
                )
        if any(file.shown != file.name for file in files):
            st.caption("Files of one name are numbered in the order in which you added them.")
