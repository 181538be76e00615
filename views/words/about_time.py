"""Sentences on a timing and the saving that it shows."""

from typing import TYPE_CHECKING

from streamcut.data.phrases import listed
from streamcut.data.store.records import Timing
from streamcut.queries import timings
from streamcut.queries.evidence import Comparison, Evidence
from streamcut.queries.latency import TimingSummary
from streamcut.views.words import REGIMES, VERDICTS, about_cost, counted

if TYPE_CHECKING:
    from streamcut.library.result import Result

_NOTICEABLE = 0.005  # between two savings


def basis(summary: TimingSummary) -> str:
    """What a quoted saving was measured under, and on which networks."""
    timing, regime = summary.timing, summary.regime.name
    return (
        f"{timing.settings.protocol.title()} protocol, {REGIMES.get(regime, regime).lower()}; "
        f"{timing.networks}{', with random weights' if timing.random_weights else ''}; "
        f"{timing.runtime} on {timing.device}"
    )


def from_to(summary: TimingSummary) -> str:
    regime, timing = summary.regime, summary.timing
    doubts = {
        "indicative": timing.settings.protocol == "quick",
        "noisy": summary.noisy,
        "with random weights": timing.random_weights,
    }
    caveats = ", ".join(doubt for doubt, holds in doubts.items() if holds)
    return (
        f"Measured: from {regime.reference.mean_ms:.2f} to {regime.candidate.mean_ms:.2f} ms a clip"
        f"{f' ({caveats})' if caveats else ''}."
    )


def why_not_the_ratio(summary: TimingSummary) -> str:
    """For a reader who divides the two times, where that gives another figure."""
    regime = summary.regime
    of_means = 1 - regime.candidate.mean_ms / regime.reference.mean_ms
    if abs(of_means - regime.saving) < _NOTICEABLE:
        return ""
    return f"The saving is the mean of each process's own; the two mean times give {of_means:.1%}."


def saving(result: "Result") -> str:
    cost, summary = result.cost, result.timing
    parts = [about_cost.saving(cost)]
    if summary:
        regime = summary.regime
        measured = (
            f"{about_cost.lead('measured', regime.saving)}, from {regime.reference.mean_ms:.2f} to "
            f"{regime.candidate.mean_ms:.2f} ms a clip ({basis(summary)})."
            f"{' It is indicative.' if summary.timing.settings.protocol == 'quick' else ''}"
            f"{' The timing is noisy.' if summary.noisy else ''}"
        )
        is_own = cost.basis == "measured" or not (result.search or result.study.costs)
        parts = [*([] if is_own else parts), measured, why_not_the_ratio(summary)]
    elif cost.basis == "measured":
        parts.append("It is the sum of the streams' own times; the pair has not been timed.")
    else:
        parts.append("The time has not been measured.")
    return " ".join(filter(None, [*parts, requirement(result)]))


def requirement(result: "Result") -> str | None:
    """Whether each required saving is shown, or what is missing for that."""
    untimed = about_cost.requirement(needed) if (needed := result.required_saving) else None
    excess = "The timing exceeds the search's budget." if result.exceeds_budget else None
    return " ".join(filter(None, [untimed, _timed_requirement(result.comparison), excess])) or None


def _timed_requirement(comparison: Comparison) -> str | None:
    verdict = timings.saving_verdict(comparison)
    plan = comparison.evidence.protocol.latency
    if plan is None or verdict is None:
        return None
    percent = plan.required_saving_percent
    text = f"In measured time, the required saving of {percent:g}% is {VERDICTS[verdict].lower()}"
    if plan.protocol == "quick":
        return f"{text}: a Quick timing decides nothing. Set protocol.latency to resident or store."
    if not all(comparison.study.streams[name].card for name in comparison.streams):
        return (
            f"{text}: a stand-in network decides nothing. Give each stream timing or checkpoint "
            "under [scores]."
        )
    if not timings.planned(comparison):
        return f"{text}: this pair has no timing under the protocol's settings."
    if verdict == "inconclusive":
        return f"{text}: the timing's processes differ too much, or it has one cluster."
    return f"{text}."


def none_against(evidence: Evidence, reference: str) -> str:
    advice = "choose each as the candidate and use the Latency page."
    if not (others := timings.timed_references(evidence)):
        return f"No system has been timed. To time them, {advice}"
    return (
        f"The timings are against {listed(others)}, not {reference}. Change the reference back to "
        f"see them. To time systems against {reference}, {advice}"
    )


def standing(comparison: Comparison, key: str) -> str:
    """Whether a timing is the one that counts."""
    counting = timings.counting(comparison)
    if counting is None or key == timings.counting_key(comparison):
        return "This is the timing that counts."
    return (
        f"This timing decides nothing. The one that counts is of "
        f"{counting.timing.created:%Y-%m-%d %H:%M:%S} UTC, with a saving of "
        f"{counting.regime.saving:.1%} ({basis(counting)})."
    )


def what_was_timed(timing: Timing) -> str:
    return (
        f"{timing.candidate} against {timing.reference}: {timing.networks}; "
        f"{'random' if timing.random_weights else 'trained'} weights; "
        f"{'random input' if timing.random_clips else 'test clips'}"
    )


def how_it_was_timed(summary: TimingSummary) -> str:
    timing, regime = summary.timing, summary.regime.name
    return (
        f"{timing.settings.protocol.title()} protocol, {REGIMES.get(regime, regime).lower()}; "
        f"streams {'side by side' if timing.settings.side_by_side else 'in turn'}; "
        f"{timing.runtime} on {timing.device} ({timing.host})"
    )


def timing_setting(timing: Timing) -> str:
    return (
        f"{timing.settings.protocol.title()} protocol on {timing.host}: {timing.device}, "
        f"{counted(timing.threads, 'thread')}, {timing.runtime}, streams "
        f"{'side by side' if timing.settings.side_by_side else 'in turn'}. Networks: "
        f"{timing.networks}."
    )


def timing_caveats(summary: TimingSummary) -> list[str]:
    timing, caveats = summary.timing, []
    if timing.settings.protocol == "quick":
        caveats.append("A quick timing is indicative. Use Resident or Store for a figure to quote.")
    if timing.stop_mix:
        caveats.append(
            "Each clip stops where its stored scores do, and each stage counts by its share of "
            "the test set. The worst case is the slowest clip with every stage run."
        )
    if timing.random_weights:
        caveats.append("Random weights: this times the architecture, not the trained networks.")
    if timing.random_clips:
        caveats.append(
            "Simulated input. Of skeleton clips with two slots, 22% hold a second person."
        )
    if summary.busy:
        caveats.append(
            f"The host was noisy: other programs used up to {timing.other_load:.0%} of it. "
            "Rerun the timing when it is quiet."
        )
    elif summary.noisy:
        caveats.append(
            f"The timing is noisy: the processes' means differ by an SD of up to "
            f"{summary.spread:.0%}. Judge the saving against its own SD."
        )
    return caveats
