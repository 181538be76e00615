"""Chooses the timing that counts for two systems, and judges a required saving by it."""

from streamcut.data.store.records import Timing
from streamcut.queries.evidence import Comparison, Evidence
from streamcut.queries.latency import TimingSummary, summarise
from streamcut.queries.sources import TimingsByWork
from streamcut.queries.verdict import Verdict

_THOROUGHNESS = ("quick", "resident", "store")


def _stored(evidence: Evidence) -> TimingsByWork:
    return evidence.remember(("timings", evidence.source.revision()), evidence.source.timings)


def summary_of(evidence: Evidence, key: str) -> TimingSummary:
    def build() -> TimingSummary:
        timing = next(timed[key] for timed in _stored(evidence).by_work.values() if key in timed)
        return summarise(timing, evidence.source.trace(key))

    return evidence.remember(("summary", key), build)


def timings_of(comparison: Comparison) -> dict[str, Timing]:
    """In their order of arrival."""
    stored, study = _stored(comparison.evidence), comparison.study
    work = study.timed_work(comparison.reference, comparison.candidate, stored.first_networks)
    return stored.by_work.get(work, {})


def timed_references(evidence: Evidence) -> list[str]:
    """The systems against which another has been timed."""
    names = evidence.study.systems
    return [
        reference
        for reference in names
        if any(timings_of(Comparison(evidence, reference, candidate)) for candidate in names)
    ]


def planned(comparison: Comparison) -> str | None:
    """The first timing under the protocol's settings, so that no later one changes a verdict."""
    plan, timed = comparison.evidence.protocol.latency, timings_of(comparison)
    return next((key for key in timed if plan and timed[key].settings == plan.settings), None)


def _deciding(comparison: Comparison) -> str | None:
    """The planned timing, unless it is Quick or ran a stand-in that the study does not name."""
    plan, study = comparison.evidence.protocol.latency, comparison.study
    streams = comparison.streams
    if plan is None or plan.protocol == "quick" or not all(study.streams[s].card for s in streams):
        return None
    return planned(comparison)


def counting_key(comparison: Comparison) -> str | None:
    """The timing that counts: the protocol's, or else the most thorough and then the latest."""
    timed = timings_of(comparison)

    def rank(key: str) -> tuple[int, bool]:
        return _THOROUGHNESS.index(timed[key].settings.protocol), not timed[key].random_weights

    return _deciding(comparison) or max(reversed(timed), key=rank, default=None)


def counting(comparison: Comparison) -> TimingSummary | None:
    key = counting_key(comparison)
    return summary_of(comparison.evidence, key) if key else None


def required_saving(evidence: Evidence) -> float | None:
    plan = evidence.protocol.latency
    percent = plan.required_saving_percent if plan else None
    return None if percent is None else percent / 100


def judged_against(comparison: Comparison, key: str) -> float | None:
    """The saving that this timing has to show. None for a timing that decides nothing."""
    return required_saving(comparison.evidence) if key == _deciding(comparison) else None


def saving_verdict(comparison: Comparison) -> Verdict | None:
    """None unless the protocol requires a saving. Without its timing, that is inconclusive."""
    if (required := required_saving(comparison.evidence)) is None:
        return None
    key = _deciding(comparison)
    return summary_of(comparison.evidence, key).verdict(required) if key else "inconclusive"
