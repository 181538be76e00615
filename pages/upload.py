"""From saved score files or a bundle to a stored study, without the command line."""

import streamlit as st

from streamcut.data.errors import InputError, explain
from streamcut.library.uploads import Request, Stored, Upload
from streamcut.pages.shared import actions, link, state, typed
from streamcut.pages.shared.exposure import is_read_only
from streamcut.pages.shared.uploading import outcome
from streamcut.pages.shared.uploading.bundle import ask_bundle
from streamcut.pages.shared.uploading.form import Form
from streamcut.pages.shared.uploading.scores import ask_scores
from streamcut.pages.shared.widgets import escaped
from streamcut.views import words
from streamcut.views.upload_preview import Preview

KINDS = {"Score files": ask_scores, "A bundle": ask_bundle}

state.heading("Judge your own scores")
st.caption("You see what was read before anything is stored. No file can run code.")
if is_read_only():
    st.info(actions.READ_ONLY)
    link.stop()
workspace = state.workspace()


def upload_named(texts: list[str]) -> Upload:
    try:
        named = Upload(workspace, texts[0])
    except ValueError:
        raise ValueError("is not the id of an upload.") from None
    if not named.folder.exists():
        raise ValueError("is no longer on the server.")
    return named


def form_to_show() -> Form:
    """This tab's own, or that of the upload in the address. A stored one gives way to a new one."""
    form, asked = Form.current(), link.value("upload", None, upload_named)
    if stored := Upload(workspace, form.upload).load(Stored):
        if form.sent_during == link.visit() and not stored.as_written:
            link.jump(stored.opens, {"study": stored.study})
        form = form.replaced_by(Form(last_stored=stored))
    if asked and asked.id != form.upload:
        if stored := asked.load(Stored):
            form.last_stored = stored
        elif sent := asked.load(Request):
            form = form.replaced_by(Form.as_sent(asked.id, sent))
    return form


def read_files() -> None:
    form.was_tried, form.last_stored, form.problem = True, None, ""
    if request:
        link.change("upload", [upload.id])
        try:
            sent = request.replace(typed=form.values)
            actions.start_reading(upload, sent, form.files.contents())
        except (InputError, OSError) as error:
            form.problem = explain(error)
    st.rerun()


def why_not_sent() -> str:
    if form.was_tried and form.faulty:
        named = words.listed([f"“{label}”" for label in dict.fromkeys(form.faulty)])
        return f"Correct {named}, as marked above."
    return unfit or form.problem


def offer_to_store(request: Request, preview: Preview) -> None:
    with st.container(border=True):
        outcome.show_preview(preview)
        verb = "open" if not request.scores else "search" if request.scores.search else "compare"
        if st.button(f"Store and {verb}", type="primary", disabled=is_running):
            with typed.refusing("Nothing was stored"):
                form.sent_during = link.visit()
                actions.start_storing(upload, request)
                st.rerun()


def discard() -> None:
    with typed.refusing("Nothing was removed"):
        actions.remove_upload(upload)
        link.change("upload", None)
        form.replaced_by(Form())
        st.rerun()


# Before the form: a job that ends in between is then still followed, and the page drawn again.
running = actions.running_job("upload")
form = form_to_show()
upload = Upload(workspace, form.upload)
last_job, is_running = upload.last_job(), running is not None
with st.container():
    if form.last_stored:
        outcome.show_stored(form.last_stored)
kind = form.one_of("What you have", "kind_of_upload", KINDS, label_visibility="collapsed")
try:
    request, unfit = KINDS[kind](form), ""
except InputError as error:  # its fields do not go together
    request, unfit = None, str(error)

problem = why_not_sent()
if form.reveal(problem or (last_job[0].message if last_job else "")):
    st.rerun()
preview = upload.load(Preview)
is_read = bool(request and preview and preview.request == request.key)
with st.container(horizontal=True):
    reads = st.button(
        "Read the files",
        type="secondary" if is_read else "primary",
        disabled=is_running,
        key="_read",
    )
    discards = upload.folder.exists() and st.button("Remove this upload", disabled=is_running)
with st.container(key=outcome.PLACE):
    with st.container():
        if reads:
            read_files()
        if discards:
            discard()
        if request and preview and is_read:
            offer_to_store(request, preview)
        elif preview:
            st.info("The form has changed since the files were read. Read them again.")
    if running:
        actions.follow(running)
    elif problem:
        st.error(escaped(problem), title="The files cannot be read yet")
    elif last_job and not upload.folder.exists():
        st.info("This upload has been removed from the server. Read the files again.")
    elif last_job:
        actions.show_ending(*last_job)
if last_job:
    outcome.bring_into_view(*last_job)
outcome.list_unfinished(upload)
