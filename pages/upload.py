"""From saved score files to a verdict or a search, without the command line."""

from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from streamcut.data.errors import InputError
from streamcut.data.imports.compose import CompareOptions
from streamcut.data.imports.naming import as_name, stream_name
from streamcut.data.imports.reading import SUFFIXES
from streamcut.data.store.workspace import UPLOADED_SCORES
from streamcut.data.tables import TEXT_SUFFIXES
from streamcut.pages.shared import actions, kept, link, state, typed
from streamcut.pages.shared.exposure import is_read_only
from streamcut.pages.shared.upload_form import Form, ask_aim, require_named
from streamcut.pages.shared.widgets import escaped

LOSS, AT_CHANCE = "Acceptable loss (pp)", "Allow at chance level"

state.heading("Judge your own scores")
st.caption(
    "One file for each stream. They are checked and joined on sample id. No file can run code."
)
if is_read_only():
    st.info(actions.READ_ONLY)
    link.stop()


form = Form.current()
uploads = kept.files("Score files", SUFFIXES, key=f"{form.key}.scores", several=True)
left, right = st.columns(2)
extras: dict[str, UploadedFile] = {}
for place, role, title, suffixes in (
    (left, "labels", "Labels and groups, unless the scores hold them", SUFFIXES),
    (right, "class_names", "Class names (optional)", TEXT_SUFFIXES),
):
    with place:
        for upload in kept.files(title, suffixes, key=f"{form.key}.{role}", several=False):
            extras[role] = upload
with st.container(horizontal=True):
    stream_texts = [
        st.text_input(
            f"Stream in {escaped(upload.name)}",
            stream_name(upload.name),
            width=220,
            **form.input(upload.file_id),
        ).strip()
        for upload in uploads
    ]
named_files = zip(uploads, stream_texts, strict=True)
stream_by_file = {upload.file_id: as_name(text) for upload, text in named_files if text}
streams = list(stream_by_file.values())
with st.container(horizontal=True):
    name = st.text_input("Study name", "uploaded", **form.input("name"))
    loss = st.text_input(
        LOSS,
        placeholder="1 for top-1, 1.5 for macro-F1",
        help="0.2 and -0.2 mean the same.",
        **form.input("loss"),
    )
aim = ask_aim(form, stream_by_file)
with st.expander("Clusters, labels and fusion"), st.container(horizontal=True):
    cluster = st.text_input(
        "Cluster column",
        placeholder="The only group",
        help="The group that is resampled, or none.",
        **form.input("cluster"),
    )
    pattern = st.text_input(
        "Take it from the ids",
        placeholder="^(signer\\d+)_",
        help="A regular expression with one group in brackets.",
        **form.input("pattern"),
    )
    base = st.selectbox(
        "Labels count from",
        (0, 1),
        None,
        placeholder="0, unless the format says",
        filter_mode=None,
        **form.input("base"),
    )
    space = st.selectbox(
        "Fuse as",
        ("logits", "probabilities"),
        None,
        placeholder="What the files hold",
        filter_mode=None,
        **form.input("space"),
    )
    at_chance = typed.names(AT_CHANCE, streams, key=f"{form.key}.at_chance")
with st.expander("Columns, if the files leave them open"):
    st.caption("Give headings. In a file without any, number the columns from 1.")
    with st.container(horizontal=True):
        columns = {
            "id_column": st.text_input(
                "Id column", help="With none, files are matched by row.", **form.input("id")
            ),
            "label_column": st.text_input("Label column", **form.input("label")),
            "score_columns": st.text_input(
                "Score columns", placeholder="walk,run or logit_* or 2-9", **form.input("columns")
            ),
        }


def check_streams() -> None:
    if len(streams) < len(uploads):
        raise InputError("A stream has no name. Give it one.")
    if len(set(map(str.casefold, streams))) < len(streams):  # they become file names
        raise InputError("Two streams have the same name. Rename one.")
    require_named(AT_CHANCE, at_chance, streams)


def compare() -> None:
    check_streams()
    judged = aim.options()
    margin = typed.number(LOSS, loss, -50, 50) if loss.strip() else None
    # The server names every file itself; a suffix has been checked against the allowed ones.
    named = dict(zip((UPLOADED_SCORES + stream for stream in streams), uploads, strict=True))
    named |= extras
    paths = {stem: Path(stem + Path(upload.name).suffix) for stem, upload in named.items()}
    column = cluster.strip() or ("group" if pattern else None)
    samples: dict[str, Any] = {role: str(paths[role]) for role in extras if role in paths}
    samples |= {"label_base": base, "groups": {column: pattern} if pattern else {}}
    samples |= {key: text.strip() for key, text in columns.items() if text.strip()}
    options = CompareOptions.parse(
        {
            "name": name.strip(),
            "files": {stream: str(paths[UPLOADED_SCORES + stream]) for stream in streams},
            **judged,
            "samples": samples,
            "cluster": column,
            "margin": margin,
            "space": space,
            "allow_chance": at_chance,
        }
    )
    form.sent_during, form.opens = link.visit(), "search" if aim.kind else ""
    actions.start_upload(options, {paths[stem]: file.getvalue() for stem, file in named.items()})


start = st.container()
status = actions.job_status("upload")
if status and status[1] == "done":
    if form.sent_during == link.visit():
        link.jump(form.opens, {"study": status[0].study})
    if form.sent_during is not None:  # the visitor has come back for another
        form.discard()
        st.rerun()
    actions.forget_job("upload")
    st.success(escaped(f"Your last upload was stored as {status[0].study}."))
running = bool(status and status[1] == "running")
with start:
    if st.button(
        "Search" if aim.kind else "Compare", type="primary", disabled=len(uploads) < 2 or running
    ):
        with typed.refusing("Nothing was stored"):
            compare()
            st.rerun()
