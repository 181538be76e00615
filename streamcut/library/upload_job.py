"""The job behind the Upload page. It reads an upload's files, and stores them once accepted."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from streamcut.data.errors import InputError
from streamcut.data.imports.compose import CompareOptions
from streamcut.data.setting_names import as_on_the_page
from streamcut.data.store.bundle import read_bundle
from streamcut.data.store.workspace import Workspace
from streamcut.library import bundles
from streamcut.library.given import prepare
from streamcut.library.judgements import differing_judgement
from streamcut.library.tracking import tracked
from streamcut.library.uploads import BundleOptions, Request, Stored, Upload, require_free
from streamcut.library.voice import SILENT
from streamcut.pipeline.execution.jobs import Job
from streamcut.queries import catalogue
from streamcut.views import upload_preview
from streamcut.views.upload_preview import Preview


def take_upload(workspace: Workspace, job: Job) -> None:
    assert job.upload is not None
    upload, accepted = Upload(workspace, job.upload.id), job.upload.accepted
    with tracked(workspace, job, SILENT) as report, workspace.lock("uploaded-files"):
        report("storing" if accepted else "reading the files", 0.3, "")
        request = upload.load(Request)
        if request is None or accepted not in (None, request.key):
            raise InputError("The upload was changed or removed meanwhile. Read the files again.")
        if request.scores:
            take = partial(_take_scores, upload, request, request.scores)
        else:
            take = partial(_take_bundle, upload, request, request.bundle or BundleOptions())
        with _in_the_users_words(upload, request):
            outcome = take(stores=bool(accepted))
        if isinstance(outcome, Stored):
            upload.finish(outcome)
        else:
            upload.save(outcome)


def _shown_by_path(upload: Upload, request: Request) -> dict[str, str]:
    return {str(upload.files / file.path): file.shown for file in request.files}


@contextmanager
def _in_the_users_words(upload: Upload, request: Request) -> Iterator[None]:
    try:
        with as_on_the_page():
            yield
    except InputError as error:
        message = str(error)
        for path, shown in _shown_by_path(upload, request).items():
            message = message.replace(path, shown)
        raise InputError(message) from None


def _take_scores(
    upload: Upload, request: Request, options: CompareOptions, *, stores: bool
) -> Preview | Stored:
    workspace, unsaved = upload.workspace, prepare(options, upload.files)
    if not stores:
        shown = _shown_by_path(upload, request)
        return upload_preview.of_scores(
            request.key, unsaved.study, unsaved.joined, unsaved.spare, shown
        )
    require_free(workspace, options.study_name)
    unsaved.store(workspace)
    for folder in list(upload.files.iterdir()):  # beside the study file, which names them
        folder.rename(workspace.studies / options.study_name / folder.name)
    return Stored(study=options.study_name, opens="search" if options.search else "")


def _take_bundle(
    upload: Upload, request: Request, options: BundleOptions, *, stores: bool
) -> Preview | Stored:
    bundle, seal = read_bundle(upload.files / request.files[0].path, options.seal)
    bundle = bundle.renamed(options.name) if options.name else bundle
    study = bundle.contents.study
    if not stores:
        namesakes = catalogue.list_studies(upload.workspace).get(study.name)
        return upload_preview.of_bundle(
            request.key,
            bundle.contents,
            seal,
            is_checked=bool(options.seal),
            follows_namesake=bool(namesakes and namesakes[0].key != study.key),
        )
    as_written = differing_judgement(bundle.contents, bundles.take_in(bundle, upload.workspace))
    return Stored(study=study.name, opens="", as_written=as_written)
