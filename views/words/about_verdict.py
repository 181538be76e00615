"""Sentences on a verdict, its reasons and its standing."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from streamcut.data.endpoints import Endpoint
from streamcut.queries.catalogue import FrozenProtocol
from streamcut.queries.evidence import Comparison
from streamcut.queries.pairs import OutcomeCounts
from streamcut.queries.verdict import Estimate, samples_needed
from streamcut.views.words import (
    about_direction,
    about_search,
    counted,
    level_name,
    listed,
    named,
    pp,
    pp_in_full,
    precision,
    some_endpoints,
)
from streamcut.views.words.about_study import some_of

if TYPE_CHECKING:
    from streamcut.library.result import Result


def change(comparison: Comparison) -> str:
    if comparison.only_drops_streams:
        removed, kept = comparison.removed, comparison.candidate.streams
        if len(pair := comparison.reference.streams) == 2:  # not one against the other
            return f"Dropping {removed[0]} from the fusion of {listed(pair)}"
        if len(removed) <= 3:
            return f"Dropping {listed(removed)}"
        return f"Keeping only {some_of(kept, comparison.reference.streams)}"
    return f"Replacing {comparison.reference_name} with {comparison.candidate_name}"


def departure(comparison: Comparison) -> str:
    """How a pair differs from the protocol's, which makes it a what-if. Empty if it does not."""
    if (protocol := comparison.study.protocol) is None:
        return "The study has no protocol."
    if comparison.is_frozen:
        return ""
    return (
        f"This is {comparison.candidate_name} against {comparison.reference_name}; the study "
        f"judges {protocol.candidate} against {protocol.reference}."
    )


def answer(result: "Result") -> str:
    """The verdict in one sentence."""
    comparison, verdict = result.comparison, result.verdict
    if (search := result.search) and (verdict == "met" or not search.found):
        return about_search.headline(search, result.margins, result.cost)
    estimates = comparison.estimates
    judged = list(zip(estimates, result.margins, strict=True))
    if search and all(e.verdict(m) == "met" for e, m in judged):
        headline = about_search.headline(search, result.margins, result.cost)
        if result.exceeds_budget:
            return f"{headline} But its own timing exceeds the budget."
        return f"{headline} But the required saving has not been shown."
    failing = [e.endpoint for e, m in judged if e.verdict(m) == verdict]
    deciding = some_endpoints(failing, len(judged))
    digits = precision.of_estimates(estimates, result.margins)
    difference = pp_in_full(estimates[0].delta, digits)
    opening = f"{change(comparison)} changes {named(estimates[0].endpoint)} by {difference}"
    opening += " at worst" * bool(estimates[0].levels)
    if comparison.is_replacement:
        opening += about_direction.interval(estimates[0], result.evidence.protocol, digits)
    if verdict == "met" and result.better:
        return f"{opening}, and is shown to be better on {about_direction.every(estimates)}."
    if verdict == "met":
        ending = ", and the evidence rules out a loss beyond the margin on every endpoint."
    elif loss := about_direction.ending(estimates, result.margins):
        ending = f", and {loss}"
    elif not deciding:
        ending = ", but the required saving has not been shown."
    elif verdict == "inconclusive":
        ending = (
            f", but the evidence on {deciding} is too thin to rule out a loss beyond the margin."
        )
    else:
        ending = (
            f"; a loss beyond the margin on {deciding} is not ruled out, nor is it shown: there is "
            "too little data."
        )
    return opening + ending + about_direction.aside(estimates, result.margins)


def reason(estimate: Estimate, margin: float, alpha: float) -> str:
    """Why one endpoint has its verdict."""
    if estimate.levels:
        return _reason_in_turn(estimate, margin, alpha)
    cautious, verdict = estimate.cautious_bound, estimate.verdict(margin)
    units = "independent parts" if estimate.within_cluster else "clusters"
    samples = estimate.distinct_samples
    if cautious is None:
        return f"Fewer than two {units} count towards it, so the uncertainty cannot be estimated."
    if verdict == "met":
        text = "Both lower bounds are above the margin."
    elif verdict == "inconclusive" and cautious > margin:
        text = (
            "Both bounds pass, but the search chose this system on these samples, and does not "
            "certify it at this margin."
        )
    elif verdict == "inconclusive" and estimate.score_bound <= margin:
        text = f"The bootstrap passes, but {samples:,} samples are too few to trust it."
    elif verdict == "inconclusive":
        text = (
            f"The bootstrap passes, but {estimate.clusters:,} {units} are too few or "
            "differ too much."
        )
    elif estimate.shown_worse(margin):
        text = "Shown to be worse: even the upper bound is below the margin."
    elif estimate.worse:
        text = "Shown to be worse, but there is too little data to say if by more than the margin."
    else:
        text = "Not shown to be within the margin, which is not the same as shown to be worse."
    needed = samples_needed(margin, alpha)
    if not estimate.endpoint.weighs_classes_equally and needed and samples < needed:
        text += f" Even with no changed decision this margin needs {needed:,} samples."
    return text


