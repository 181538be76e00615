"""The sentences that the pages, the report and the commands share. All are plain text."""

from collections.abc import Sequence

from data.protocol import Endpoint
from data.recipes import Card
from data.store.records import Study, Timing
from data.systems import System
from queries import timings
from queries.catalogue import Freeze
from queries.evidence import Comparison
from queries.latency import Summary
from queries.pairs import Paired
from queries.result import latency_verdict, overall_verdict, required_saving
from queries.verdict import Estimate, samples_needed

VERDICTS = {"met": "Met", "inconclusive": "Inconclusive", "not_met": "Not met"}
STATUSES = {"prespecified": "Prespecified", "imported": "Imported", "post_hoc": "Post hoc"}
OUTCOMES = {
    "all": "All",
    "changed": "Changed",
    "lost": "Lost",
    "gained": "Gained",
    "other_wrong": "Wrong to other wrong",
    "same_wrong": "Same wrong label",
    "both_wrong": "Both wrong",
    "both_correct": "Both right",
}
REGIMES = {"resident": "In memory", "warm_reuse": "Warm reuse", "fresh_mapping": "Fresh mapping"}
SIMULATED = "Simulated data: these results show the method, and say nothing about real recognition."
DESCRIPTIVE = "This view is descriptive. It does not enter the verdict."


def signed(fraction: float, digits: int = 2) -> str:
    return f"{fraction * 100:+z.{digits}f}".replace("-", "−")


def pp(fraction: float, digits: int = 2) -> str:
    return f"{signed(fraction, digits)} pp"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def notices(study: Study) -> list[str]:
    return [SIMULATED] * study.simulated + list(study.notices)


def change(comparison: Comparison) -> str:
    reference, candidate = comparison.reference, comparison.candidate
    if (
        comparison.removed
        and set(candidate.streams) < set(reference.streams)
        and not candidate.first
    ):
        return f"Dropping {' and '.join(comparison.removed)}"
    return f"Replacing {comparison.reference_name} with {comparison.candidate_name}"


def answer(comparison: Comparison, margins: list[float] | None = None) -> str:
    """The verdict in one sentence."""
    estimates = comparison.estimates
    judged = list(zip(estimates, margins or [e.endpoint.margin for e in estimates], strict=True))
    verdict = overall_verdict(comparison, margins)
    deciding = " and ".join(e.endpoint.name for e, m in judged if e.verdict(m) == verdict)
    worse = " and ".join(e.endpoint.name for e, m in judged if e.shown_worse(m))
    opening = (
        f"{change(comparison)} changes {estimates[0].endpoint.name} by {pp(estimates[0].delta)}"
    )
    if verdict == "met":
        return f"{opening}, and the evidence rules out a loss beyond the margin on every endpoint."
    if worse:
        return f"{opening}, and is shown to lose more than the margin on {worse}."
    if not deciding:
        return f"{opening}, but the required saving in time has not been shown."
    if verdict == "inconclusive":
        return (
            f"{opening}, but the evidence on {deciding} is too thin to rule out a loss "
            "beyond the margin."
        )
    return f"{opening}; a loss beyond the margin on {deciding} is not ruled out, nor is it shown."


def reason(estimate: Estimate, margin: float, alpha: float) -> str:
    """Why one endpoint has its verdict."""
    cautious, verdict = estimate.cautious_bound, estimate.verdict(margin)
    if cautious is None:
        return "Fewer than two clusters hold its samples, so the uncertainty cannot be estimated."
    if verdict == "met":
        text = "Both lower bounds are above the margin."
    elif verdict == "inconclusive" and estimate.score_bound <= margin:
        text = f"The bootstrap passes, but {estimate.samples:,} samples are too few to trust it."
    elif verdict == "inconclusive":
        text = (
            f"The bootstrap passes, but {estimate.clusters:,} clusters are too few or "
            "differ too much."
        )
    elif estimate.shown_worse(margin):
        text = "Shown to be worse: even the upper bound is below the margin."
    else:
        text = "Not shown to be within the margin, which is not the same as shown to be worse."
    needed = samples_needed(margin, alpha)
    if estimate.endpoint.metric == "accuracy" and needed and estimate.samples < needed:
        text += f" Even with no changed decision this margin needs {needed:,} samples."
    return text


