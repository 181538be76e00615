"""The workspace, and the study and pair that the sidebar selects."""

from contextlib import suppress
from dataclasses import dataclass, replace

import streamlit as st

from streamcut.data.errors import InputError
from streamcut.data.installation import missing_libraries
from streamcut.data.store.workspace import Workspace
from streamcut.data.systems import System
from streamcut.library.result import Result
from streamcut.pages.shared import controls, link, navigation, widgets
from streamcut.pages.shared.exposure import is_read_only
from streamcut.pages.shared.searches import TriedSearch
from streamcut.queries import catalogue
from streamcut.queries.catalogue import StudyVersion
from streamcut.queries.evidence import Comparison, Evidence
from streamcut.queries.stored_source import stored_evidence
from streamcut.queries.verdict import Verdict
from streamcut.views import seeds, words
from streamcut.views.glossary import GLOSSARY
from streamcut.views.study_export import new_study_text
from streamcut.views.words import about_search, about_study, about_verdict

_SELECTION = "_selection"
SearchedSystem = tuple[System, tuple[float, ...]]  # with the lowest bounds on the walk to it


@dataclass(frozen=True)
class Selection:
    """It holds no scores, so an idle session keeps none alive."""

    versions: list[StudyVersion]
    study_version: StudyVersion
    reference: str
    candidate: str
    searched: SearchedSystem | None = None  # the candidate, if it is a what-if search's answer

    @property
    def study_result(self) -> Result:
        """The study's own, whichever pair is selected."""
        return Result.of_version(workspace(), self.study_version, evidence_of(self.study_version))

    @property
    def result(self) -> Result:
        system, bounds = self.searched or (self.candidate, ())
        result = self.study_result.what_if(reference=self.reference, candidate=system)
        named = replace(result.comparison, candidate_name=self.candidate, search_bounds=bounds)
        return replace(result, comparison=named)

    @property
    def found_nothing(self) -> bool:
        """Whether the candidate is the reference, given back by the study's search."""
        return bool((search := self.result.search) and not search.found)

    @property
    def comparison(self) -> Comparison:
        return self.result.comparison


def workspace() -> Workspace:
    return Workspace.locate()


# Caches are keyed on revisions and digests. Streamlit would hash only a sample of large data.
@st.cache_resource(max_entries=2, show_spinner=False)
def _studies(root: str, revision: tuple[int, ...]) -> dict[str, list[StudyVersion]]:
    return catalogue.list_studies(workspace())


@st.cache_resource(max_entries=2, show_spinner=False)
def _evidence(root: str, key: str, _study_version: StudyVersion) -> Evidence:
    return stored_evidence(workspace(), _study_version.study)


def studies() -> dict[str, list[StudyVersion]]:
    return _studies(str(workspace().root), workspace().revision)


def evidence_of(study_version: StudyVersion) -> Evidence:
    return _evidence(str(workspace().root), study_version.key, study_version)


def verdict_of(study_version: StudyVersion) -> Verdict | None:
    """Of any version, without pushing the selected one's scores out of the cache."""
    if study_version.frozen_protocol is None:
        return None
    return _verdict(str(workspace().root), study_version.key, workspace().revision, study_version)


@st.cache_resource(max_entries=200, show_spinner=False)
def _verdict(
    root: str, key: str, revision: tuple[int, ...], _study_version: StudyVersion
) -> Verdict | None:
    return Result.of_version(workspace(), _study_version).verdict


def _pick_version(versions: list[StudyVersion]) -> StudyVersion:
    by_number = {str(study_version.version): study_version for study_version in versions}
    newest = str(versions[0].version)
    if len(versions) > 1:
        number = controls.select("Version", "version", by_number)
    else:
        number = link.value("version", newest, controls.one_of([newest], newest))
    link.pin("version", number)
    return by_number[number]


def _check_content(study_version: StudyVersion) -> None:
    """A study that is removed and made again counts its versions from 1 again."""
    content = study_version.key[:8]

    def check(texts: list[str]) -> None:
        if texts != [content]:
            raise ValueError("is from another study of this name, whose numbers may differ.")

    link.value("content", None, check)
    link.pin("content", content)


