"""Settles what a timing can run on this host, and starts its processes."""

from collections.abc import Mapping
from concurrent.futures import wait

from streamcut.data.errors import InputError
from streamcut.data.processes import process_pool
from streamcut.data.protocol import TimingSettings
from streamcut.data.recipes import ModelCard, TrackRule
from streamcut.data.store.records import Stream
from streamcut.data.store.workspace import Workspace
from streamcut.pipeline.execution.progress import ProgressCallback, ProgressFile
from streamcut.pipeline.latency.trial import TimingTrial, TrialMeasurements, run_trial


def as_found(
    streams: Mapping[str, Stream], workspace: Workspace, settings: TimingSettings
) -> dict[str, Stream]:
    """Without the checkpoints and clips that this workspace lacks, as after opening a bundle."""
    found = {}
    for name, stream in streams.items():
        if stream.clips and not (workspace.clips / stream.clips).exists():
            stream = stream.replace(clips=None)
        if stream.checkpoints and not workspace.checkpoint(stream.checkpoints[0]).exists():
            if not isinstance(stream.card, ModelCard):
                raise InputError(
                    f"the ONNX file of {name} is not in this workspace. Run its study file here."
                )
            stream = stream.replace(checkpoints=())
        found[name] = stream
    if all(stream.clips for stream in found.values()):
        return found
    if settings.protocol == "store":
        raise InputError("the store protocol needs the study's clips. Use resident or quick.")
    _require_one_skeleton(found)
    return {name: stream.replace(clips=None) for name, stream in found.items()}


def _require_one_skeleton(streams: Mapping[str, Stream]) -> None:
    """Streams with one track rule get the same simulated clips."""
    first: dict[TrackRule, tuple[str, str]] = {}
    for name, stream in streams.items():
        if card := stream.signature:
            takes = f"{card.layout.joints} joints of ({', '.join(card.channels)})"
            other, its = first.setdefault(card.preprocessing.tracks, (name, takes))
            if its != takes:
                raise InputError(
                    f"{other} takes {its} and {name} takes {takes}, but a timing gives both the "
                    "same clips. Check their layouts. An ONNX file with no form, preprocessing "
                    "or layout is timed on input of its own."
                )


def timing_device(streams: Mapping[str, Stream], asked: str) -> str:
    """A pair that is timed across two devices would show a saving of neither."""
    on_cpu = [name for name, stream in streams.items() if stream.card and stream.card.cpu_only]
    if on_cpu and asked not in ("auto", "cpu"):
        raise InputError(f"{on_cpu[0]} is an ONNX file, which runs on the CPU. Use --device cpu.")
    return "cpu" if on_cpu else asked


def in_fresh_process(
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
