"""Labels new clips with a checkpoint or with a study's system."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import compress
from pathlib import Path

import numpy as np

from streamcut.data.clips.channels import require_as_trained, without_unseen
from streamcut.data.clips.formats import read_clip
from streamcut.data.clips.people import crowding, is_crowded, two_most_present
from streamcut.data.errors import InputError, about, unknown
from streamcut.data.processes import cores
from streamcut.data.protocol import EngineName
from streamcut.data.recipes import Signature, channel_names
from streamcut.data.store.records import Stream, Study
from streamcut.data.store.workspace import Workspace
from streamcut.data.study_file.dataset import ThirdChannel
from streamcut.data.systems import Scores, System
from streamcut.pipeline.hardware import devices
from streamcut.pipeline.inference.recognisers import RawClip, Recogniser
from streamcut.pipeline.inference.streams import LiveStream
from streamcut.pipeline.inputs.batches import batch_size
from streamcut.pipeline.inputs.preparation import require_fit
from streamcut.pipeline.models.base import ClipModel
from streamcut.pipeline.models.stored import load_model


def system_models(workspace: Workspace, study: Study, system: str) -> dict[str, ClipModel]:
    """With folds or several seeds, those of the first."""
    if system not in study.systems:
        raise InputError(unknown("system", system, study.systems))
    models = {}
    for name in study.systems[system].streams:
        if not (checkpoints := study.streams[name].checkpoints):
            raise InputError(f"{name} has scores but no checkpoint. Give it one under [scores].")
        model = load_model(workspace.checkpoint(checkpoints[0]))[0]
        if not isinstance(model, ClipModel):
            raise InputError(
                f"{name} can only be timed, because the study does not say how its ONNX file takes "
                "clips. State its checkpoint's form, preprocessing and layout."
            )
        models[name] = model
    return models


def _read(
    path: Path, cards: Sequence[Signature], third_channel: ThirdChannel | None
) -> tuple[RawClip, bool]:
    """The clip under each track rule, and whether it had more than two people."""
    if third_channel is None and any(card.confidence for card in cards):
        third_channel = "confidence"  # the checkpoint's study said so
    confidence = third_channel == "confidence"
    clip = {rule: read_clip(path, rule) for rule in {card.preprocessing.tracks for card in cards}}
    with about(path):
        for card in cards:
            frames = clip[card.preprocessing.tracks]
            joints, channels = frames.shape[2:]
            with_confidence = confidence and channels == 3
            require_fit(card, joints, channel_names(channels - with_confidence, with_confidence))
            require_as_trained(frames, card, third_channel)
        if confidence:
            clip = {rule: without_unseen(frames) for rule, frames in clip.items()}
    crowded = any(map(is_crowded, clip.values()))
    return {rule: two_most_present(frames) for rule, frames in clip.items()}, crowded


def predict(
    paths: Sequence[Path],
    system: System,
    models: Mapping[str, ClipModel],
    streams: Mapping[str, Stream],
    *,
    engine: EngineName,
    device_name: str,
    cache: Path,
    third_channel: ThirdChannel | None,
    tell: Callable[[str], None],
) -> Iterator[Scores]:
    """Each clip's fused scores. `tell` is given what the user should know of them."""
    device = devices.pick_device(device_name)
    devices.claim(device, cores())
    cards = [model.card for model in models.values()]
    # A wrong kind of clip is refused before any engine is built.
    _read(paths[0], cards, third_channel)
    tell(devices.described(device_name))
    live = {}
    for name, model in models.items():
        stream = streams.get(name, Stream(runs=(), space=model.card.space))
        built = model.engine(engine, device, stream.precision, cache)
        live[name] = LiveStream(built, model.card, device, stream.space)
    recognise = Recogniser(system, live, device)
    size = min(batch_size(card, device) for card in cards)
    crowded_ids: list[str] = []
    for start in range(0, len(paths), size):
        batch = paths[start : start + size]
        clips, crowded = zip(*(_read(path, cards, third_channel) for path in batch), strict=True)
        crowded_ids += [path.stem for path in compress(batch, crowded)]
        fused = recognise(clips).scores
        if len(bad := np.flatnonzero(~np.isfinite(fused).all(axis=1))):
            raise InputError(
                f"{batch[bad[0]]}: its scores are not finite. Check the scale of its coordinates."
            )
        yield from fused
    if crowded_ids:
        tell(crowding(crowded_ids))
