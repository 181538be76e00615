"""Sentences on the clusters that move a result most."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from streamcut.queries.influence import LeftOut, most_influential
from streamcut.queries.verdict import Estimate, Verdict
from streamcut.views import words
from streamcut.views.words import VERDICTS, counted, pp

if TYPE_CHECKING:
    from streamcut.library.result import Result

Judged = tuple[LeftOut, Verdict | None]


def judged_without(
    result: "Result", column: str | None, whole: Estimate, verdict: Verdict
) -> list[Judged]:
    """The verdict without each extreme cluster. One that changes it matters most, and is first."""
    extremes = most_influential(result.comparison, column, whole)
    judged = [(e, result.verdict_on(e.estimates) if e.estimates else None) for e in extremes]
    return sorted(judged, key=lambda each: each[1] == verdict)


def named(cluster: str, column: str | None) -> str:
    kind, cluster = column or "sample", words.level_name(cluster)
    return cluster if cluster.casefold().startswith(kind.casefold()) else f"{kind} {cluster}"


def _outcome(without: Verdict | None, verdict: Verdict) -> str:
    if without is None:
        return "an endpoint has no sample left, so there is no verdict"
    before, after = VERDICTS[verdict].lower(), VERDICTS[without].lower()
    if without == verdict:
        return f"the verdict survives: it is still {after}"
    return f"the verdict does not survive: {before} becomes {after}"


def without_each(
    judged: Sequence[Judged], verdict: Verdict, column: str | None, digits: int
) -> str:
    """The first of `judged` matters most."""
    (first, its_verdict), *others = judged
    whole, name = first.whole, named(first.cluster, column)
    if not others:
        return (
            f"No {column or 'sample'} matters more than another to {words.named(whole.endpoint)}. "
            f"Without {name}, {_outcome(its_verdict, verdict)}."
        )
    second, other_verdict = others[0]
    tie = f" (tied with {counted(first.ties, 'other')})" if first.ties else ""
    before, after, other = (pp(each.delta, digits) for each in (whole, first, second))
    return (
        f"The cluster that matters most is {name}{tie}. Without it, the difference in "
        f"{words.named(whole.endpoint)} goes from {before} to {after}, and "
        f"{_outcome(its_verdict, verdict)}. Without {named(second.cluster, column)}, at the other "
        f"extreme, it is {other}, and {_outcome(other_verdict, verdict)}."
    )


def nothing_to_leave_out(levels: Sequence[str], column: str | None) -> str:
    kind = column or "sample"
    cause = (
        f"Every sample has the same {kind}, {words.level_name(levels[0])}"
        if len(levels) == 1
        else f"Each endpoint rests on one {kind}"
    )
    return f"{cause}, so none can be left out. Cluster by another column."
