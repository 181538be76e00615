"""One number that moves all of a protocol's margins, and the saving that each value certifies.

That number is the acceptable loss on the leading endpoint, in pp. The others keep their proportion.
"""

import pandas as pd

from streamcut.data.endpoints import Endpoint
from streamcut.data.protocol import Protocol
from streamcut.queries.search.answer import SearchAnswer, answer_of

_ROUND_LOSSES = [
    round(step * decade, 3) for decade in (0.01, 0.1, 1, 10) for step in (1, 1.5, 2, 3, 5, 7.5)
]


def leading_endpoint(protocol: Protocol) -> Endpoint:
    return next((e for e in protocol.endpoints if e.margin_pp), protocol.endpoints[0])


def own_loss(protocol: Protocol) -> float:
    return abs(leading_endpoint(protocol).margin_pp)


def losses_to_try(protocol: Protocol) -> list[float]:
    """The protocol's own, and round ones on both sides. Each may cost a bootstrap."""
    own = own_loss(protocol)
    lowest, highest = max(0.099 * own, min(0.1, own / 2) or 0.1), max(5 * own, 10)
    return sorted({own, *(loss for loss in _ROUND_LOSSES if lowest <= loss <= highest)})


def margins_pp(protocol: Protocol, loss: float) -> dict[str, float]:
    own = own_loss(protocol)
    if loss == own:
        return {e.name: e.margin_pp for e in protocol.endpoints}
    return {
        e.name: max(round(e.margin_pp * loss / own, 6), -100) if own else -loss
        for e in protocol.endpoints
    }


def widest_margins_pp(protocol: Protocol) -> dict[str, float]:
    return margins_pp(protocol, losses_to_try(protocol)[-1])


def savings_by_loss(answer: SearchAnswer) -> pd.DataFrame:
    """The same search's answer at each loss. Each has passed its bootstrap bounds too."""
    walk, evidence = answer.walk, answer.walk.evidence

    def build() -> pd.DataFrame:
        rows, accuracy = [], evidence.accuracy(walk.reference)
        for loss in losses_to_try(evidence.protocol):
            margins = [pp / 100 for pp in margins_pp(evidence.protocol, loss).values()]
            other = answer_of(walk, answer.settings, margins)
            cost, change = other.cost, evidence.accuracy(other.system) - accuracy
            rows.append((loss, other.found, cost.saving, cost.candidate, change))
        return pd.DataFrame(rows, columns=["loss", "found", "saving", "cost", "top1_change"])

    return evidence.remember(("savings by loss", walk, answer.settings.budget), build)
