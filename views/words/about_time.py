"""Sentences on a timing and the saving that it shows."""

from data.store.records import Timing
from queries import timings
from queries.evidence import Comparison
from queries.latency import Summary
from queries.result import latency_verdict, required_saving
from views.words import VERDICTS, counted


def saving(comparison: Comparison) -> str | None:
    requirement = latency_verdict(comparison)
    summary = timings.planned(comparison) if requirement else timings.newest(comparison)
    required = f"{required_saving(comparison.evidence) * 100:g}%"
    if summary is None:
        return (
            requirement and f"The protocol requires a saving of {required}; its timing has not run."
        )
    regime, timing = min(summary.regimes, key=lambda own: own.saving), summary.timing
    text = (
        f"Measured saving: {regime.saving:.1%}, from {regime.reference.mean_ms:.2f} to "
        f"{regime.candidate.mean_ms:.2f} ms a clip on {timing.device}"
        f"{', with random weights' if timing.random_weights else ''}"
        f"{' (indicative)' if timing.settings.protocol == 'quick' else ''}."
    )
    return (
        f"{text} The required {required} is {VERDICTS[requirement].lower()}."
        if requirement
        else text
    )


def timing_setting(timing: Timing) -> str:
    return (
        f"{timing.settings.protocol.title()} protocol on {timing.host}: {timing.device}, "
        f"{counted(timing.threads, 'thread')}, {timing.runtime}, streams "
        f"{'side by side' if timing.settings.side_by_side else 'in turn'}. Networks: "
        f"{timing.networks}."
    )


def timing_caveats(summary: Summary) -> list[str]:
    timing, caveats = summary.timing, []
    if timing.settings.protocol == "quick":
        caveats.append("A quick timing is indicative. Use Resident or Store for a figure to quote.")
    if timing.random_weights:
        caveats.append("Random weights: this times the architecture, not the trained networks.")
    if timing.random_clips:
        caveats.append("Simulated clips: with two slots, 22% of them hold a second person.")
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
