"""A result and its bundle as an anonymous reviewer may see them."""

import re
from dataclasses import dataclass, replace

from streamcut.data.errors import InputError
from streamcut.data.store.aliases import Aliases, folders_in, private_words
from streamcut.data.store.anonymous import anonymous_bundle, anonymous_study
from streamcut.data.store.bundle import Bundle
from streamcut.data.store.records import Status, Study
from streamcut.library import bundles
from streamcut.library.importing import UnsavedImport
from streamcut.library.result import Result
from streamcut.queries import catalogue
from streamcut.queries.bundled_source import bundled_evidence
from streamcut.queries.catalogue import StudyVersion
from streamcut.queries.evidence import Comparison
from streamcut.queries.verdict import Verdict

_QUOTED = re.compile(r"""(["'])(.*?)\1""")


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class _AnonymousResult(Result):
    """It has no workspace, so nothing that is written from it can reach the real records."""

    versions: list[tuple[StudyVersion, Verdict | None]]
    known_status: Status | None

    @property
    def status(self) -> Status | None:
        return None if self.is_what_if else self.known_status

    def history(self) -> list[tuple[StudyVersion, Verdict | None]]:
        return self.versions


def _sources(result: Result) -> list[str]:
    """A stream's default name may hold a user's, which only the paths that it came from show."""
    if isinstance(unsaved := result.unsaved, UnsavedImport):
        return [path for saved in unsaved.file.scores.values() for path in saved.paths]
    workspace = (unsaved.base if unsaved else result).workspace
    stored = catalogue.list_studies(workspace).values() if workspace else ()
    texts = (version.source for versions in stored for version in versions)
    return [path for text in texts for _, path in _QUOTED.findall(text)]


def _aliases(result: Result, bundle: Bundle) -> Aliases:
    contents, sources = bundle.contents, _sources(result)
    paths = [
        *sources,
        *contents.ids,
        *contents.study.notices,
        *contents.study.class_names,
        *(level for levels, _ in contents.groups.values() for level in levels),
    ]
    words = private_words((file.timing.host for file in contents.timings), paths)
    return Aliases([*words, *folders_in(contents.study.streams, sources)])


def _version(version: StudyVersion, study: Study, name: str) -> StudyVersion:
    study, frozen = study.replace(name=name), version.frozen_protocol
    frozen = frozen and replace(frozen, digest=study.protocol_key or "", first_study=name)
    return replace(version, study=study, key=study.key, source="", frozen_protocol=frozen)


def gather(result: Result) -> Bundle:
    bundle = bundles.gather(result)
    return anonymous_bundle(bundle, _aliases(result, bundle))


def anonymised(result: Result) -> Result:
    """For its report."""
    if result.is_what_if:
        raise InputError("a what-if has no report. Compare with its settings, and report that.")
    bundle = bundles.gather(result)
    aliases = _aliases(result, bundle)
    networks = result.evidence.source.timings().first_networks
    evidence = bundled_evidence(anonymous_bundle(bundle, aliases), networks)
    study, stored = evidence.study, result.stored

    def shown(version: StudyVersion) -> StudyVersion:
        is_own = version.key == result.study.key
        record = study if is_own else anonymous_study(version.study, aliases)
        return _version(version, record, study.name)

    return _AnonymousResult(
        comparison=Comparison.frozen(evidence),
        stored=stored and shown(stored),
        versions=[(shown(version), verdict) for version, verdict in result.history()],
        known_status=result.status,
    )
