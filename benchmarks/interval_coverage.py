"""How often the two-sided interval covers the truth, and how often equal systems are told apart.

    python -m benchmarks.interval_coverage [--studies 2000] [--out FILE]

The studies are simulated as in error_rates.py, with no true difference, under the default
protocol: each interval aims at 95%, and each of its ends may err 2.5% of the time.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.error_rates import REPLICATES, Case, simulate
from benchmarks.timing import publish
from streamcut.data.protocol import Protocol, draw_clusters
from streamcut.queries.estimating import estimate

PROTOCOL = Protocol(reference="", candidate="")
CASES = (
    Case(30, 100),
    Case(7, 500),
    Case(4, 4000, "exponential", 0.008),
    Case(16, 1000, "exponential", 0.008),
)


def run_case(case: Case, studies: int) -> dict[str, object]:
    """Percent, for each endpoint."""
    rng = np.random.default_rng([case.clusters, case.size])
    draws, calls = draw_clusters(case.clusters, REPLICATES, PROTOCOL.seed), np.zeros((2, 2))
    for _ in range(studies):
        calls += [(e.better, e.worse) for e in estimate(*simulate(case, 0, rng), PROTOCOL, draws)]
    rates = {
        endpoint.name: {"covered": 100 - better - worse, "better": better, "worse": worse}
        for endpoint, (better, worse) in zip(
            PROTOCOL.endpoints, (100 * calls / studies).tolist(), strict=True
        )
    }
    return {**vars(case), "studies": studies, **rates}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=2000)
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    publish({"cases": [run_case(case, options.studies) for case in CASES]}, options.out)


if __name__ == "__main__":
    main()
