"""Measures what each stream costs, for a search on the basis of measured time."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from streamcut.data.costs import Costs
from streamcut.data.errors import InputError, unknown
from streamcut.data.protocol import TimingSettings
from streamcut.data.samples import Samples
from streamcut.data.store.records import Study
from streamcut.data.store.workspace import Workspace
from streamcut.data.systems import System
from streamcut.pipeline.execution.progress import ProgressCallback
from streamcut.pipeline.latency.designs import TIMING_DESIGNS, choose_clips
from streamcut.pipeline.latency.launching import as_found, in_fresh_process, timing_device
from streamcut.pipeline.latency.trial import TimingTrial, TrialMeasurements


def _undisturbed_laps(processes: Sequence[TrialMeasurements]) -> dict[str, float]:
    """By stage, the mean over clips of the quickest process. Other programs only ever add time."""
    laps = pd.DataFrame(
        [
            (number, clip, stage, ms)
            for number, p in enumerate(processes)
            for clip, _, stage, ms in p.laps
        ],
        columns=["process", "clip", "stage", "ms"],
    )
    by_process = laps.groupby(["stage", "clip", "process"])["ms"].sum()
    means = by_process.groupby(["stage", "clip"]).min().groupby("stage").mean()
    return {str(stage): float(ms) for stage, ms in means.items()}


def measure_streams(
    workspace: Workspace,
    study: Study,
    samples: Samples,
    streams: Sequence[str],
    settings: TimingSettings,
    device: str,
    on_progress: ProgressCallback,
) -> Costs:
    """Times the streams in turn, and stores nothing. The caller holds the compute lock."""
    for name in streams:
        if name not in study.streams:
            raise InputError(unknown("stream", name, study.streams))
        if study.streams[name].card is None:
            raise InputError(
                f"{name} has scores but no network to time. Give it timing or checkpoint under "
                "[scores], or count or declare the costs."
            )
    design = TIMING_DESIGNS[settings.protocol]
    timed = as_found({name: study.streams[name] for name in streams}, workspace, settings)
    clips = choose_clips(samples, study.protocol.cluster if study.protocol else None, design)
    with tempfile.TemporaryDirectory() as scratch:
        trial = TimingTrial(
            workspace=workspace,
            systems={"all": System(weights=dict.fromkeys(timed, 1), space="logits")},
            streams=timed,
            clips=clips,
            settings=settings.replace(side_by_side=False),
            device=timing_device(timed, device),
            regime=design.regimes[0],
            warm_ups=design.warm_ups,
            progress=Path(scratch, "progress"),
            seconds=design.seconds,
        )
        processes, share = [], 1 / design.processes
        for step in range(design.processes):
            name = f"each stream's cost, process {step + 1} of {design.processes}"
            processes.append(in_fresh_process(trial, name, step * share, share, on_progress))
    on_progress("timing", 1, "done")
    laps = _undisturbed_laps(processes)
    by_stream = {name: laps.pop(f"forward {name}") for name in timed}
    del laps["total"]
    return Costs(basis="measured", unit="ms", by_stream=by_stream, overhead=sum(laps.values()))
