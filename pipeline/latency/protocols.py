"""The Store, Resident and Quick protocols: which clips, how many processes, and what is kept."""

import hashlib
import socket
import tempfile
from collections.abc import Mapping
from concurrent.futures import wait
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path

from streamcut.data.errors import InputError, unknown
from streamcut.data.processes import process_pool
from streamcut.data.protocol import TimingProtocol
from streamcut.data.recipes import ModelCard
from streamcut.data.samples import Samples
from streamcut.data.store import writes
from streamcut.data.store.records import Stream, Study, Timing, Trace
from streamcut.data.store.workspace import Workspace
from streamcut.pipeline.execution.jobs import TimingRequest
from streamcut.pipeline.execution.progress import ProgressCallback, ProgressFile
from streamcut.pipeline.latency.trial import TimingTrial, TrialMeasurements, run_trial


@dataclass(frozen=True, kw_only=True)
class TimingDesign:
    regimes: tuple[str, ...]
    warm_ups: int
    processes: int
    per_cluster: int | None = None
    clips: int = 64  # where there is no number for each cluster, or no cluster column
    seconds: float | None = None


TIMING_DESIGNS: dict[TimingProtocol, TimingDesign] = {
    "store": TimingDesign(
        regimes=("warm_reuse", "fresh_mapping"),
        warm_ups=30,
        processes=3,
        per_cluster=100,
        clips=400,
    ),
    "resident": TimingDesign(regimes=("resident",), warm_ups=10, processes=3),
    "quick": TimingDesign(regimes=("resident",), warm_ups=2, processes=2, seconds=2),
}


def choose_clips(
    samples: Samples, column: str | None, design: TimingDesign
) -> list[tuple[str, str]]:
    """(id, cluster), chosen by a hash of the id and taken from each cluster in turn."""
    cluster_of = dict(zip(samples.ids, samples.clusters(column).values, strict=True))
    members: dict[str, list[str]] = {}
    for name in sorted(cluster_of, key=lambda name: hashlib.sha256(name.encode()).digest()):
        members.setdefault(cluster_of[name], []).append(name)
    per_cluster = design.per_cluster if column else None
    rounds = zip_longest(*(names[: per_cluster or design.clips] for names in members.values()))
    chosen = [(name, cluster_of[name]) for names in rounds for name in names if name is not None]
    return chosen if per_cluster else chosen[: design.clips]


def _timed_streams(study: Study, request: TimingRequest, workspace: Workspace) -> dict[str, Stream]:
    for system in (request.reference, request.candidate):
        if system not in study.systems:
            raise InputError(unknown("system", system, study.systems))
    streams, names = {}, study.streams_of(request.reference, request.candidate)
    if request.shape and all(study.streams[name].card for name in names):
        raise InputError("these streams have networks of their own. Leave out --network.")
    for name in names:
        stream = study.streams[name]
        if stream.card is None:
            if request.shape is None:
                raise InputError(
                    f"{name} has scores but no network to time. Give it timing or checkpoint under "
                    "[scores], or pass --network."
                )
            stream = stream.replace(card=request.shape.card(name, len(study.class_names)))
        # A study that came in a bundle has cards, but neither checkpoints nor clips.
        if stream.clips and not (workspace.clips / stream.clips).exists():
            stream = stream.replace(clips=None)
        if stream.checkpoints and not workspace.checkpoint(stream.checkpoints[0]).exists():
            if not isinstance(stream.card, ModelCard):
                raise InputError(
                    f"the ONNX file of {name} is not in this workspace. Run its study file here."
                )
            stream = stream.replace(checkpoints=())
        streams[name] = stream
    if not all(stream.clips for stream in streams.values()):
        if request.settings.protocol == "store":
            raise InputError("the store protocol needs the study's clips. Use resident or quick.")
        if any(study.systems[name].is_cascade for name in (request.reference, request.candidate)):
            raise InputError("a cascade's time depends on real clips, and this study has none.")
        streams = {name: stream.replace(clips=None) for name, stream in streams.items()}
    return streams


