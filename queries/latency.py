"""Summaries of one timing. Traces of different timings are never pooled."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from streamcut.data.costs import Costs
from streamcut.data.protocol import draw_clusters
from streamcut.data.samples import Grouping
from streamcut.data.store.records import Timing
from streamcut.queries.bounds import bootstrap_bound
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

    def verdict(self, required: float) -> Verdict:
        if self.saving_bound is None:
            return "inconclusive"
        return "met" if self.saving_bound > required else "not_met"


@dataclass(frozen=True, eq=False)
class TimingSummary:
    timing: Timing
    regimes: list[Regime]
    totals: pd.DataFrame  # regime, role and ms of every timed clip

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


def _saving_bound(per_clip: pd.DataFrame) -> float | None:
    clusters = Grouping.of(per_clip.index.get_level_values("cluster").tolist())
    if len(clusters.levels) < 2:
        return None
    reference, candidate = (np.bincount(clusters.codes, per_clip[role]) for role in ROLES)
    draws = draw_clusters(len(clusters.levels), _REPLICATES, _SEED)
    replicates = 1 - candidate[draws].sum(axis=1) / reference[draws].sum(axis=1)
    return bootstrap_bound(float(1 - candidate.sum() / reference.sum()), replicates, _ALPHA)


def _regime(name: str, laps: pd.DataFrame) -> Regime:
    totals = laps[laps["stage"] == "total"]
    wide = totals.pivot(index=["process", "clip", "cluster"], columns="role", values="ms")
    per_clip = wide.groupby(["clip", "cluster"]).median()
    per_process = wide.groupby("process").mean()
    savings = 1 - per_process["candidate"] / per_process["reference"]
    # Resident reports the mean of the processes' means; Store, that of the clips' medians.
    means = (per_process if name == "resident" else per_clip).mean()
    saving = savings.mean() if name == "resident" else 1 - means["candidate"] / means["reference"]

    def time_of(role: str) -> SystemTime:
        stage_laps = laps[(laps["role"] == role) & (laps["stage"] != "total")]
        stages = {
            str(k): ms / len(wide) for k, ms in stage_laps.groupby("stage")["ms"].sum().items()
        }
        p50, p95, p99 = np.percentile(wide[role], [50, 95, 99]).tolist()
        return SystemTime(
            mean_ms=float(means[role]),
            sd_ms=_spread(per_process[role]),
            p50_ms=p50,
            p95_ms=p95,
            p99_ms=p99,
            stages_ms=stages,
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
        saving_bound=_saving_bound(per_clip),
        saving_ceiling=saving_ceiling(inference, float(wide["reference"].mean())),
    )


def summarise(timing: Timing, trace: pd.DataFrame) -> TimingSummary:
    names = sorted(trace["regime"].unique(), reverse=True)  # warm reuse first, as in the paper
    regimes = [_regime(name, trace[trace["regime"] == name]) for name in names]
    return TimingSummary(
        timing, regimes, trace.loc[trace["stage"] == "total", ["regime", "role", "ms"]]
    )
