"""What differs between the seeds of two systems, whether they were trained here or imported."""

from dataclasses import dataclass

from streamcut.data.store.records import Study
from streamcut.queries.counts import Floats
from streamcut.queries.evidence import Comparison
from streamcut.queries.pairs import seed_churn
from streamcut.queries.retraining import EndpointBySeed, by_seed


@dataclass(frozen=True, eq=False, kw_only=True)
class SeedSpread:
    seeds: list[int | None]
    retrained: list[str]  # the pair's streams with a run for each seed
    held_fixed: list[str]  # those with one run, whose retraining no bound covers
    endpoints: list[EndpointBySeed]
    churn: dict[str, Floats | None]  # by role, for each two seeds; None where no stream varies

    def sd(self, by_seed: Floats, role: str = "") -> float | None:
        """None for a system with one run, whose spread is unknown rather than 0."""
        return None if role and self.churn[role] is None else float(by_seed.std(ddof=1))

    @property
    def retraining_bounds(self) -> dict[str, float | None]:
        return {e.estimate.endpoint.name: e.retraining_bound for e in self.endpoints}


def has_several_runs(study: Study, stream: str) -> bool:
    runs = study.streams[stream].runs
    per_seed = len(runs) // len(study.seeds)  # one for each fold
    return runs[:per_seed] != runs[-per_seed:]


def seed_spread(comparison: Comparison) -> SeedSpread | None:
    """None unless a stream of these two systems has several runs."""
    evidence, study = comparison.evidence, comparison.study
    retrained = [name for name in comparison.streams if has_several_runs(study, name)]
    if not retrained:
        return None
    systems = {"reference": comparison.reference, "candidate": comparison.candidate}
    estimates, alpha = comparison.estimates, evidence.protocol.endpoint_alpha

    def build() -> SeedSpread:
        return SeedSpread(
            seeds=study.seeds,
            retrained=retrained,
            held_fixed=[name for name in comparison.streams if name not in retrained],
            endpoints=by_seed(comparison.pair, estimates, alpha),
            churn={
                role: seed_churn(evidence.decisions(system), len(study.seeds))
                if set(system.streams) & set(retrained)
                else None
                for role, system in systems.items()
            },
        )

    return evidence.remember(("seeds", repr(systems), *(e.search_bound for e in estimates)), build)