def _device(streams: Mapping[str, Stream], asked: str) -> str:
    """A pair that is timed across two devices would show a saving of neither."""
    on_cpu = [name for name, stream in streams.items() if stream.card and stream.card.cpu_only]
    if on_cpu and asked not in ("auto", "cpu"):
        raise InputError(f"{on_cpu[0]} is an ONNX file, which runs on the CPU. Use --device cpu.")
    return "cpu" if on_cpu else asked


def _in_fresh_process(
    trial: TimingTrial, name: str, done: float, share: float, on_progress: ProgressCallback
) -> TrialMeasurements:
    progress = ProgressFile(trial.progress)
    progress.path.unlink(missing_ok=True)
    on_progress("timing", done, name)
    with process_pool(1) as pool:
        future = pool.submit(run_trial, trial)
        while not wait([future], timeout=0.5).done:
            progress.relay(
                "",
                lambda _, part, note: on_progress("timing", done + share * part, f"{name}: {note}"),
            )
        return future.result()


def time_pair(
    workspace: Workspace,
    study: Study,
    samples: Samples,
    request: TimingRequest,
    on_progress: ProgressCallback,
) -> str:
    """Take a timing and store it. The caller holds the compute lock."""
    design, streams = (
        TIMING_DESIGNS[request.settings.protocol],
        _timed_streams(study, request, workspace),
    )
    clips = choose_clips(samples, study.protocol.cluster if study.protocol else None, design)
    systems = {role: study.systems[getattr(request, role)] for role in ("reference", "candidate")}
    rows, measurements = [], []
    memory: dict[str, float] = {}
    repeats = [(regime, n) for n in range(1, design.processes + 1) for regime in design.regimes]
    alone = {} if design.seconds else systems
    share = 1 / (len(repeats) + len(alone))
    with tempfile.TemporaryDirectory() as scratch:
        trial = TimingTrial(
            workspace=workspace,
            systems=systems,
            streams=streams,
            clips=[name for name, _ in clips],
            settings=request.settings,
            device=_device(streams, request.device),
            regime=design.regimes[0],
            warm_ups=design.warm_ups,
            progress=Path(scratch, "progress"),
            seconds=design.seconds,
        )
        for step, (regime, process) in enumerate(repeats):
            name = f"{regime.replace('_', ' ')}, process {process} of {design.processes}"
            measured = _in_fresh_process(
                replace(trial, regime=regime), name, step * share, share, on_progress
            )
            measurements.append(measured)
            rows += [(regime, process, clip, clips[clip][1], *lap) for clip, *lap in measured.laps]
        for step, (role, system) in enumerate(alone.items(), start=len(repeats)):
            single = replace(trial, systems={role: system}, clips=trial.clips[:8], warm_ups=0)
            measured = _in_fresh_process(
                single, f"memory of the {role}", step * share, share, on_progress
            )
            memory |= {role + place: size for place, size in measured.memory_mb.items()}
    networks = dict.fromkeys(s.card.in_words for s in streams.values() if s.card)
    timing = Timing(
        study=study.name,
        reference=request.reference,
        candidate=request.candidate,
        pair=study.timed_pair(request.reference, request.candidate),
        settings=request.settings,
        host=socket.gethostname(),
        networks="; ".join(networks),
        random_weights=not all(stream.checkpoints for stream in streams.values()),
        random_clips=not all(stream.clips for stream in streams.values()),
        other_load=max(measured.other_load for measured in measurements),
        peak_memory_mb=memory,
        created=writes.now(),
        **measurements[0].facts,
    )
    trace = Trace.parse(dict(zip(Trace.model_fields, zip(*rows, strict=True), strict=True)))
    with workspace.write() as connection:
        key = writes.add_timing(connection, timing, trace)
    on_progress("timing", 1, "done")
    return key
