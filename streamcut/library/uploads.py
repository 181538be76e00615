"""An upload: the page leaves its files and options in the workspace, and a job judges them."""

import os
from collections.abc import Mapping
from pathlib import Path

from streamcut.data.errors import InputError
from streamcut.data.files import staged
from streamcut.data.imports.compose import CompareOptions
from streamcut.data.store.removal import discard_upload
from streamcut.data.store.workspace import Workspace
from streamcut.library.given import prepare
from streamcut.library.tracking import tracked
from streamcut.library.voice import SILENT
from streamcut.pipeline.execution import jobs
from streamcut.queries import catalogue

_OPTIONS = "options.json"


def start_upload(
    workspace: Workspace, options: CompareOptions, files: Mapping[Path, bytes]
) -> jobs.Job:
    """The caller holds the upload lock."""
    name = options.study_name
    if name.casefold() in map(str.casefold, catalogue.list_studies(workspace)):  # as some disks do
        raise InputError(f"A study named {name} exists already. Choose another name.")
    discard_upload(workspace, name)  # what an interrupted one left
    if (workspace.studies / name).exists():
        raise InputError(f"The workspace keeps a study file under {name}. Choose another name.")
    with staged(workspace.studies / name) as folder:
        folder.mkdir()
        for path, content in {**files, Path(_OPTIONS): options.model_dump_json().encode()}.items():
            (folder / path.name).write_bytes(content)
    return jobs.launch(workspace, "upload", name)


def take_upload(workspace: Workspace, job: jobs.Job) -> None:
    folder = workspace.studies / job.study
    with tracked(workspace, job, SILENT) as report:
        report("reading the files", 0.3, "")
        try:
            options = CompareOptions.model_validate_json((folder / _OPTIONS).read_bytes())
            (folder / _OPTIONS).unlink()
            prepare(options, folder).store(workspace)
        except InputError as error:
            discard_upload(workspace, job.study)
            raise InputError(str(error).replace(f"{folder}{os.sep}", "")) from None
