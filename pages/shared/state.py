"""The workspace, and the study and pair that the sidebar selects."""

from dataclasses import dataclass

import streamlit as st

from data.store.workspace import Workspace
from pages.shared import navigation, widgets
from pages.shared.choices import choose, forget, scoped
from queries import catalogue
from queries.catalogue import Entry
from queries.evidence import Comparison, Evidence
from queries.result import overall_verdict
from queries.verdict import Verdict
from views import words
from views.glossary import GLOSSARY
from views.words import about_study

_SELECTION = "_selection"


@dataclass(frozen=True)
class Selection:
    """It holds no scores, so an idle session keeps none alive."""

    versions: list[Entry]
    entry: Entry
    reference: str
    candidate: str

    @property
    def comparison(self) -> Comparison:
        return Comparison(evidence_of(self.entry), self.reference, self.candidate)


def workspace() -> Workspace:
    return Workspace.locate()


# Caches are keyed on revisions and digests. Streamlit would hash only a sample of large data.
@st.cache_resource(max_entries=2, show_spinner=False)
def _studies(root: str, revision: tuple[int, ...]) -> dict[str, list[Entry]]:
    return catalogue.list_studies(workspace())


@st.cache_resource(max_entries=2, show_spinner=False)
def _evidence(root: str, key: str, _entry: Entry) -> Evidence:
    return Evidence(workspace(), _entry.study)


def studies() -> dict[str, list[Entry]]:
    return _studies(str(workspace().root), workspace().revision)


def evidence_of(entry: Entry) -> Evidence:
    return _evidence(str(workspace().root), entry.key, entry)


def verdict_of(entry: Entry) -> Verdict | None:
    """Of any version, without pushing the selected one's scores out of the cache."""
    if entry.freeze is None:
        return None
    return _verdict(str(workspace().root), entry.key, workspace().revision, entry)


@st.cache_resource(max_entries=200, show_spinner=False)
def _verdict(root: str, key: str, revision: tuple[int, ...], _entry: Entry) -> Verdict:
    return overall_verdict(Comparison.frozen(Evidence(workspace(), _entry.study)))


def show_study(name: str) -> None:
    """Select a study on the next run; a widget cannot be set once it is drawn."""
    forget()
    choose("study", name)


def _pick_version(versions: list[Entry]) -> Entry:
    if len(versions) == 1:
        return versions[0]
    by_number = {entry.version: entry for entry in versions}
    number = st.selectbox(
        "Version",
        by_number,
        key=scoped("version", max(by_number)),
        bind="query-params",
        on_change=forget,
        kwargs={"keeping": ("study", "version")},
    )
    return by_number[number]


def _pick_system(role: str, entry: Entry) -> str:
    names, own = list(entry.study.systems), getattr(evidence_of(entry).protocol, role)
    name = st.selectbox(
        role.title(),
        names,
        names.index(own),
        key=scoped(role, own),
        bind="query-params",
        on_change=forget,
        kwargs={"keeping": ("study", "version", "reference", "candidate")},
        help=GLOSSARY[role.title()],
    )
    st.caption(widgets.escaped(about_study.system(entry.study.systems[name])))
    return name


def sidebar() -> None:
    found = studies()
    st.session_state[_SELECTION] = None
    if not found:
        return
    scoped("study")
    if st.session_state.get("study", st.query_params.get("study")) not in found:
        if asked := st.session_state.get("study", st.query_params.get("study")):
            st.warning(widgets.escaped(f"This workspace has no study {asked}. Another is shown."))
        if "study" not in st.session_state:  # until its widget has been drawn, the URL leads
            st.query_params["study"] = next(iter(found))
        else:
            forget(keeping=("study",))
        st.session_state["study"] = next(iter(found))
    with st.sidebar.container(gap="xsmall"):
        # With no default the study is always in the URL, so a link outlives newer studies.
        name = st.selectbox(
            "Study",
            found,
            None,
            key="study",
            bind="query-params",
            on_change=forget,
            kwargs={"keeping": ("study",)},
        )
        versions = found[name or next(iter(found))]
        entry = _pick_version(versions)
        reference, candidate = (_pick_system(role, entry) for role in ("reference", "candidate"))
    st.session_state[_SELECTION] = Selection(versions, entry, reference, candidate)


def heading(title: str) -> None:
    if _SELECTION not in st.session_state:
        # A fresh server runs a file in pages/ on its own, until navigation has been called once.
        navigation.start()
        st.rerun()
    st.header(title, anchor=False)


def selection() -> Selection | None:
    chosen: Selection | None = st.session_state[_SELECTION]
    return chosen


def open_page(title: str, caption: str = "") -> Selection:
    """The heading that every page about a study starts with."""
    heading(title)
    if (chosen := selection()) is None:
        st.info("This workspace holds no study yet. Run one of these, then reload the page.")
        st.code("streamcut demo --no-serve\nstreamcut run STUDY.toml", language="bash")
        st.page_link(navigation.script("upload"), label="Or upload saved score files")
        st.stop()
    study = chosen.entry.study
    with st.container(horizontal=True):
        if study.simulated:
            st.badge(
                "Simulated data", icon=":material/science:", color="violet", help=words.SIMULATED
            )
        about = study.description or words.counted(study.size, "sample")
        st.caption(widgets.escaped(f"{study.name}: {about}"), width="stretch")
    if caption:
        st.markdown(caption)
    return chosen
