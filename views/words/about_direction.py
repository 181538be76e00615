"""Sentences on whether the candidate is shown to be better or worse."""

from collections.abc import Sequence

from streamcut.data.protocol import Protocol
from streamcut.queries.direction import interval_level, verdict_on_better
from streamcut.queries.verdict import Estimate
from streamcut.views.words import listed, named, signed, some_endpoints


def level(protocol: Protocol) -> str:
    return f"{round(100 * interval_level(protocol.endpoint_alpha), 3):g}%"


def interval(estimate: Estimate, protocol: Protocol, digits: int = 2) -> str:
    """To follow the difference. Empty where there is none."""
    if (ends := estimate.interval) is None:
        return ""
    return f", {level(protocol)} interval {signed(ends[0], digits)} to {signed(ends[1], digits)}"


def coverage(protocol: Protocol) -> str:
    count = len(protocol.endpoints)
    jointly = f"{'both' if count == 2 else 'all'} at once {100 * interval_level(protocol.alpha):g}%"
    together = f", and {jointly}" if count > 1 else ""
    return (
        f"Each interval aims to cover the true difference {level(protocol)} of the time{together}. "
        "It runs from the lowest lower bound to the highest upper one. Better and worse are said "
        "only where it leaves out 0."
    )


def finding(estimate: Estimate, margin: float) -> str:
    if not estimate.endpoint.can_improve:
        return "Does not apply"
    if estimate.better:
        return "Better"
    if not estimate.worse:
        return "Neither"
    return "Worse, beyond the margin" if estimate.shown_worse(margin) else "Worse"


def _names(estimates: Sequence[Estimate], every: Sequence[Estimate]) -> str:
    return some_endpoints([estimate.endpoint for estimate in estimates], len(every))


def ending(estimates: Sequence[Estimate], margins: Sequence[float]) -> str | None:
    """How the headline goes on, where a loss is shown that the margin may not cover."""
    judged = list(zip(estimates, margins, strict=True))
    if beyond := [e for e, margin in judged if e.shown_worse(margin)]:
        return f"is shown to be worse, by more than the margin, on {_names(beyond, estimates)}."
    if open_loss := [e for e, margin in judged if e.worse and e.verdict(margin) != "met"]:
        return (
            f"is shown to be worse on {_names(open_loss, estimates)}. Whether by more than the "
            "margin, there is too little data to say."
        )
    return None


def aside(estimates: Sequence[Estimate], margins: Sequence[float]) -> str:
    """What is shown besides the verdict, as a further sentence. Empty if nothing is."""
    better = [estimate for estimate in estimates if estimate.better]
    judged = zip(estimates, margins, strict=True)
    within = [e for e, margin in judged if e.worse and e.verdict(margin) == "met"]
    parts = [f"better on {_names(better, estimates)}"] if better else []
    parts += [f"worse, but within the margin, on {_names(within, estimates)}"] if within else []
    return f" It is shown to be {', and '.join(parts)}." if parts else ""


def every(estimates: Sequence[Estimate]) -> str:
    has_cap = not all(estimate.endpoint.can_improve for estimate in estimates)
    return "every endpoint that is not a cap" if has_cap else "every endpoint"


def gate(estimates: Sequence[Estimate]) -> str:
    if verdict_on_better(estimates) == "met":
        return f"Better: shown on {every(estimates)}."
    lacking = [e for e in estimates if e.endpoint.can_improve and not e.better] or estimates
    return f"Better: not shown on {listed(named(estimate.endpoint) for estimate in lacking)}."
