"""Times two systems by one of the protocols, and stores the timing."""

import socket
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from streamcut.data.errors import InputError, unknown
from streamcut.data.samples import Samples
from streamcut.data.stop_mix import EVERY_STAGE
from streamcut.data.store import writes
from streamcut.data.store.records import Stream, Study, Timing, Trace
from streamcut.data.store.workspace import Workspace
from streamcut.data.systems import Integers, System
from streamcut.pipeline.execution.jobs import TimingRequest
from streamcut.pipeline.execution.progress import ProgressCallback
from streamcut.pipeline.latency.designs import TIMING_DESIGNS, choose_by_stage, choose_clips
from streamcut.pipeline.latency.launching import as_found, in_fresh_process, timing_device
from streamcut.pipeline.latency.trial import TimingTrial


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
        streams[name] = stream
    return as_found(streams, workspace, request.settings)


def time_pair(
    workspace: Workspace,
    study: Study,
    samples: Samples,
    stops_of: Callable[[System], Integers],
    request: TimingRequest,
    on_progress: ProgressCallback,
) -> str:
    """Take a timing and store it. The caller holds the compute lock."""
    design, streams = (
        TIMING_DESIGNS[request.settings.protocol],
        _timed_streams(study, request, workspace),
    )
    systems = {role: study.systems[getattr(request, role)] for role in ("reference", "candidate")}
    column, mix = study.protocol.cluster if study.protocol else None, None
    if any(system.is_cascade for system in systems.values()):
        stops = [stops_of(system) for system in systems.values()]
        stages = [len(system.stages) for system in systems.values()]
        clips, mix = choose_by_stage(samples, column, design, stops, stages, len(study.seeds))
    else:
        clips = choose_clips(samples, column, design)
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
            clips=clips,
            settings=request.settings,
            device=timing_device(streams, request.device),
            regime=design.regimes[0],
            warm_ups=design.warm_ups,
            progress=Path(scratch, "progress"),
            seconds=design.seconds,
            worst_clips=design.worst_clips if mix else 0,
        )
        for step, (regime, process) in enumerate(repeats):
            name = f"{regime.replace('_', ' ')}, process {process} of {design.processes}"
            measured = in_fresh_process(
                replace(trial, regime=regime), name, step * share, share, on_progress
            )
            measurements.append(measured)
            for kind, laps in (regime, measured.laps), (regime + EVERY_STAGE, measured.worst_laps):
                rows += [(kind, process, clip, clips[clip].cluster, *lap) for clip, *lap in laps]
        few = [replace(clip, stops=()) for clip in clips[:8]]  # through every stage
        for step, (role, system) in enumerate(alone.items(), start=len(repeats)):
            single = replace(trial, systems={role: system}, clips=few, warm_ups=0, worst_clips=0)
            measured = in_fresh_process(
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
        bounds_means=True,
        stop_mix=mix,
        created=writes.now(),
        **measurements[0].facts,
    )
    trace = Trace.parse(dict(zip(Trace.model_fields, zip(*rows, strict=True), strict=True)))
    with workspace.write() as connection:
        key = writes.add_timing(connection, timing, trace)
    on_progress("timing", 1, "done")
    return key
