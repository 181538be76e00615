"""Sentences on how much data a verdict takes."""

import re
from typing import TYPE_CHECKING

from streamcut.queries.power.forecasts import ENOUGH, Pilot
from streamcut.queries.power.needs import MOST_CLUSTERS, MOST_GROWTH
from streamcut.queries.power.plans import FIRST_STEP, Assumptions, Outlook
from streamcut.queries.power.settling import OpenQuestion, open_question
from streamcut.views.words import counted, listed, named, pp

if TYPE_CHECKING:
    from streamcut.library.result import Result

_FEW_CLUSTERS = 10
_CHANCE = f"{ENOUGH:.0%} chance"
_UNLUCKY = f"If the estimates hold, a new study of the same size has an {_CHANCE} of being met."
_WITHOUT_A_PLAN = {
    "one cluster": "More samples from one cluster cannot settle it: that takes further clusters.",
    "many levels": "More data could settle it. The command “streamcut plan” tells how much.",
}


def unit(outlook: Outlook) -> str:
    """What a cluster is called, where its column's name is a word that takes a plain plural."""
    column = (outlook.protocol.cluster or "").lower()
    return column if re.fullmatch(r"[a-z]{3,20}(?<![sxyzh])(?<!id)", column) else "cluster"


def _more_samples(outlook: Outlook) -> str:
    found, noun = outlook.needs, unit(outlook)
    if not found.tried_samples:
        return ""
    same = counted(found.start.clusters, noun)
    if found.samples is None:
        return (
            f" More samples from the same {same} cannot give that chance, not even "
            f"{MOST_GROWTH} times as many."
        )
    return (
        f" {'So has one with' if found.clusters else 'But it would have it with'} {same} of about "
        f"{found.samples:,} samples each, if {noun}s differ no more than they seem to."
    )


def needed(outlook: Outlook) -> str:
    """The smallest design with enough power."""
    found, noun, start = outlook.needs, unit(outlook), outlook.start
    size = f"of {start.samples:,} samples"
    size = f"of this size ({start.samples:,} samples)" if outlook.starts_at_pilot else size
    if found.clusters is not None:
        design = "independent samples" if start.samples == 1 else f"{noun}s {size}"
        given = "the estimates hold" if outlook.pilot else "the assumptions hold"
        return (
            f"If {given}, a new study with about {found.clusters:,} {design} has "
            f"at least an {_CHANCE} of being met.{_more_samples(outlook)}"
        )
    if beyond := _beyond_their_margins(outlook):
        return (
            f"No amount of data is likely to make it pass, since the difference on "
            f"{beyond[0]} is not inside its margin."
        )
    if start.samples == 1:
        return f"Even millions of samples would not have an {_CHANCE}: the margin is too near."
    return (
        f"No number of {noun}s {size}, up to {MOST_CLUSTERS:,}, gives a new study an {_CHANCE} "
        f"of being met.{_more_samples(outlook)}"
    )


def _beyond_their_margins(outlook: Outlook) -> list[str]:
    basis, endpoints = outlook.basis, outlook.protocol.endpoints
    differences = (
        [(measure.endpoint, measure.difference) for measure in basis.measures]
        if isinstance(basis, Pilot)
        else [(place, basis.gained - basis.lost) for place in range(len(endpoints))]
    )
    return [named(endpoints[place]) for place, d in differences if d <= outlook.margins[place]]


def in_brief(question: OpenQuestion) -> str:
    """What would settle a pilot's own verdict, in one line."""
    if (outlook := question.outlook) is None:
        return _WITHOUT_A_PLAN[question.why_none]
    found, noun = outlook.needs, unit(outlook)
    if found.start_suffices:
        return _UNLUCKY
    design = "independent samples" if found.start.samples == 1 else f"{noun}s of this size"
    same = counted(found.start.clusters, noun)
    larger = found.samples and f"{same} of about {found.samples:,} samples each"
    if found.clusters is None:
        return f"It would take {larger}." if larger else "More data is unlikely to settle it."
    text = f"If the estimates hold, about {found.clusters:,} {design} would settle it"
    if larger:
        return f"{text}, or {larger}."
    return (
        f"{text}; more samples from the same {same} cannot." if found.tried_samples else f"{text}."
    )


def question_of(result: "Result") -> OpenQuestion | None:
    """None unless the verdict fails although every estimate is inside its margin."""
    if result.verdict in (None, "met"):
        return None
    return open_question(result.comparison, result.search, result.margins)


def would_settle(result: "Result") -> str:
    if (question := question_of(result)) is None:
        return ""
    if (outlook := question.outlook) is None or outlook.needs.start_suffices:
        return in_brief(question)
    return needed(outlook)


def _assumed(assumed: Assumptions, outlook: Outlook) -> str:
    spread = f", and clusters differ with an SD of {100 * assumed.spread:g} pp"
    margins = zip(outlook.protocol.endpoints, outlook.margins, strict=True)
    return (
        f"Assumed: the candidate loses {100 * assumed.lost:g}% of the samples and gains "
        f"{100 * assumed.gained:g}%{'' if outlook.wanted.independent else spread}. The margins "
        f"are {listed([f'{pp(margin)} on {named(endpoint)}' for endpoint, margin in margins])}."
    )


def basis(outlook: Outlook) -> str:
    """What the plan takes for the truth."""
    if isinstance(pilot := outlook.basis, Assumptions):
        return _assumed(pilot, outlook)
    (clusters, samples), comparison = pilot.design, pilot.comparison
    size = counted(clusters, "independent sample")
    if samples > 1:
        size = f"{counted(clusters, unit(outlook))} of about {samples:,} samples"
    return (
        f"The pilot is {comparison.candidate_name} against {comparison.reference_name} in "
        f"{comparison.study.name}, on {size}."
    )


def caveats(outlook: Outlook) -> list[str]:
    studies = outlook.forecaster.studies(outlook.start)
    text = [
        f"Power is the share of {studies:,} simulated studies that are met. "
        f"The smallest margin is the one, for all endpoints, that {ENOUGH:.0%} of them meet."
    ]
    if (pilot := outlook.pilot) is None:
        return text
    comparison, (clusters, samples) = pilot.comparison, pilot.design
    has_spread = not outlook.wanted.independent and pilot.spread is None
    worse = "differences and spreads are" if has_spread else "differences are"
    text.append(
        f'A pilot’s figures are uncertain. "If the pilot was lucky" is the power where the true '
        f"{worse} one standard error worse, as each is after one pilot in six."
    )
    if has_spread and clusters < _FEW_CLUSTERS:
        text.append(
            f"So few {unit(outlook)}s say little about how much {unit(outlook)}s differ, so go by "
            "that lower power."
        )
    if outlook.wanted.independent and samples > 1:
        text.append(f"Samples are independent only if each has a {unit(outlook)} of its own.")
    if comparison.candidate_name == FIRST_STEP:
        text.append("The search certified nothing. It does once its first step passes.")
    if any(estimate.search_bound is not None for estimate in comparison.estimates):
        text.append(
            "A search chose the candidate on the pilot. The plan is for testing that same system "
            "on new samples, and lowers its differences as the search lowered its bounds."
        )
    if (seeds := comparison.pair.repeats) > 1:
        text.append(f"A sample is one clip, scored by the same {seeds} seeds' networks.")
    if pilot.protocol.required_saving_percent or (
        (latency := pilot.protocol.latency) and latency.required_saving_percent
    ):
        text.append("The required saving is not part of the power.")
    return text
