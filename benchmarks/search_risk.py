"""How often a chosen system's true loss passes a margin, and what it truly saves.

    python -m benchmarks.search_risk [--studies 200] [--case TEXT] [--out FILE]

Each study is drawn from a population, a system is chosen on it, and that system is then run on
the whole population. The endpoints are the default ones, so alpha allows 5%. Real ensembles need
../shared. Bootstraps take 500 replicates.
"""

import argparse
import os
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benchmarks import ensembles
from benchmarks.ensembles import Population
from benchmarks.timing import publish
from streamcut.data.costs import COUNTED
from streamcut.data.files import digest
from streamcut.data.processes import cores
from streamcut.data.protocol import Protocol
from streamcut.data.samples import Grouping, Samples
from streamcut.data.search import Search
from streamcut.data.store.records import ScoredSet, Stream, Study
from streamcut.data.systems import System
from streamcut.queries.evidence import Evidence
from streamcut.queries.search.answer import explored_answer
from streamcut.queries.search.cascades import Descent, cascade_in_order
from streamcut.queries.search.ordering import greedy_orders
from streamcut.queries.search.traces import ExitTrace
from streamcut.queries.sources import ScoreSource

PROTOCOL = Protocol(reference="all", candidate="all", replicates=500)
MARGINS = [endpoint.margin for endpoint in PROTOCOL.endpoints]
_SELECTION_ROUNDS = 20


@dataclass(frozen=True)
class Case:
    population: str
    samples: int
    clusters: int | None = None
    scouts: int = 0  # further streams, outside the reference

    def __str__(self) -> str:
        clusters = f", {self.clusters} clusters" if self.clusters else ""
        return (
            f"{self.population}, {self.samples:,} samples{clusters}{', scouts' * bool(self.scouts)}"
        )


POPULATIONS = {
    "AUTSL": ensembles.autsl,
    "UAV contest": ensembles.uav,
    "simulated, 4 streams": partial(ensembles.simulated, 4),
    "simulated, 30 streams": partial(ensembles.simulated, 30),
    "simulated, 40 weak streams": ensembles.nearly_perfect,
    "simulated, 12 patchy streams": ensembles.patchy,
}
CASES = [
    Case("simulated, 30 streams", 3200, 16),
    Case("UAV contest", 2000),
    Case("simulated, 30 streams", 2800, 7),
    Case("simulated, 40 weak streams", 2000),
    Case("simulated, 12 patchy streams", 3600, 12),
    Case("AUTSL", 3742),
    Case("AUTSL", 3742, 6),
    Case("UAV contest", 2000, scouts=6),
    Case("simulated, 4 streams", 3200, 16),
    Case("simulated, 4 streams", 2800, 7),
]


def evidence_of(population: Population, rows: np.ndarray, clusters: np.ndarray | None) -> Evidence:
    groups = {} if clusters is None else {"cluster": Grouping.of(clusters)}
    samples = Samples([*map(str, range(len(rows)))], population.labels[rows], groups)
    study = Study(
        name="drawn",
        class_names=tuple(map(str, range(next(iter(population.scores.values())).shape[1]))),
        test_set=samples.digest,
        parts=(ScoredSet(sample_set=samples.digest, size=len(rows)),),
        groups={name: grouping.digest for name, grouping in groups.items()},
        streams={name: Stream(runs=(digest(name),)) for name in population.scores},
        systems={"all": population.reference},
        protocol=PROTOCOL.replace(cluster=next(iter(groups), None)),
    )
    return Evidence(study, samples, ScoreSource({n: s[rows] for n, s in population.scores.items()}))


def searched(evidence: Evidence, kind: str) -> System:
    reference = evidence.study.systems["all"]
    return explored_answer(evidence, reference, Search(kind=kind), COUNTED, MARGINS).system


def best_on_test_labels(evidence: Evidence) -> System:
    """The same cascades, ordered by accuracy; the cheapest that seems to be within the margin."""
    reference, spaces = evidence.study.systems["all"], evidence.study.spaces
    scores, labels = evidence.scores(reference.streams), evidence.samples.labels
    (order,) = greedy_orders(reference, scores, spaces, labels, COUNTED)
    cascade = cascade_in_order(reference, reference, order)
    descent = Descent.of(cascade, ExitTrace.of(cascade, scores, spaces), COUNTED, labels)
    within = 1 - descent.misses - evidence.accuracy(reference) > MARGINS[0]
    factor = descent.factors[within].min(initial=1e9)
    return cascade.replace(exits=[e.replace(lead=e.lead * factor) for e in cascade.exits])


def ensemble_selection(evidence: Evidence) -> System:
    """Caruana et al. 2004: add the model that helps most, with replacement; keep the best round."""
    scores, labels = evidence.scores(list(evidence.study.streams)), evidence.samples.labels
    chosen, right, total = [], [], 0
    for _ in range(_SELECTION_ROUNDS):
        tried = {n: ((total + s).argmax(axis=1) == labels).sum() for n, s in scores.items()}
        chosen.append(max(tried, key=tried.get))
        right.append(tried[chosen[-1]])
        total = total + scores[chosen[-1]]
    return System(weights=Counter(chosen[: int(np.argmax(right)) + 1]))


def choices(population: Population, rows: np.ndarray, clusters: np.ndarray | None) -> dict:
    whole, middle = evidence_of(population, rows, clusters), len(rows) // 2
    if clusters is not None:  # no cluster is on both sides
        middle = int(np.searchsorted(clusters, clusters[middle]))
    held_out, judged = (
        evidence_of(population, rows[part], None if clusters is None else clusters[part])
        for part in (slice(middle), slice(middle, None))
    )
    selected, reference = ensemble_selection(held_out), population.reference
    estimates = judged.estimates(reference, selected, judged.protocol.cluster)
    is_met = all(e.verdict(e.endpoint.margin) == "met" for e in estimates)
    return {
        "search": searched(whole, "cascade"),
        "search for a subset": searched(whole, "subset"),
        "best on the test labels": best_on_test_labels(whole),
        "ensemble selection": selected,
        "ensemble selection, if the other half is met": selected if is_met else reference,
    }


def run_case(case: Case, studies: int) -> dict[str, object]:
    population, rng = POPULATIONS[case.population](), np.random.default_rng(case.samples)
    if case.scouts:
        streams = population.reference.streams[: -case.scouts]
        population = replace(population, reference=population.reference.keeping(streams))
    outcomes: dict[str, list] = {}
    known: dict[str, tuple] = {}
    for _ in range(studies):
        drawn = population.draw(rng, case.samples, case.clusters)
        for method, system in choices(population, *drawn).items():
            if repr(system) not in known:
                known[repr(system)] = population.outcome(system)
            quality, saving = known[repr(system)]
            too_bad = (quality - population.reference_quality <= MARGINS).any()
            outcomes.setdefault(method, []).append((too_bad, saving))
    row = {"case": str(case), "studies": studies} | {
        method: dict(zip(("past_a_margin", "saving"), 100 * np.mean(pairs, axis=0), strict=True))
        for method, pairs in outcomes.items()
    }
    print(row, file=sys.stderr)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=200)
    parser.add_argument("--case", default="", help="Only the cases whose name holds this.")
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    cases = [case for case in CASES if options.case in str(case)]
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with ProcessPoolExecutor(cores(), get_context("spawn")) as pool:
        rows = list(pool.map(run_case, cases, [options.studies] * len(cases)))
    publish({"cases": rows}, options.out)


if __name__ == "__main__":
    main()
