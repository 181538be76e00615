"""Orders the streams, so that the running sum comes close to some target decisions early."""

from collections.abc import Mapping

import numpy as np

from streamcut.data.costs import Costs
from streamcut.data.fusion import Spaces, blocks
from streamcut.data.systems import Integers, Scores, System, convert, fusion_space

# What a stream of average cost must gain to be worth it, as a share of all decisions.
_PRICES = (0, 0.01, 0.04, 0.16, 0.64)


def greedy_orders(
    system: System, scores: Mapping[str, Scores], spaces: Spaces, targets: Integers, costs: Costs
) -> list[tuple[str, ...]]:
    """One for each price of cost against agreement. Equal costs give a single order."""
    streams = sorted(system.fused_streams)  # so that the order of listing breaks no tie
    contested = _contested(system, scores, spaces, targets)
    mean_cost = sum(map(costs.of_stream, streams)) / len(streams)
    misses: dict[frozenset[str], int] = {}

    def order_at(price: float) -> tuple[str, ...]:
        order: list[str] = []
        sums = [np.zeros_like(terms[streams[0]]) for terms, _ in contested]

        def burden(name: str) -> tuple[float, float]:
            if (tried := frozenset([*order, name])) not in misses:
                misses[tried] = sum(
                    int(np.count_nonzero((total + terms[name]).argmax(axis=1) != wanted))
                    for total, (terms, wanted) in zip(sums, contested, strict=True)
                )
            cost = costs.of_stream(name) / mean_cost
            return misses[tried] / len(targets) + price * cost, cost

        while len(left := [name for name in streams if name not in order]) > 1:
            order.append(min(left, key=burden))
            for total, (terms, _) in zip(sums, contested, strict=True):
                total += terms[order[-1]]
        return *order, *left

    prices = _PRICES if len({*map(costs.of_stream, streams)}) > 1 else _PRICES[:1]
    return list(dict.fromkeys(map(order_at, prices)))


def _contested(
    system: System, scores: Mapping[str, Scores], spaces: Spaces, targets: Integers
) -> list[tuple[dict[str, Scores], Integers]]:
    """Blocks of weighted scores and their targets. Where all streams agree, every sum does."""
    space, kept = fusion_space(system, spaces), []
    for rows, part in blocks({name: scores[name] for name in system.fused_streams}):
        votes = np.array([values.argmax(axis=1) for values in part.values()])
        differ = (votes != votes[0]).any(axis=0)
        terms = {
            name: convert(values[differ], spaces[name], space) * np.float32(system.weights[name])
            for name, values in part.items()
        }
        kept.append((terms, targets[rows][differ]))
    return kept
