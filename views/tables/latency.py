"""Tables of time and memory."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import pandas as pd

from streamcut.queries.latency import ROLES, TimingSummary
from streamcut.queries.verdict import Verdict, worst
from streamcut.views import words
from streamcut.views.tables import Table, percent
from streamcut.views.words import about_time


def savings(summary: TimingSummary, required: float | None) -> Table:
    """The paper's Table 2."""
    regimes = summary.regimes
    columns = {
        "Regime": [words.REGIMES.get(r.name, r.name) for r in regimes],
        "Clips": [r.clips for r in regimes],
        "Reference (ms)": [r.reference.mean_ms for r in regimes],
        "Candidate (ms)": [r.candidate.mean_ms for r in regimes],
        "Saving (%)": percent([r.saving for r in regimes]),
        "SD (pp)": percent([r.saving_sd for r in regimes]),
        "Lower bound (%)": percent([r.saving_bound for r in regimes]),
        "Ceiling (%)": percent([r.saving_ceiling for r in regimes]),
    }
    if required is not None:
        columns[f"Above {required * 100:g}%"] = [
            words.VERDICTS[r.verdict(required)] for r in regimes
        ]
    return Table(name="latency", title="Time for one clip", frame=pd.DataFrame(columns))


def with_required_saving(table: Table, column: str, savings: Sequence[Verdict | None]) -> Table:
    """Add each row's verdict on a required saving, and let it count in the verdicts of `column`."""
    if not any(savings):
        return table
    verdict_of = {label: verdict for verdict, label in words.VERDICTS.items()}
    frame = table.frame.copy()
    labels = [words.VERDICTS[saving or "met"] for saving in savings]
    frame.insert(list(frame.columns).index(column), "Required saving", labels)
    frame[column] = [
        words.VERDICTS[worst(cast(Verdict, verdict_of[label]) for label in row)]
        for row in zip(frame[column], labels, strict=True)
    ]
    return replace(table, frame=frame)


def spread(summary: TimingSummary) -> Table:
    rows = [
        {
            "Regime": words.REGIMES.get(regime.name, regime.name),
            "System": role.title(),
            "Mean (ms)": time.mean_ms,
            "p50 (ms)": time.p50_ms,
            "p95 (ms)": time.p95_ms,
            "p99 (ms)": time.p99_ms,
            "Worst case (ms)": time.worst_ms,
            "SD between processes (ms)": time.sd_ms,
        }
        for regime in summary.regimes
        for role, time in zip(ROLES, (regime.reference, regime.candidate), strict=True)
    ]
    frame = pd.DataFrame(rows).astype({"SD between processes (ms)": float})
    return Table(name="latency-spread", title="Percentiles and worst case", frame=frame)


def memory(summary: TimingSummary) -> Table:
    sizes = summary.timing.peak_memory_mb
    columns = {
        "System": [name[0].upper() + name[1:] for name in sizes],
        "Peak memory (MB)": sizes.values(),
    }
    return Table(
        name="memory",
        title="Memory, with only its own networks loaded",
        frame=pd.DataFrame(columns),
        digits=0,
    )


def history(summaries: Sequence[TimingSummary], counting: TimingSummary) -> Table:
    rows = [
        {
            "Taken (UTC)": f"{summary.timing.created:%Y-%m-%d %H:%M:%S}",
            "What was timed": about_time.what_was_timed(summary.timing),
            "How": about_time.how_it_was_timed(summary),
            "Reference (ms)": summary.regime.reference.mean_ms,
            "Candidate (ms)": summary.regime.candidate.mean_ms,
            "Saving (%)": 100 * summary.regime.saving,
            "Counts": "yes" if summary.timing == counting.timing else "",
        }
        for summary in summaries
    ]
    return Table(name="latency-history", title="All timings of this pair", frame=pd.DataFrame(rows))
