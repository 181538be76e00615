"""Summaries of one timing. Traces of different timings are never pooled."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from streamcut.data.costs import Costs
from streamcut.data.protocol import draw_clusters
from streamcut.data.samples import Grouping
from streamcut.data.stop_mix import EVERY_STAGE, StopMix
from streamcut.data.store.records import Timing
from streamcut.data.systems import Integers
from streamcut.queries.bounds import bootstrap_bound
from streamcut.queries.counts import Floats
from streamcut.queries.saving_bounds import Spending, stopping_distance
from streamcut.queries.verdict import Verdict, worst

ROLES = ("reference", "candidate")
_SEED, _ALPHA, _REPLICATES = 314_159, 0.05 / 2, 10_000
_NOISY_LOAD, _NOISY_SPREAD = 0.1, 0.05


@dataclass(frozen=True, kw_only=True)
class SystemTime:
    mean_ms: float
    sd_ms: float | None  # between the processes' means
    p50_ms: float
    p95_ms: float
    p99_ms: float
    worst_ms: float  # the slowest clip's median with every stage run, and at least the p99
    stages_ms: dict[str, float]


@dataclass(frozen=True, kw_only=True)
class Regime:
    name: str
    clips: int
    clusters: int
    processes: int
    reference: SystemTime
    candidate: SystemTime
    saving: float
    saving_sd: float | None
    saving_bound: float | None
    saving_ceiling: float
    process_bound: float | None = None  # Student's, on the processes' savings

    def verdict(self, required: float) -> Verdict:
        if self.saving_bound is None:
            return "inconclusive"
        if self.saving_bound <= required:
            return "not_met"
        is_steady = self.process_bound is None or self.process_bound > required
        return "met" if is_steady else "inconclusive"


@dataclass(frozen=True, eq=False)
class TimingSummary:
    timing: Timing
    regimes: list[Regime]
    totals: pd.DataFrame  # regime, role and ms of the timed clips, in the test set's mix of stages

    @property
    def regime(self) -> Regime:
        """The one that is quoted: a saving has to hold in all, so the one that saves least."""
        return min(self.regimes, key=lambda regime: regime.saving)

    @property
    def spread(self) -> float:
        """The largest SD between processes, as a share of the mean."""
        times = [time for regime in self.regimes for time in (regime.reference, regime.candidate)]
        return max((time.sd_ms or 0) / time.mean_ms for time in times)

    @property
    def busy(self) -> bool:
        return self.timing.other_load > _NOISY_LOAD

    @property
    def noisy(self) -> bool:
        return self.busy or self.spread > _NOISY_SPREAD

    def verdict(self, required: float) -> Verdict:
        return worst(regime.verdict(required) for regime in self.regimes)

    def costs(self, streams: list[str]) -> Costs | None:
        """Each stream's measured time, if this timing ran them all, one after another."""
        time = self.regime.reference
        forwards = {name: time.stages_ms.get(f"forward {name}", 0) for name in streams}
        if not all(forwards.values()):
            return None
        others = [ms for stage, ms in time.stages_ms.items() if not stage.startswith("forward")]
        return Costs(basis="measured", unit="ms", by_stream=forwards, overhead=sum(others))


def saving_ceiling(candidate_inference: float, reference_total: float) -> float:
    """The saving if all but the candidate's forward passes cost nothing."""
    return 1 - candidate_inference / reference_total


def _spread(values: "pd.Series[float]") -> float | None:
    return float(values.std(ddof=1)) if len(values) > 1 else None


def _process_bound(savings: "pd.Series[float]") -> float | None:
    """Resampling clips cannot see a disturbance that lasts for a whole process."""
    if (spread := _spread(savings)) is None:
        return None
    return float(
        savings.mean() - stdtrit(len(savings) - 1, 1 - _ALPHA) * spread / len(savings) ** 0.5
    )


class _Strata:
    """Lets each clip count for the test samples that stop as it does. Plain systems have one."""

    def __init__(self, mix: StopMix | None) -> None:
        self.mix, self.shares = mix, mix.shares if mix else np.ones(1)

    def of(self, times: pd.DataFrame) -> Integers:
        clips = times.index.get_level_values("clip").to_numpy()
        return np.array(self.mix.of_clip)[clips] if self.mix else np.zeros_like(clips)

    def weights(self, times: pd.DataFrame) -> Floats:
        strata = self.of(times)
        return np.asarray(self.shares[strata] / np.bincount(strata)[strata])

    def mean(self, times: pd.DataFrame) -> "pd.Series[float]":
        return times.mul(self.weights(times), axis=0).sum()

    def percentiles(self, times: pd.DataFrame, role: str, percent: Floats) -> Floats:
        ms = times[role].to_numpy(np.float64)
        if self.mix is None:
            return np.percentile(ms, percent)
        return np.percentile(ms, percent, weights=self.weights(times), method="inverted_cdf")


