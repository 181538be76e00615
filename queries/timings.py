"""Finds the stored timings that belong to a comparison."""

from data.store.records import Timing
from queries import catalogue
from queries.evidence import Comparison, Evidence
from queries.explore import Costs
from queries.latency import Summary, summarise


def _all(evidence: Evidence) -> dict[str, Timing]:
    workspace, name = evidence.workspace, evidence.study.name
    key = ("timings", workspace.revision)
    return evidence.remember(key, lambda: catalogue.load_timings(workspace, name))


def summary_of(evidence: Evidence, key: str) -> Summary:
    def build() -> Summary:
        return summarise(_all(evidence)[key], catalogue.load_trace(evidence.workspace, key))

    return evidence.remember(("summary", key), build)


def timings_of(comparison: Comparison) -> dict[str, Timing]:
    """Oldest first. A timing of other weights or other fusion is not among them."""
    pair = comparison.study.timed_pair(comparison.reference_name, comparison.candidate_name)
    return {key: timing for key, timing in _all(comparison.evidence).items() if timing.pair == pair}


def newest(comparison: Comparison) -> Summary | None:
    keys = list(timings_of(comparison))
    return summary_of(comparison.evidence, keys[-1]) if keys else None


def planned(comparison: Comparison) -> Summary | None:
    """The first timing under the protocol's settings, so that reruns cannot change a verdict."""
    plan = comparison.evidence.protocol.latency
    for key, timing in timings_of(comparison).items():
        if plan and timing.settings == plan.settings:
            return summary_of(comparison.evidence, key)
    return None


def stream_costs(comparison: Comparison) -> Costs:
    """From the newest timing that ran each of the reference's streams on every clip."""
    for key in reversed(timings_of(comparison) if not comparison.reference.first else {}):
        if costs := summary_of(comparison.evidence, key).costs(comparison.reference.streams):
            return costs
    return Costs()
