"""The rows of the error-rate benchmark for top-k, mean class accuracy, levels and the cap.

Ten classes have shares from 50% down to 1.6%. A sample is gained with a chance of 1%, and lost with
one that averages 2% and varies between clusters. For power it averages 1%. A wrong sample is
outside the top five too.
"""

from dataclasses import dataclass

import numpy as np

from streamcut.data.endpoint_options import with_options
from streamcut.data.protocol import Protocol, draw_clusters
from streamcut.data.samples import Grouping
from streamcut.queries.estimating import estimate
from streamcut.queries.pairs import PairedDecisions

CLASSES, TOP, GAINED, WRONG, REPLICATES = 10, 5, 0.01, 0.1, 1000
SHARES = np.arange(1, CLASSES + 1) ** -1.5
SPECS = (
    f"top{TOP}",
    "mean_class_accuracy",
    f"top{TOP},camera=1",
    f"top{TOP},subject=0",
    f"top{TOP},each=camera",
    f"top{TOP},each=subject",
    "newly_wrong,cap=2",
)
PROTOCOL = Protocol.parse(
    {
        "reference": "",
        "candidate": "",
        "alpha": len(SPECS) * 0.05 / 3,
        "replicates": REPLICATES,
        "endpoints": with_options((), SPECS, None),
    }
)


@dataclass(frozen=True)
class Design:
    clusters: int
    size: int
    effects: str


DESIGNS = Design(4, 100, "normal"), Design(16, 500, "normal"), Design(7, 2000, "exponential")


def simulate(
    design: Design, mean_lost: float, rng: np.random.Generator
) -> tuple[PairedDecisions, list[float]]:
    """A study, and each endpoint's true difference."""
    count = design.clusters
    if design.effects == "normal":
        lost = mean_lost * (1 + 0.2 * rng.normal(size=count))
    else:
        lost = mean_lost * (0.6 + 0.4 * rng.exponential(size=count))
    subject = np.repeat(
        np.arange(count), np.rint(design.size * rng.uniform(0.5, 1.5, count)).astype(int)
    )
    labels, camera = (
        rng.choice(CLASSES, len(subject), p=SHARES / SHARES.sum()),
        rng.integers(0, 2, len(subject)),
    )
    chance, loses = rng.random(len(subject)), lost[subject]
    edges = loses + np.array([[0], [GAINED], [GAINED + WRONG]])
    outcome = (chance > edges).sum(axis=0)  # lost, gained, both wrong, both right
    ranks = np.array([0, TOP, TOP, 0])[outcome], np.array([TOP, 0, TOP, 0])[outcome]
    reference, candidate = (np.where(rank, (labels + 1) % CLASSES, labels) for rank in ranks)
    groups = {"subject": Grouping.of(subject), "camera": Grouping.of(camera)}
    pair = PairedDecisions(
        labels=labels,
        reference=reference,
        candidate=candidate,
        classes=CLASSES,
        groups=groups,
        ranks=ranks,
    )
    net = GAINED - mean_lost
    return pair, [net, net, net, GAINED - lost[0], net, GAINED - lost.max(), -mean_lost]


def run_design(design: Design, studies: int) -> list[dict[str, object]]:
    """In percent. False passes are at a margin that equals the true difference."""
    rng = np.random.default_rng([design.clusters, design.size])
    draws = draw_clusters(design.clusters, REPLICATES, PROTOCOL.seed)

    def pass_rates(mean_lost: float, studies: int, at_truth: bool) -> np.ndarray:
        passes = np.zeros((len(SPECS), 2))
        for _ in range(studies):
            pair, truths = simulate(design, mean_lost, rng)
            estimates = estimate(pair, pair.groups["subject"], PROTOCOL, draws)
            margins = truths if at_truth else [e.margin for e in PROTOCOL.endpoints]
            passes += [
                (e.bootstrap_bound > m, e.verdict(m) == "met")
                for e, m in zip(estimates, margins, strict=True)
            ]
        return 100 * passes / studies

    false, power = pass_rates(2 * GAINED, studies, True), pass_rates(GAINED, studies // 8, False)
    return [
        {**vars(design), "endpoint": spec, "studies": studies}
        | {"false_bootstrap": bootstrap, "false_met": met, "power_met": passed}
        for spec, (bootstrap, met), (_, passed) in zip(
            SPECS, false.tolist(), power.tolist(), strict=True
        )
    ]