def _bootstrap_bound(per_clip: pd.DataFrame, strata: _Strata) -> float | None:
    """Over the timed clips' clusters, with each stratum held at its share."""
    clusters = Grouping.of(per_clip.index.get_level_values("cluster").tolist())
    if (count := len(clusters.levels)) < 2:
        return None
    draws, of_clip = draw_clusters(count, _REPLICATES, _SEED), strata.of(per_clip)
    drawn = np.array([np.bincount(row, minlength=count) for row in draws], np.float64)

    def by_stratum(values: Floats) -> Floats:
        """(replicates, strata)"""
        sums = np.zeros((count, len(strata.shares)))
        np.add.at(sums, (clusters.codes, of_clip), values)
        return drawn @ sums

    clips, means = by_stratum(np.ones(len(per_clip))), strata.mean(per_clip)
    usual = per_clip.groupby(of_clip).mean()  # for a replicate that has no clip of a stratum
    reference, candidate = (
        np.where(clips, by_stratum(per_clip[role].to_numpy()) / np.maximum(clips, 1), usual[role])
        @ strata.shares
        for role in ROLES
    )
    saving = float(1 - means["candidate"] / means["reference"])
    return bootstrap_bound(saving, 1 - candidate / reference, _ALPHA)


def _saving_bound(
    per_clip: pd.DataFrame, every_stage: pd.DataFrame, strata: _Strata
) -> float | None:
    """A cascade's has a second part, for the stages at which other clusters' samples would stop."""
    bound, mix = _bootstrap_bound(per_clip, strata), strata.mix
    if bound is None or mix is None:
        return bound
    by_cluster, by_stratum = mix.by_cluster, per_clip.groupby(strata.of(per_clip)).mean()

    def spending(role: str, stages: int) -> Spending:
        ms = by_stratum[role].to_numpy()
        possible = [*ms, every_stage[role].mean()] if stages > 1 else [ms @ strata.shares]
        return Spending(np.asarray(by_cluster @ ms, np.float64), np.array(possible))

    reference, candidate = map(spending, ROLES, mix.stages)
    distance = stopping_distance(reference, candidate, int(by_cluster.sum()), mix.seeds, _ALPHA)
    return None if distance is None else bound - distance


def _by_role(laps: pd.DataFrame) -> pd.DataFrame:
    totals = laps[laps["stage"] == "total"]
    return totals.pivot(index=["process", "clip", "cluster"], columns="role", values="ms")


def _regime(name: str, trace: pd.DataFrame, strata: _Strata, bounds_means: bool) -> Regime:
    laps, forced = (trace[trace["regime"] == kind] for kind in (name, name + EVERY_STAGE))
    wide = _by_role(laps)
    per_clip = wide.groupby(["clip", "cluster"]).median()
    every_stage = _by_role(forced).groupby("clip").median() if len(forced) else per_clip
    per_process = pd.DataFrame([strata.mean(times) for _, times in wide.groupby("process")])
    savings = 1 - per_process["candidate"] / per_process["reference"]
    # Resident reports the mean of the processes' means; Store, that of the clips' medians.
    means = per_process.mean() if name == "resident" else strata.mean(per_clip)
    saving = savings.mean() if name == "resident" else 1 - means["candidate"] / means["reference"]
    # Medians drop more of a short run's interruptions than of a long one's, so they save more.
    of_means = name == "resident" and bounds_means
    bounded = wide.groupby(["clip", "cluster"]).mean() if of_means else per_clip
    bound, overall = _saving_bound(bounded, every_stage, strata), strata.mean(bounded)
    if of_means and bound is not None:
        bound -= max(0, float(1 - overall["candidate"] / overall["reference"] - saving))

    def time_of(role: str) -> SystemTime:
        by_stage = laps[laps["role"] == role].pivot_table("ms", ["process", "clip"], "stage")
        stages = strata.mean(by_stage.drop(columns="total").fillna(0))
        p50, p95, p99 = strata.percentiles(wide, role, np.array([50, 95, 99])).tolist()
        return SystemTime(
            mean_ms=float(means[role]),
            sd_ms=_spread(per_process[role]),
            p50_ms=p50,
            p95_ms=p95,
            p99_ms=p99,
            worst_ms=float(max(every_stage[role].max(), per_clip[role].max(), p99)),
            stages_ms={str(stage): float(ms) for stage, ms in stages.items()},
        )

    reference, candidate = map(time_of, ROLES)
    inference = sum(ms for stage, ms in candidate.stages_ms.items() if stage.startswith("forward"))
    return Regime(
        name=name,
        clips=len(per_clip),
        clusters=per_clip.index.get_level_values("cluster").nunique(),
        processes=len(per_process),
        reference=reference,
        candidate=candidate,
        saving=float(saving),
        saving_sd=_spread(savings),
        saving_bound=bound,
        process_bound=_process_bound(savings) if bounds_means else None,
        saving_ceiling=saving_ceiling(inference, float(strata.mean(wide)["reference"])),
    )


def _totals(name: str, trace: pd.DataFrame, strata: _Strata) -> pd.DataFrame:
    wide = _by_role(trace[trace["regime"] == name])
    evenly = np.linspace(0, 100, len(wide))
    times = {role: strata.percentiles(wide, role, evenly) for role in ROLES}
    return pd.DataFrame(times).melt(var_name="role", value_name="ms").assign(regime=name)


def summarise(timing: Timing, trace: pd.DataFrame) -> TimingSummary:
    kinds = sorted(trace["regime"].unique(), reverse=True)  # warm reuse first, as in the paper
    names = [name for name in kinds if not name.endswith(EVERY_STAGE)]
    strata = _Strata(timing.stop_mix)
    return TimingSummary(
        timing,
        [_regime(name, trace, strata, timing.bounds_means) for name in names],
        pd.concat(_totals(name, trace, strata) for name in names),
    )
