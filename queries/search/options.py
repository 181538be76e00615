"""All the answers that a search gives over a grid of margins, each endpoint's moved on its own."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from streamcut.queries.search import margins
from streamcut.queries.search.answer import SearchAnswer, answer_of
from streamcut.queries.search.walk import Step

# Each answer takes a fusion and a bootstrap. Counting their values makes all machines agree.
WORK = 300_000_000
_FUSED_FOR_ONE_RESAMPLED = 3
Grid = Sequence[Sequence[float]]  # each endpoint's margins, from the widest up to 0


@dataclass(frozen=True, eq=False)
class Option:
    answer: SearchAnswer
    last: tuple[int, ...]  # for each endpoint, the last place in the grid that certifies it


def _is_needless(last: Sequence[int], cheaper: Sequence[Sequence[int]]) -> bool:
    """Whether no margins certify it, or a cheaper one wherever they do."""
    return min(last) < 0 or any(all(map(int.__le__, last, other)) for other in cheaper)


class Options:
    """At any margins of the grid, the first option that they certify is the search's answer.

    Where that is too much work, only the answers at `losses_to_try` are listed. The first of those
    is certified all the same, but may not be the cheapest.
    """

    def __init__(self, answer: SearchAnswer, grid: Grid) -> None:
        self._answer, self._grid, self._walk = answer, grid, answer.walk
        self._steps = sorted(self._walk.affordable(answer.settings.budget), key=lambda s: s.cost)
        evidence = self._walk.evidence
        promising: list[list[int]] = []
        for last in map(self._by_walk, self._steps):
            promising += [] if _is_needless(last, promising) else [last]
        protocol = evidence.protocol
        estimates = evidence.estimates(self._walk.reference, answer.system, protocol.cluster)
        scopes = (scope for e in estimates for scope in e.levels.values() or [e])
        resampled = protocol.replicates * sum(s.clusters + evidence.classes for s in scopes)
        fused = len(evidence.samples) * evidence.classes * len(self._walk.reference.streams)
        self.are_all = len(promising) * (resampled + fused / _FUSED_FOR_ONE_RESAMPLED) <= WORK

    def _bounds(self, step: Step) -> tuple[float, ...]:
        return self._walk.bounds_up_to(step, self._answer.settings.budget)

    def _by_walk(self, step: Step) -> list[int]:
        """The bootstrap can only make these places earlier."""
        return [bisect_left(*each) - 1 for each in zip(self._grid, self._bounds(step), strict=True)]

    def _judged(self, answer: SearchAnswer) -> Option:
        evidence = self._walk.evidence
        estimates = evidence.estimates(
            self._walk.reference, answer.system, evidence.protocol.cluster
        )
        held = (replace(e, search_bound=b) for e, b in zip(estimates, answer.bounds, strict=True))
        last = (
            sum(estimate.verdict(margin) == "met" for margin in places) - 1
            for estimate, places in zip(held, self._grid, strict=True)
        )
        return Option(answer, tuple(last))

    def _at_round_losses(self) -> Iterator[Option]:
        protocol = self._walk.evidence.protocol
        for loss in reversed(margins.losses_to_try(protocol)):
            moved = [pp / 100 for pp in margins.margins_pp(protocol, loss).values()]
            if (answer := answer_of(self._walk, self._answer.settings, moved)).found:
                yield self._judged(answer)

    def __iter__(self) -> Iterator[Option]:
        """The cheapest first."""
        if not self.are_all:
            distinct = {repr(option.answer.system): option for option in self._at_round_losses()}
            yield from distinct.values()
            return
        listed: list[tuple[int, ...]] = []
        for step in self._steps:
            if _is_needless(self._by_walk(step), listed):
                continue
            system = self._walk.plan.system(step.index)
            option = self._judged(replace(self._answer, system=system, bounds=self._bounds(step)))
            if not _is_needless(option.last, listed):
                listed.append(option.last)
                yield option