def tipping(estimate: Estimate) -> str:
    """The margins at which the verdict changes."""
    bootstrap, cautious = estimate.bootstrap_bound, estimate.cautious_bound
    if cautious is None:
        return "Inconclusive at any margin."
    if (lowest := min(bootstrap, cautious)) > 0:
        return "Met at any margin."
    text = f"Met at margins below {pp(lowest, 3)}"
    if bootstrap > 0:
        return f"{text}; inconclusive from there."
    return f"{text}; not met from {pp(bootstrap, 3) if cautious < bootstrap else 'there'}."


def paper_rule(estimates: Sequence[Estimate], margins: Sequence[float]) -> str:
    passed = all(e.bootstrap_bound > m for e, m in zip(estimates, margins, strict=True))
    return f"By the paper's rule, the bootstrap bound alone: {'met' if passed else 'not met'}."


def endpoint(own: Endpoint, names: Sequence[str]) -> str:
    covered = own.covered(len(names))
    if own.metric == "macro_f1":
        return f"Macro-F1 over all {len(names)} classes"
    if covered.sum() == 1:
        return (
            f"Recall of {names[int(covered.argmax())]}, a guardrail that needs hundreds of "
            "samples to pass"
        )
    return (
        f"Top-1 accuracy on {'all' if covered.all() else f'{covered.sum()} of the'} "
        f"{len(names)} classes"
    )


def status(freeze: Freeze) -> str:
    text = {
        "prespecified": "Prespecified: the protocol was stored before these scores existed.",
        "imported": "Imported: this is the first protocol over scores that were made elsewhere.",
        "post_hoc": "Post hoc: the protocol was stored after results on these samples were known.",
    }[freeze.status]
    if looks := freeze.earlier_looks:
        return f"{text} {counted(looks, 'earlier protocol')} used the same samples."
    return text


def resampling(comparison: Comparison) -> str:
    protocol = comparison.evidence.protocol
    level = f"Each bound is one-sided at {100 * (1 - protocol.endpoint_alpha):.2f}%"
    if protocol.cluster is None:
        return (
            f"{level}. There is no cluster column, so each sample is its own cluster. If samples "
            "share a subject or a setup, the bounds are too optimistic."
        )
    count = len(comparison.evidence.samples.groups[protocol.cluster].levels)
    return (
        f"{level}, from {protocol.replicates:,} resamples of {counted(count, 'cluster')} by "
        f"{protocol.cluster}."
    )


def decisions(counts: Paired) -> str:
    net = counts.lost - counts.gained
    balance = (
        f"{counted(abs(net), 'error')} {'more' if net > 0 else 'fewer'}"
        if net
        else "no change in errors"
    )
    return (
        f"{counts.changed:,} of {counts.samples:,} decisions change: {counts.lost:,} lost, "
        f"{counts.gained:,} gained and {counts.other_wrong:,} from one wrong label to another. "
        f"The net result is {balance}."
    )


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
    if summary.noisy:
        caveats.append(
            f"The host was noisy: other programs used up to {timing.other_load:.0%} of it, and the "
            f"processes' means differ by an SD of up to {summary.spread:.0%}. Rerun it when quiet."
        )
    return caveats


def system(own: System) -> str:
    text = " + ".join(f"{own.weights[name]:.4g} {name}" for name in own.streams)
    text += f", as {own.space}" if own.space else ""
    if own.first:
        text += f"; only {' and '.join(own.first)} where their confidence reaches {own.threshold:g}"
    return text


def choices(study: Study) -> list[str]:
    protocol = study.protocol
    assert protocol is not None
    return [
        f"Reference: {system(study.systems[protocol.reference])}",
        f"Candidate: {system(study.systems[protocol.candidate])}",
        f"Scores: {', '.join(sorted(set(study.spaces.values())))}",
        f"Margins: {', '.join(f'{e.name} at {e.margin_pp:g} pp' for e in protocol.endpoints)}",
        f"Cluster: {protocol.cluster or 'none, so each sample is its own'}",
    ]


def card(own: Card) -> str:
    settings = own.preprocessing
    return (
        f"{own.architecture.network} on the {own.form} form, {own.classes} classes, layout "
        f"{own.layout.name}, {settings.frames} frames ({settings.sampling}), normalisation "
        f"{settings.normalise}, track rule {settings.tracks}"
    )


def run_name(study: Study, stream: str, index: int) -> str:
    part = study.parts[index]
    name = f"{stream}, fold {part.fold}" if part.fold else stream
    return f"{name}, seed {part.seed}" if len(study.seeds) > 1 else name
