"""Sentences on a search's answer."""

from collections.abc import Sequence

import pandas as pd

from streamcut.data.endpoints import Endpoint
from streamcut.data.systems import System
from streamcut.queries.cost import Cost
from streamcut.queries.search.answer import SearchAnswer
from streamcut.views.words import about_cost, counted, level_name, listed, named, pp
from streamcut.views.words.about_levels import greatest_first
from streamcut.views.words.about_study import some_of

NO_FRESH_DATA = (
    "This choice needs no fresh data: the candidates were put in order without the test labels, "
    "that order was checked on samples it had not seen, and testing stopped at the first failure."
)
CERTIFIED = (
    "Certified: the cheapest system that passes every margin, in a search that allows for having "
    "tried many."
)
HELD_FIXED = (
    "This page keeps the search's answer as it is. The Search page finds it anew for each margin."
)
NOTHING_TO_TEST = (
    "The reference is one stream, and no other makes it cheaper, so a search has nothing to test. "
    "The Verdict page judges one model against another."
)
NOTHING_FOUND = (
    "The search certified nothing cheaper, so the candidate is the reference itself and no "
    "decision differs."
)


def share(fraction: float) -> str:
    """Whole percent, but never all or none unless it is so."""
    if 0 < fraction < 0.01 or 0.99 < fraction < 1:
        return f"{min(max(fraction, 0.001), 0.999):.1%}"
    return f"{fraction:.0%}"


def _ruled_out(endpoints: Sequence[Endpoint], margins: Sequence[float]) -> str:
    sizes = [f"{abs(100 * margin):.4g}" for margin in margins]
    first = f"{sizes[0]} percentage point{'' if sizes[0] == '1' else 's'} (pp)"
    if len(set(sizes)) == 1:
        return f"a loss beyond {first} is ruled out"
    if len(sizes) == 2:
        one, other = map(named, endpoints)
        return f"a loss beyond {first} in {one} or {sizes[1]} pp in {other} is ruled out"
    least, most = min(sizes, key=float), max(sizes, key=float)
    return f"a loss beyond the margins, {least} to {most} percentage points (pp), is ruled out"


def recipe(answer: SearchAnswer) -> str:
    """What to run."""
    system, unit = answer.system, "samples" if answer.walk.evidence.study.imported else "clips"
    if system.is_cascade:
        return f"Run {answer.order[0]} first. {share(answer.stops[0])} of {unit} stop there."
    label = some_of(system.streams, answer.walk.reference.streams)
    return f"Run {'' if label.startswith('all ') else 'only '}{label}."


def why_nothing(answer: SearchAnswer, margins: Sequence[float]) -> str:
    walk, budget = answer.walk, answer.settings.budget
    unit, endpoints = walk.plan.costs.unit, walk.evidence.protocol.endpoints
    if walk.has_nothing_to_test:
        return "It is one stream, and no other makes it cheaper, so there was nothing to test."
    if 0 in margins:
        return "A margin of 0 asks for a gain. Accept a small loss."
    judged = zip(endpoints, walk.unchanged_bounds, margins, strict=True)
    if thin := [named(endpoint) for endpoint, bound, margin in judged if bound <= margin]:
        return (
            f"There are too few samples or clusters to show the margin on {listed(thin)}, even if "
            "no decision changed."
        )
    if budget is not None and not walk.affordable(budget):
        return f"No {answer.kind} fits the budget of {budget:g} {unit}."
    if budget is not None and walk.affordable(budget) != walk.steps:
        return f"The first {answer.kind} within the budget of {budget:g} {unit} fails a margin."
    return "As far as these samples show, every stream is needed."


def headline(answer: SearchAnswer, margins: Sequence[float], cost: Cost) -> str:
    """`cost` is the result's, which is the better figure where it has the search's basis."""
    if not answer.found:
        why = why_nothing(answer, margins)
        return f"No cheaper {answer.kind} is certified, so keep the reference. {why}"
    ruled_out = _ruled_out(answer.walk.evidence.protocol.endpoints, margins)
    saving = (cost if cost.basis == answer.cost.basis else answer.cost).saving
    saved = f"{share(saving)} of the {about_cost.SAVED[answer.cost.basis]}"
    return f"{recipe(answer)} That saves {saved}, and {ruled_out}."


def stage_names(system: System) -> list[str]:
    """Each stage after the streams that it adds."""
    return [
        listed(runs) if len(runs) <= 2 else f"{runs[0]} and {len(runs) - 1} more"
        for runs in (stage.runs for stage in system.stages)
    ]


def stopped(role: str, system: System, stop: int) -> str:
    """Where one sample left a cascade."""
    if not (idle := [name for stage in system.stages[stop + 1 :] for name in stage.runs]):
        return f"The {role} did not stop early: all its streams ran."
    spared = listed(idle) if len(idle) <= 3 else f"{len(idle)} of its {len(system.streams)} streams"
    return f"The {role} stopped after {stage_names(system)[stop]}, so {spared} did not run."


def how_to_run(answer: SearchAnswer) -> str:
    system = answer.system
    if len(system.streams) == 1:
        return f"Run {system.streams[0]} on every sample. No other stream is needed."
    if not system.is_cascade:
        return "Run all of these on every sample, and take the top class of their weighted sum."
    scout = " The scout decides alone, and stays out of later sums." if system.scouts else ""
    return (
        "Run the streams in this order. After each, take the weighted sum so far, scaled up to "
        f"the full weight, and stop if its top score leads the second by this much.{scout}"
    )


def _named(level: pd.Series, column: str | None) -> str:
    name = level_name(level["name"])
    return f"{column} {name}" if column and column not in name else name


def who_pays(levels: pd.DataFrame, column: str | None) -> str:
    """`column` is a group, or None for the classes."""
    falls, present = levels["delta"] < 0, int((levels["samples"] > 0).sum())
    every = (
        f"{counted(present, 'level')} of {column}"
        if column
        else counted(present, "class", "classes")
    )
    measure = "Top-1 accuracy" if column else "Recall"
    if not falls.any():
        return f"{measure} falls in none of the {every}."
    text = f"{measure} falls in {falls.sum():,} of {every}"
    if column:
        worst = levels.iloc[int(levels["delta"].argmin())]
        return f"{text}, most in {_named(worst, column)} ({pp(worst['delta'])})."
    beyond = levels[falls & levels["beyond_chance"]]
    return f"{text}. Beyond chance: {greatest_first(beyond) or 'none'}."


def who_needs(hardest: pd.DataFrame, column: str | None) -> str:
    first = hardest.iloc[0]
    return f"The most streams run for {_named(first, column)}: {first['streams']:.2f} on average."
