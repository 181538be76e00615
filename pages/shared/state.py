"""The workspace, and the study and pair that the sidebar selects."""

from dataclasses import dataclass

import streamlit as st

from data.store.workspace import Workspace
from pages.shared import navigation, widgets
from queries import catalogue
from queries.catalogue import Entry
from queries.evidence import Comparison, Evidence
from queries.result import overall_verdict
from queries.verdict import Verdict
from views import words
from views.glossary import GLOSSARY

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
    forget_choices()
    st.session_state["_next_study"] = name


def forget_choices(*kept: str) -> None:
    """What-ifs and filters belong to the study that they were made on."""
    for key in list(st.session_state):
        if key not in kept:
            del st.session_state[key]


def sidebar() -> None:
    found = studies()
    st.session_state[_SELECTION] = None
    if not found:
        return
    if "_next_study" in st.session_state:
        st.session_state["study"] = st.session_state.pop("_next_study")
    if st.session_state.get("study") not in found and st.query_params.get("study") not in found:
        st.session_state["study"] = next(iter(found))
    with st.sidebar:
        # With no default the study is always in the URL, so a link outlives newer studies.
        name = st.selectbox(
            "Study",
            list(found),
            None,
            key="study",
            bind="query-params",
            on_change=forget_choices,
            args=("study",),
        )
        versions = {entry.version: entry for entry in found[name or next(iter(found))]}
        version = max(versions)
        if len(versions) > 1:
            version = st.selectbox(
                "Version",
                list(versions),
                key="version",
                bind="query-params",
                on_change=forget_choices,
                args=("study", "version"),
            )
        entry = versions[version]
        if entry.study.description:
            st.caption(widgets.escaped(entry.study.description))
        names, protocol = list(entry.study.systems), evidence_of(entry).protocol
        pair = [
            st.selectbox(
                role.title(),
                names,
                names.index(getattr(protocol, role)),
                key=role,
                bind="query-params",
                help=GLOSSARY[role.title()],
            )
            for role in ("reference", "candidate")
        ]
        for role, system in zip(("Reference", "Candidate"), pair, strict=True):
            st.caption(widgets.escaped(f"{role}: {words.system(entry.study.systems[system])}"))
    st.session_state[_SELECTION] = Selection(list(versions.values()), entry, *pair)


def selection() -> Selection | None:
    chosen: Selection | None = st.session_state[_SELECTION]
    return chosen


def open_page(title: str, caption: str = "") -> Selection:
    """The heading that every page about a study starts with."""
    st.header(title, anchor=False)
    if (chosen := selection()) is None:
        st.info("This workspace holds no study yet. Run one of these, then reload the page.")
        st.code("streamcut demo --no-serve\nstreamcut run STUDY.toml", language="bash")
        st.page_link(navigation.script("upload"), label="Or upload saved score files")
        st.stop()
    if caption:
        st.caption(caption)
    if chosen.entry.study.simulated:
        st.badge("Simulated data", icon=":material/science:", color="violet", help=words.SIMULATED)
    return chosen
