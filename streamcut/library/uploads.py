"""An upload's folder: its files, what is asked of them, and how that went. It outlasts the page.

A first job reads the files and stores nothing. A second stores them, once that reading is accepted.
"""

import re
import uuid
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import JsonValue, TypeAdapter, ValidationError

from streamcut.data.errors import InputError
from streamcut.data.files import delete, digest, read_whole, write_whole
from streamcut.data.imports.compose import CompareOptions
from streamcut.data.store.judgement import Judgement
from streamcut.data.store.workspace import Workspace
from streamcut.data.validated import Digest, Name, Validated
from streamcut.pipeline.execution import jobs
from streamcut.queries import catalogue
from streamcut.views.upload_preview import Preview

Role = Literal["scores", "labels", "class_names", "validation", "validation_labels", "bundle"]
Record = TypeVar("Record", bound=Validated)
_FINISHED_KEPT = 20


def new_id() -> str:
    return uuid.uuid4().hex


class AddedFile(Validated):
    id: Digest
    role: Role
    name: str  # the user's
    shown: str  # the same, but numbered where two are alike
    size: int

    @property
    def path(self) -> str:
        """Within the upload's files. It ends in the user's name, as far as disks allow."""
        name = re.sub(r'[<>:"/\\|?*\x00-\x1f]', "_", self.shown).encode()[-150:]
        return f"{self.role}-{self.id[:12]}/{name.decode(errors='ignore').strip(' ').lstrip('.')}"


class BundleOptions(Validated):
    name: Name | None = None
    seal: str | None = None


class Request(Validated):
    files: tuple[AddedFile, ...]
    scores: CompareOptions | None = None
    bundle: BundleOptions | None = None
    typed: dict[str, JsonValue] = {}  # the form's fields, to fill them in again

    @property
    def key(self) -> str:
        return digest(self.files, self.scores, self.bundle)

    @property
    def name(self) -> str:
        """A bundle's own is not known until it is read."""
        options = self.scores or self.bundle
        return (options and options.name) or "bundle"


class Stored(Validated):
    study: Name
    opens: str  # the page that shows it
    as_written: Judgement | None = None  # a bundle's own result, if that is not today's


@dataclass(frozen=True)
class Upload:
    workspace: Workspace
    id: str

    def __post_init__(self) -> None:
        TypeAdapter(Digest).validate_python(self.id)  # it may come from an address

    @property
    def folder(self) -> Path:
        return self.workspace.uploads / self.id

    @property
    def files(self) -> Path:
        return self.folder / "files"

    def _path(self, kind: type[Validated]) -> Path:
        return self.folder / f"{kind.__name__.lower()}.json"

    def load(self, kind: type[Record]) -> Record | None:
        """Its `Request`, `Preview` or `Stored`."""
        with suppress(FileNotFoundError, ValidationError):
            return kind.model_validate_json(read_whole(self._path(kind)))
        return None

    def save(self, record: Request | Preview | Stored) -> None:
        write_whole(self._path(type(record)), record.model_dump_json())

    def last_job(self) -> tuple[jobs.Job, jobs.JobState] | None:
        for job, state in jobs.list_jobs(self.workspace):
            if job.upload and job.upload.id == self.id:
                return job, state
        return None

    @property
    def is_running(self) -> bool:
        return bool((last := self.last_job()) and last[1] == "running")

    def start_reading(self, request: Request, contents: Mapping[str, bytes]) -> None:
        """`contents` are by file id. A file that an earlier try has left here needs none."""
        self.workspace.require_writable()
        with self.workspace.lock("upload"):
            if self.is_running or self.load(Stored):  # the second half of a double click
                return
            delete(self._path(Preview))
            self.save(request)  # first, so that whatever follows can be found and removed
            self._hold_only(request.files, contents)
            jobs.launch(self.workspace, "upload", request.name, upload=jobs.UploadStep(id=self.id))

    def _hold_only(self, files: tuple[AddedFile, ...], contents: Mapping[str, bytes]) -> None:
        paths = {self.files / file.path: file for file in files}
        for folder in set(self.files.glob("*")) - {path.parent for path in paths}:
            delete(folder)
        for path, file in paths.items():
            if not path.exists():
                if file.id not in contents:
                    raise InputError(f"{file.shown} is no longer on the server. Add it again.")
                write_whole(path, contents[file.id])

    def start_storing(self, request: Request) -> None:
        """The job refuses if `request` is not the one that was read."""
        with self.workspace.lock("upload"):
            if not (self.is_running or self.load(Stored)):
                step = jobs.UploadStep(id=self.id, accepted=request.key)
                jobs.launch(self.workspace, "upload", request.name, upload=step)

    def finish(self, stored: Stored) -> None:
        """Only the outcome stays, and of those only the latest."""
        self.save(stored)
        for path in (self._path(Request), self._path(Preview), self.files):
            delete(path)
        finished = [upload for upload in _listed(self.workspace) if upload.load(Stored)]
        for upload in finished[_FINISHED_KEPT:]:
            delete(upload.folder)

    def remove(self) -> None:
        with self.workspace.lock("upload"):
            if self.is_running:
                raise InputError("It is being read. Wait for it, or cancel it.")
            delete(self.folder)


def _listed(workspace: Workspace) -> list[Upload]:
    """Newest first."""
    changed = {}
    for folder in workspace.uploads.glob("*"):
        with suppress(FileNotFoundError, ValidationError):
            changed[Upload(workspace, folder.name)] = folder.stat().st_mtime_ns
    return sorted(changed, key=changed.__getitem__, reverse=True)


def unfinished(workspace: Workspace) -> list[tuple[Upload, Request]]:
    return [(upload, request) for upload in _listed(workspace) if (request := upload.load(Request))]


def require_free(workspace: Workspace, name: str, studies: list[str] | None = None) -> None:
    """`studies` are the workspace's, where the caller has them at hand."""
    taken = catalogue.list_studies(workspace) if studies is None else studies
    if name.casefold() in map(str.casefold, taken):  # as some disks do
        raise InputError(f"A study named {name} exists already. Choose another name.")
    if (workspace.studies / name).exists():
        raise InputError(f"The workspace keeps files under {name}. Choose another name.")
