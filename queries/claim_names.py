"""Which of a study's figures a claim's name stands for."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from streamcut.data.endpoints import Endpoint
from streamcut.data.errors import InputError, unknown
from streamcut.data.systems import System
from streamcut.queries.evidence import Evidence

Kind = Literal["value", "difference", "bound", "saving", "time_saving"]
_ROLES = ("reference", "candidate")
_OF_ENDPOINTS: dict[str, Kind] = {"difference": "difference", "bound": "bound"}
_OF_COSTS: dict[str, Kind] = {"saving": "saving", "time_saving": "time_saving"}


@dataclass(frozen=True, kw_only=True)
class Subject:
    kind: Kind
    endpoint: Endpoint | None = None  # None for top-1 accuracy, which needs no protocol
    name: str = ""  # of the system or stream whose value it is
    system: System | None = None


def _readings(name: str) -> Iterator[tuple[str, str]]:
    """As endpoint and the rest. Either may come first, and either may have dots of its own."""
    for place in (index for index, character in enumerate(name) if character == "."):
        yield name[:place], name[place + 1 :]
        yield name[place + 1 :], name[:place]


def subject_of(evidence: Evidence, name: str) -> Subject:
    """Raises InputError, with the reason, for a figure that this study does not have."""
    study = evidence.study
    endpoints = {endpoint.name: endpoint for endpoint in evidence.protocol.endpoints}
    owners = list(dict.fromkeys([*study.systems, *study.streams, *_ROLES, *_OF_ENDPOINTS]))
    if name in owners or name in _OF_COSTS:
        return _subject(evidence, name, None)
    for endpoint, owner in _readings(name):
        if endpoint in endpoints and owner in owners:
            return _subject(evidence, owner, endpoints[endpoint])
    if name in endpoints:
        raise InputError(f"{name} is an endpoint. Say whose value it is, as in {name}.candidate.")
    for endpoint, owner in _readings(name):
        if endpoint in endpoints:
            raise InputError(unknown("system or stream", owner, owners))
    for endpoint, owner in _readings(name):
        if owner in owners:
            raise InputError(unknown("endpoint", endpoint, endpoints))
    raise InputError(unknown("system or stream", name, [*owners, *_OF_COSTS]))


def _subject(evidence: Evidence, owner: str, endpoint: Endpoint | None) -> Subject:
    study = evidence.study
    if owner not in study.systems and owner not in study.streams:
        if study.protocol is None:
            raise InputError("the study has no protocol, so no reference and no candidate.")
        if kind := (_OF_ENDPOINTS | _OF_COSTS).get(owner):
            return Subject(kind=kind, endpoint=endpoint)
        owner = getattr(study.protocol, owner)
    system = study.systems.get(owner) or System(weights={owner: 1})
    return Subject(kind="value", endpoint=endpoint, name=owner, system=system)
