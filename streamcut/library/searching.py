"""Completes a study whose protocol searches: its plan, and the answer as its candidate."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from streamcut.data.costs import Costs
from streamcut.data.errors import InputError
from streamcut.data.samples import Samples
from streamcut.data.search import SearchPlan
from streamcut.data.store.records import Study
from streamcut.data.store.workspace import Workspace
from streamcut.library.voice import SILENT, Voice
from streamcut.pipeline.execution.progress import ProgressCallback
from streamcut.queries import catalogue
from streamcut.queries.evidence import Evidence
from streamcut.queries.search.answer import answer_of, make_plan, walk_of
from streamcut.queries.search.planning import Validation
from streamcut.queries.sources import ScoreSource


@dataclass(frozen=True, kw_only=True)
class SearchPlace:
    """Where a search finds earlier plans, and times the streams if its costs are measured."""

    workspace: Workspace
    device: str = "auto"
    voice: Voice = SILENT
    in_turn: ProgressCallback | None = None  # given by a caller that holds the compute lock


def with_answer(
    study: Study,
    samples: Samples,
    source: ScoreSource,
    *,
    validation: Validation | None = None,
    place: SearchPlace | None = None,
) -> Study:
    """Any study that does not search, or has its answer, stays as it is."""
    protocol = study.protocol
    if protocol is None or protocol.search is None or study.search_plan:
        return study
    evidence, reference = Evidence(study, samples, source), study.systems[protocol.reference]
    versions = catalogue.list_studies(place.workspace).values() if place else ()
    plan = earlier_plan(study, (version.study for listed in versions for version in listed))
    if plan is None:
        costs = _measured(study, samples, place) if study.search_basis == "measured" else None
        plan = make_plan(
            evidence, reference, protocol.search, costs or study.stated_costs, validation
        )
    margins = [endpoint.margin for endpoint in protocol.endpoints]
    answer = answer_of(walk_of(evidence, reference, plan), protocol.search, margins)
    return study.replace(
        search_plan=plan,
        search_bounds=answer.bounds,
        systems=study.systems | {protocol.candidate: answer.system},
    )


def earlier_plan(study: Study, others: Iterable[Study]) -> SearchPlan | None:
    """That of the same search under any margins. So a rerun never draws new measured costs."""
    protocol = study.protocol
    assert protocol is not None and protocol.search is not None
    key = study.plan_key(study.systems[protocol.reference], protocol.search, study.search_basis)
    is_measured = study.search_basis == "measured"

    def grounds(of: Study) -> object:
        streams = [of.streams.get(name) for name in study.judged_streams]
        timed = of.protocol.latency if is_measured and of.protocol else None
        networks = timed and (timed.settings, [s and s.network_key for s in streams])
        return [s and s.runs for s in streams], of.validation, networks

    for other in others:
        if (plan := other.search_plan) and plan.key == key and grounds(other) == grounds(study):
            return plan if is_measured else plan.replace(costs=study.stated_costs)
    return None


def _measured(study: Study, samples: Samples, place: SearchPlace | None) -> Costs:
    if bare := [name for name in study.judged_streams if not study.streams[name].card]:
        raise InputError(
            f"measured costs need a network for each stream, and {bare[0]} has only scores. Give "
            "it timing or checkpoint under [scores], or declare the costs (--cost)."
        )
    assert place is not None  # only a study file can name networks
    from streamcut.pipeline.latency.stream_costs import measure_streams

    assert study.protocol is not None and study.protocol.latency is not None
    workspace, voice, settings = place.workspace, place.voice, study.protocol.latency.settings
    measure = partial(
        measure_streams, workspace, study, samples, study.judged_streams, settings, place.device
    )
    if place.in_turn:
        return measure(place.in_turn)
    turn = workspace.computing(lambda: voice.tell("Waiting for another run or timing."))
    with turn, voice.progress() as report:
        return measure(report)