def _reason_in_turn(estimate: Estimate, margin: float, alpha: float) -> str:
    levels, verdict = list(estimate.levels.values()), estimate.verdict(margin)
    failing = [level for level in levels if level.verdict(margin) != "met"]
    if not failing:
        own = reason(replace(estimate, levels={}), margin, alpha)
        return f"All {len(levels):,} levels pass." if verdict == "met" else own
    furthest = min(failing, key=lambda e: (e.verdict(margin) != verdict, e.delta))
    return (
        f"{len(levels) - len(failing):,} of {counted(len(levels), 'level')} pass. "
        f"For {level_name(furthest.level)}: {reason(furthest, margin, alpha)}"
    )


def tipping(estimate: Estimate, digits: int | None = None) -> str:
    """The margins at which the verdict changes."""
    bootstrap, cautious = estimate.bootstrap_bound, estimate.cautious_bound
    if cautious is None:
        return "Inconclusive at any margin."
    if estimate.search_bound is not None:
        cautious = min(cautious, estimate.search_bound)
    if (lowest := min(bootstrap, cautious)) > 0:
        return "Met at any margin, so it is shown to be better."
    digits = digits or precision.of_estimates([estimate])
    text = f"Met at margins below {pp(lowest, digits)}"
    if bootstrap > 0:
        return f"{text}; inconclusive from there."
    return f"{text}; not met from {pp(bootstrap, digits) if cautious < bootstrap else 'there'}."


def paper_rule(estimates: Sequence[Estimate], margins: Sequence[float]) -> str:
    passed = all(e.bootstrap_bound > m for e, m in zip(estimates, margins, strict=True))
    return (
        "The stream-reduction paper's rule is looser, and asks only for the bootstrap bound. By "
        f"that rule: {'met' if passed else 'not met'}."
    )


def endpoint(definition: Endpoint, names: Sequence[str]) -> str:
    covered = definition.covered(len(names))
    if definition.metric == "newly_wrong":
        text = f"{definition.title}: 100% less the share that turns from right to wrong"
        return text if covered.all() else f"{text}, in {covered.sum()} of the {len(names)} classes"
    if definition.weighs_classes_equally and covered.all():
        return f"{definition.title} over the classes that have test samples"
    if covered.sum() == 1 and definition.k == 1:
        recall = ", ".join([f"Recall of {names[int(covered.argmax())]}", *definition.scope])
        return f"{recall}, a guardrail that needs hundreds of samples to pass"
    return (
        f"{definition.title} on {'all' if covered.all() else f'{covered.sum()} of the'} "
        f"{len(names)} classes"
    )


def missed(comparison: Comparison) -> str:
    """How common a kind of cluster can be, and still be absent from the test samples."""
    by_count: dict[int, list[Estimate]] = {}
    for estimate in comparison.estimates:
        if not estimate.within_cluster:
            by_count.setdefault(estimate.clusters, []).append(estimate)
    if not by_count:
        return "No endpoint reaches beyond the clusters that it names."
    unit = "cluster" if comparison.evidence.protocol.cluster else "sample"

    def share(count: int) -> str:
        fraction = by_count[count][0].missed_share
        return f"{fraction:.0%}" if fraction >= 0.1 else f"{100 * fraction:.2g}%"

    most, *fewer = sorted(by_count, reverse=True)
    others = "; ".join(
        f"{share(count)} for {listed(named(e.endpoint) for e in by_count[count])}, "
        f"which has {count:,}"
        for count in fewer
    )
    return (
        f"With {counted(most, unit)}, a kind of {unit} that makes up less than {share(most)} of "
        f"all may have been missed{f' ({others})' if others else ''}. No bound can see it."
    )


def status(frozen_protocol: FrozenProtocol) -> str:
    text = {
        "prespecified": "Prespecified: the protocol was stored before these scores existed.",
        "imported": "Imported: the first look at these samples, whose scores came from elsewhere.",
        "post_hoc": "Post hoc: the protocol was stored after results on these samples were known.",
    }[frozen_protocol.status]
    if looks := frozen_protocol.earlier_looks:
        return f"{text} {counted(looks, 'earlier look')} used some or all of these samples."
    return text


def standing(result: "Result") -> str:
    """Its status, or why it has none."""
    if result.is_what_if and result.search:
        return "This search is not the study's own, so it has no status."
    if result.is_what_if:
        margins = "The margins are not the study's." if result.has_other_margins else ""
        return " ".join(filter(None, [departure(result.comparison), margins]))
    if result.frozen_protocol is None:
        return "Not saved, so earlier looks at these samples are not counted."
    return status(result.frozen_protocol)


def resampling(comparison: Comparison) -> str:
    protocol = comparison.evidence.protocol
    level = f"Each bound is one-sided at {100 * (1 - protocol.endpoint_alpha):.2f}%"
    if protocol.cluster is None:
        return f"{level}, from {protocol.replicates:,} resamples of single samples."
    count = len(comparison.evidence.samples.groups[protocol.cluster].levels)
    return (
        f"{level}, from {protocol.replicates:,} resamples of {counted(count, 'cluster')} by "
        f"{protocol.cluster}."
    )


def flips(counts: OutcomeCounts) -> str:
    return (
        f"Of {counted(counts.samples, 'decision')}, {counts.lost:,} turned wrong and "
        f"{counts.gained:,} right."
    )


def decisions(counts: OutcomeCounts) -> str:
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
