"""From saved score files to a verdict, without the command line."""

from pathlib import Path
from typing import Any

import streamlit as st

from data.imports import label_files, score_files
from data.imports.compose import Removal, as_name
from data.store.workspace import UPLOADED_SCORES
from data.tables import TEXT_SUFFIXES
from pages.shared import actions, navigation, state
from pages.shared.exposure import is_read_only
from pages.shared.widgets import escaped

state.heading("Judge your own scores")
st.caption(
    "One file for each stream. They are checked and joined on sample id. No file can run code."
)
if is_read_only():
    st.info(actions.READ_ONLY)
    st.stop()

uploads = st.file_uploader("Score files", score_files.SUFFIXES, accept_multiple_files=True)
left, right = st.columns(2)
extras = {
    "labels": left.file_uploader(
        "Labels and groups, unless the scores hold them", label_files.SUFFIXES
    ),
    "class_names": right.file_uploader("Class names (optional)", TEXT_SUFFIXES),
}
with st.container(horizontal=True):
    streams = [
        as_name(
            st.text_input(
                f"Stream in {escaped(own.name)}",
                as_name(Path(own.name).stem),
                key=f"_stream.{own.file_id}",
            )
        )
        for own in uploads
    ]
with st.container(horizontal=True):
    name = st.text_input("Study name", "uploaded")
    drop = st.multiselect("Streams to drop", dict.fromkeys(streams), streams[-1:])
    margin = st.number_input(
        "Acceptable loss (pp)", 0.0, 50.0, None, 0.25, placeholder="1 for top-1, 1.5 for macro-F1"
    )
with st.expander("Clusters, labels and fusion"), st.container(horizontal=True):
    cluster = st.text_input(
        "Cluster column", placeholder="setup or subject", help="The group that is resampled."
    )
    pattern = st.text_input(
        "Take it from the ids",
        placeholder="^(signer\\d+)_",
        help="A regular expression with one group in brackets.",
    )
    base = st.selectbox("Labels count from", (0, 1), None, placeholder="0, unless the format says")
    space = st.selectbox(
        "Fuse as", ("logits", "probabilities"), None, placeholder="What the files hold"
    )
    useless = st.multiselect("Allow at chance level", dict.fromkeys(streams))

start = st.container()
status = actions.job_status("upload")
if len(set(streams)) < len(streams):
    st.error("Two streams have the same name. Rename one.")
elif start.button(
    "Compare", type="primary", disabled=len(uploads) < 2 or bool(status and status[1] == "running")
):
    # The server names every file itself; a suffix has been checked against the allowed ones.
    named = dict(zip((UPLOADED_SCORES + stream for stream in streams), uploads, strict=True))
    named |= {role: own for role, own in extras.items() if own}
    paths = {stem: Path(stem + Path(own.name).suffix) for stem, own in named.items()}
    cluster = cluster.strip() or ("group" if pattern else "")
    samples: dict[str, Any] = {role: str(paths[role]) for role in extras if role in paths}
    samples |= {"label_base": base, "groups": {cluster: pattern} if pattern else {}}
    files = {stream: paths[UPLOADED_SCORES + stream] for stream in streams}
    removal = Removal(
        files, drop, name.strip(), samples, None, cluster or None, margin, space, useless
    )
    actions.start_upload(removal, {paths[stem]: own.getvalue() for stem, own in named.items()})
    st.rerun()
if status and status[1] == "done":
    state.show_study(status[0].study)
    st.switch_page(navigation.script("verdict"))
