"""Sentences on a search's answer."""

from collections.abc import Sequence

from streamcut.data.protocol import Endpoint
from streamcut.queries.search.answer import SearchAnswer
from streamcut.views.words import listed
from streamcut.views.words.about_study import some_of

NO_FRESH_DATA = (
    "This choice needs no fresh data: the candidates were put in order without the test labels, "
    "and testing stopped at the first that failed, which keeps the error rate of a single test."
)


def share(fraction: float) -> str:
    """Whole percent, but never all or none unless it is so."""
    if 0 < fraction < 0.01 or 0.99 < fraction < 1:
        return f"{min(max(fraction, 0.001), 0.999):.1%}"
    return f"{fraction:.0%}"


def _ruled_out(endpoints: Sequence[Endpoint], margins: Sequence[float]) -> str:
    losses = [f"{abs(100 * margin):.4g} pp" for margin in margins]
    if len(set(losses)) == 1:
        return f"a loss beyond {losses[0]} is ruled out"
    if len(losses) > 3:
        return "a loss beyond the margins is ruled out"
    named = [f"{loss} on {e.name}" for loss, e in zip(losses, endpoints, strict=True)]
    return f"a loss beyond {' or '.join(named)} is ruled out"


def recipe(answer: SearchAnswer) -> str:
    """What to run."""
    system, unit = answer.system, "samples" if answer.walk.evidence.study.imported else "clips"
    if system.is_cascade:
        return f"Run {answer.order[0]} first. {share(answer.stops[0])} of {unit} stop there."
    label = some_of(system.streams, answer.walk.reference.streams)
    return f"Run {'' if label.startswith('all ') else 'only '}{label}."


def _why_nothing(answer: SearchAnswer, margins: Sequence[float]) -> str:
    walk, budget = answer.walk, answer.settings.budget
    unit, endpoints = walk.plan.costs.unit, walk.evidence.protocol.endpoints
    judged = zip(endpoints, walk.unchanged_bounds, margins, strict=True)
    if thin := [endpoint.name for endpoint, bound, margin in judged if bound <= margin]:
        return (
            f"There are too few samples or clusters to show the margin on {listed(thin)}, even if "
            "no decision changed."
        )
    if budget is not None and not walk.affordable(budget):
        return f"No {answer.kind} fits the budget of {budget:g} {unit}."
    if budget is not None and walk.affordable(budget) != walk.steps:
        return f"The first {answer.kind} within the budget of {budget:g} {unit} fails a margin."
    return "As far as these samples show, every stream is needed."


def headline(answer: SearchAnswer, margins: Sequence[float]) -> str:
    if not answer.found:
        why = _why_nothing(answer, margins)
        return f"No cheaper {answer.kind} is certified, so keep the reference. {why}"
    ruled_out = _ruled_out(answer.walk.evidence.protocol.endpoints, margins)
    return f"{recipe(answer)} That saves {share(answer.cost.saving)}, and {ruled_out}."
