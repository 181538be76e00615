"""What the workspace holds, where it came from, and how to take it away."""

import io

import pandas as pd
import streamlit as st

from streamcut.data.store.bundle import write_bundle
from streamcut.library import anonymous, bundles
from streamcut.pages.shared import controls, state, widgets
from streamcut.pages.shared.notes import notes_on
from streamcut.pages.shared.widgets import escaped
from streamcut.pipeline.execution import jobs
from streamcut.queries import catalogue
from streamcut.views.figures import training as figures
from streamcut.views.report import build_report
from streamcut.views.tables import inventory
from streamcut.views.words import about_study


@st.fragment(run_every=2)
def running_jobs() -> None:
    listed_jobs = jobs.list_jobs(state.workspace())
    for job, job_state in listed_jobs:
        if job_state == "running":
            st.progress(min(job.done, 1.0), escaped(f"{job.study}, {job.message}"))
    if ended := [(job, job_state) for job, job_state in listed_jobs[:10] if job_state != "running"]:
        with st.expander(f"Recent jobs: the last one is {ended[0][1]}"):
            rows = [(job.study, job.kind, job_state, job.message) for job, job_state in ended]
            st.dataframe(
                pd.DataFrame(rows, columns=["Study", "Job", "State", "Last message"]),
                hide_index=True,
            )


def report_html() -> str:
    return build_report(anonymous.anonymised(result) if is_anonymous else result).html()


@st.fragment
def bundle_button() -> None:
    """The bundle is made when this opens, so the seal is that of the very file on offer."""
    panel = st.popover("Bundle", key="_bundle", on_change="rerun")
    if not panel.open:
        return
    with panel, st.container(width=320):
        st.markdown("Scores, protocol and timings, without clips. The Upload page opens it.")
        gather = anonymous.gather if is_anonymous else bundles.gather
        with st.spinner("Packing"):
            seal = write_bundle(gather(result), buffer := io.BytesIO())
        st.caption("Its seal. Publish it, so that readers can check their copy.")
        st.code(seal, language=None, wrap_lines=True)
        st.download_button("Download the bundle", buffer, f"{file_name}.zip", on_click="ignore")


def training_curves(checkpoint: str) -> None:
    curves = catalogue.load_curves(state.workspace(), study).rename(columns={"metric": "line"})
    curves = curves[curves["weights"] == checkpoint]
    panels = {
        "Training loss": curves[curves["line"].str.endswith("loss")],
        "Training accuracy (%)": curves[curves["line"] == "accuracy"].assign(
            value=curves["value"] * 100
        ),
        "ACFL's source weights and gate": curves[curves["line"].str.match("weight|gate")],
    }
    places = [*st.columns(2), st.container()]
    for place, (title, panel_curves) in zip(places, panels.items(), strict=True):
        if len(panel_curves):
            with place:
                widgets.chart(figures.curves(panel_curves, title), f"{title} by epoch", key=title)


heading = st.container()
running_jobs()
with heading:
    chosen = state.open_page("What is in this workspace?")
    widgets.table(inventory.studies(state.studies()))
result, study = chosen.study_result, chosen.study_version.study

st.subheader(escaped(study.name), anchor=False)
for text in study.notices:
    st.text(text)
is_anonymous = controls.toggle("Anonymous: no host names, user names, paths or notes", "anonymous")
file_name = "anonymous-study" if is_anonymous else study.name
with st.container(horizontal=True):
    st.download_button(
        "Report (HTML)",
        report_html,
        f"{file_name}.html",
        on_click="ignore",
        type="primary",
        help="One page that needs no network.",
    )
    bundle_button()

st.subheader("Provenance", anchor=False)
provenance = catalogue.load_provenance(state.workspace(), study)
widgets.table(inventory.runs(study, provenance))
if study.imported:
    st.caption("Imported scores have no training curves. A study with `[training]` has.")
else:
    runs = {
        about_study.run_name(study, name, i): (stream.runs[i], stream.checkpoints[i])
        for name, stream in study.streams.items()
        for i in range(len(stream.runs))
    }
    run, checkpoint = runs[controls.select("Run", "run", runs, width=320)]
    training_curves(checkpoint)
    with st.expander("Recipe, digests and versions"):
        widgets.table(inventory.run_details(provenance[run]))

st.subheader("Notes", anchor=False)
notes_on(None)
