"""Puts trained networks to use: labels new clips, and exports a system."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from streamcut.data.clips.channels import looks_like_confidence
from streamcut.data.clips.formats import find_clips
from streamcut.data.clips.store import ClipStore
from streamcut.data.errors import InputError
from streamcut.data.files import file_digest
from streamcut.data.protocol import EngineName
from streamcut.data.recipes import channel_names
from streamcut.data.store.records import Stream, Study
from streamcut.data.store.workspace import Workspace
from streamcut.data.study_file.dataset import ThirdChannel
from streamcut.data.study_file.scores import Checkpoint
from streamcut.data.systems import System
from streamcut.library.stored import load
from streamcut.library.voice import SILENT, Voice
from streamcut.pipeline.inference.export import export_system
from streamcut.pipeline.inference.export_check import Agreement, ScoredClips
from streamcut.pipeline.inference.predict import predict, system_models
from streamcut.pipeline.models.base import ClipModel
from streamcut.pipeline.models.expected import Expected
from streamcut.pipeline.networks.checkpoints import load_tensors
from streamcut.queries.catalogue import StudyVersion, find_study
from streamcut.queries.evidence import Evidence
from streamcut.views.words import about_study

_CLIPS_INSPECTED = 200


@dataclass(frozen=True, eq=False, kw_only=True)
class LoadedSystem:
    system: System
    models: Mapping[str, ClipModel]
    streams: Mapping[str, Stream] = field(default_factory=dict)
    class_names: Sequence[str] = ()
    third_channel: ThirdChannel | None = None  # where the study settles it


def _third_channel_of(workspace: Workspace, version: StudyVersion) -> ThirdChannel | None:
    """As its file says. Release 0.2.0 did not ask, and took even a confidence for depth."""
    stated: ThirdChannel | None = (
        tomllib.loads(version.source).get("dataset", {}).get("third_channel")
    )
    clips = next((stream.clips for stream in version.study.streams.values() if stream.clips), None)
    if stated or clips is None or not (workspace.clips / clips).is_dir():
        return stated
    store = ClipStore(workspace.clips / clips)
    rows = range(len(store.index.lengths))[:: 1 + len(store.index.lengths) // _CLIPS_INSPECTED]
    return "depth" if any(looks_like_confidence(store[row]) for row in rows) else None


def _tell_of_unchecked(study: Study, models: Mapping[str, ClipModel], voice: Voice) -> None:
    """Beside saved scores, no clip has ever shown that a network gives them."""
    if not study.imported:
        return
    for name, model in models.items():
        voice.tell(f"{name} {model.card.caveat or f'is read as {about_study.card(model.card)}.'}")
    voice.tell(
        "The verdict is on saved scores, which these networks were not checked against. Before you "
        "rely on them, run predict on some test clips, and compare it with fuse on their scores."
    )


def of_study(
    workspace: Workspace, study_name: str, system: str | None, voice: Voice = SILENT
) -> LoadedSystem:
    """By default the candidate."""
    result = load(study_name, workspace.root)
    study, system = result.study, system or result.comparison.candidate_name
    models = system_models(workspace, study, system)
    _tell_of_unchecked(study, models, voice)
    return LoadedSystem(
        system=study.systems[system],
        models=models,
        streams=study.streams,
        class_names=study.class_names,
        third_channel=_third_channel_of(workspace, find_study(workspace, study_name)),
    )


def of_checkpoint(
    checkpoint: Checkpoint, third_channel: ThirdChannel | None, voice: Voice
) -> LoadedSystem:
    from streamcut.pipeline.models.adoption import OpenCheckpoint

    channels = channel_names(2, confidence=True) if third_channel == "confidence" else None
    model = OpenCheckpoint(checkpoint, Path()).on_clips(Expected(channels=channels))
    reading = model.card.caveat or f"is read as {about_study.card(model.card)}."
    voice.tell(f"{Path(checkpoint.path).name} {reading}")
    return LoadedSystem(system=System(weights={"checkpoint": 1}), models={"checkpoint": model})


def label_clips(
    paths: Sequence[Path],
    loaded: LoadedSystem,
    workspace: Workspace,
    *,
    engine: EngineName,
    device: str,
    third_channel: ThirdChannel | None,
    voice: Voice,
) -> Iterator[dict[str, Any]]:
    clips = find_clips(paths)
    fused = predict(
        clips,
        loaded.system,
        loaded.models,
        loaded.streams,
        engine=engine,
        device_name=device,
        cache=workspace.engines,
        third_channel=third_channel or loaded.third_channel,
        tell=voice.tell,
    )
    for path, (scores, streams) in zip(clips, fused, strict=True):
        best = int(scores.argmax())
        named = {"name": loaded.class_names[best]} if loaded.class_names else {}
        row = {"id": path.stem, "prediction": best, "logits": scores.tolist()}
        yield row | named | {"streams": list(streams)}


def _scored_clips(evidence: Evidence, streams: Sequence[str]) -> ScoredClips | None:
    """The first fold's or seed's, if the workspace has them."""
    stores, size = {}, evidence.study.parts[0].size
    for name in streams:
        key = evidence.study.streams[name].clips
        if (folder := evidence.source.clips(key) if key else None) is None:
            return None
        stores[name] = ClipStore(folder)
    scores = {name: values[:size] for name, values in evidence.scores(streams).items()}
    return ScoredClips(ids=evidence.samples.ids[:size], stores=stores, scores=scores)


def _source_files(workspace: Workspace, study: Study) -> set[str]:
    """The SHA-256 of each checkpoint that the user brought."""
    kept = {workspace.checkpoint(key) for s in study.streams.values() for key in s.checkpoints[:1]}
    histories = (load_tensors(path)[1] for path in kept if path.exists())
    return {history.get("provenance", {}).get("file_sha256", "") for history in histories}


def export(
    workspace: Workspace, study_name: str, system: str | None, out: Path, voice: Voice = SILENT
) -> tuple[str, Agreement]:
    """Returns the system's name, and how well the file gives its scores."""
    result = load(study_name, workspace.root)
    system = system or result.comparison.candidate_name
    models = system_models(workspace, result.study, system)
    if out.is_file() and file_digest(out) in _source_files(workspace, result.study):
        raise InputError(f"{out}: is a file that this study's streams came from. Name another.")
    _tell_of_unchecked(result.study, models, voice)
    stored = _scored_clips(result.evidence, list(models))
    return system, export_system(result.study, system, models, stored, out)