def _pick_system(
    role: str, study_version: StudyVersion, searched: dict[str, SearchedSystem]
) -> str:
    study, usual = study_version.study, getattr(evidence_of(study_version).protocol, role)
    systems = study.systems | {name: system for name, (system, _) in searched.items()}
    name = controls.select(role.title(), role, systems, usual, help=GLOSSARY[role.title()])
    st.caption(widgets.escaped(about_study.system(systems[name], list(study.streams))))
    return name


def _searched(start: Selection) -> dict[str, SearchedSystem]:
    """The answer of a search that the address names as the candidate, if there is one."""
    name = link.asked("candidate")
    with suppress(InputError, ValueError):  # the control then says that it is no choice
        answer = (tried := TriedSearch.named(name)) and tried.on(start.result).search
        if answer and answer.found:
            return {name: (answer.system, answer.bounds)}
    return {}


def sidebar() -> None:
    st.session_state[_SELECTION] = None
    if not (by_name := studies()):
        return
    with st.sidebar.container(gap="xsmall"):
        link.pin("study", name := controls.select("Study", "study", by_name))
        _check_content(study_version := _pick_version(by_name[name]))
        reference = _pick_system("reference", study_version, {})
        chosen = Selection(by_name[name], study_version, reference, reference)
        searched = _searched(chosen)
        candidate = _pick_system("candidate", study_version, searched)
    st.session_state[_SELECTION] = replace(
        chosen, candidate=candidate, searched=searched.get(candidate)
    )


def heading(title: str) -> None:
    if _SELECTION not in st.session_state:
        # A fresh server runs a file in pages/ on its own, until navigation has been called once.
        navigation.start()
        st.rerun()
    st.header(title, anchor=False)


def selection() -> Selection | None:
    chosen: Selection | None = st.session_state[_SELECTION]
    return chosen


def open_page(
    title: str, caption: str = "", *, uses_candidate: bool = True, counts_rows: bool = False
) -> Selection:
    """The heading that every page about a study starts with."""
    heading(title)
    if (chosen := selection()) is None:
        if missing_libraries():  # the demo would fail
            st.info("This workspace holds no study yet.")
            st.page_link(
                navigation.script("upload"), label="Upload score files", icon=":material/upload:"
            )
        else:
            st.info("This workspace holds no study yet. Run one of these, then reload the page.")
            st.code("streamcut demo --no-serve\nstreamcut run STUDY.toml", language="bash")
            st.page_link(navigation.script("upload"), label="Or upload saved score files")
        link.stop()
    study = chosen.study_version.study
    with st.container(horizontal=True):
        if study.simulated:
            st.badge(
                "Simulated data", icon=":material/science:", color="violet", help=words.SIMULATED
            )
        about = study.description or seeds.size(study)
        st.caption(widgets.escaped(f"{study.name}: {about}"), width="stretch")
    if (newest := chosen.versions[0].version) != chosen.study_version.version:
        st.info(
            f"This is version {chosen.study_version.version} of the study. "
            f"The newest is {newest}: choose it in the sidebar."
        )
    departure = about_verdict.departure(chosen.comparison) if uses_candidate else ""
    widgets.mark_page(departure, simulated=study.simulated)
    if uses_candidate and chosen.found_nothing:
        st.info(about_search.NOTHING_FOUND)
    if text := f"{caption} {seeds.totals(study) * counts_rows}".strip():
        st.markdown(text)
    return chosen


def save_button(result: Result) -> None:
    """For a what-if. A read-only server's file does not say where its workspace is."""
    root = None if is_read_only() else workspace().root
    st.download_button(
        "Save as a study file",
        lambda: new_study_text(result, root),
        f"{result.study.name}-explored.toml",
        icon=":material/save:",
        on_click="ignore",
        help="`streamcut run` stores it as a study, from any folder.",
    )
