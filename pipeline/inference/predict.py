"""Labels new clips with a checkpoint or with a study's system."""

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from torch import Tensor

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
from streamcut.pipeline.engines.base import Engine
from streamcut.pipeline.hardware import devices
from streamcut.pipeline.inference.recognisers import RawClip, Recogniser
from streamcut.pipeline.inference.streams import LiveStream, input_key
from streamcut.pipeline.inputs.batches import batch_size
from streamcut.pipeline.inputs.preparation import require_fit
from streamcut.pipeline.models.base import ClipModel
from streamcut.pipeline.models.stored import load_model

# A cascade takes many batches through each stage, so that the few clips left still fill the next's.
_POOLED_BATCHES = 64
_POOL_BYTES = 128 * 2**20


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


class _EngineOnDemand:
    """A cascade's clips may never reach a stream, and its engine takes seconds to build."""

    name = "built on first use"

    def __init__(self, build: Callable[[], Engine]) -> None:
        self._built = functools.cache(build)

    def __call__(self, x: Tensor) -> Tensor:
        return self._built()(x)


def _pools(clips: Iterable[RawClip], size: int) -> Iterator[list[RawClip]]:
    """So many clips at a time, or fewer if they are long."""
    pool, held = [], 0
    for clip in clips:
        pool.append(clip)
        held += sum(frames.nbytes for frames in clip.values())
        if len(pool) == size or held >= _POOL_BYTES:
            yield pool
            pool, held = [], 0
    if pool:
        yield pool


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
) -> Iterator[tuple[Scores, list[str]]]:
    """Each clip's scores, and the streams that it needed. `tell` gets what the user should know."""
    device = devices.pick_device(device_name)
    devices.claim(device, cores())
    cards = list({input_key(model.card): model.card for model in models.values()}.values())
    # A wrong kind of clip is refused before anything else is said or built.
    _read(paths[0], cards, third_channel)
    tell(devices.described(device_name))
    live = {}
    for name, model in models.items():
        stream = streams.get(name, Stream(runs=(), space=model.card.space))
        build = functools.partial(model.engine, engine, device, stream.precision, cache)
        live[name] = LiveStream(_EngineOnDemand(build), model.card, device, stream.space)
    size = min(batch_size(card, device) for card in cards)
    recognise = Recogniser(system, live, device, batch_size=size)
    needed = system.streams_by_stage
    crowded_ids: list[str] = []

    def read(path: Path) -> RawClip:
        clip, crowded = _read(path, cards, third_channel)
        if crowded:
            crowded_ids.append(path.stem)
        return clip

    done = 0
    for pool in _pools(map(read, paths), size * (_POOLED_BATCHES if system.is_cascade else 1)):
        recognised = recognise(pool)
        if len(bad := np.flatnonzero(~np.isfinite(recognised.scores).all(axis=1))):
            raise InputError(
                f"{paths[done + bad[0]]}: its scores are not finite. Check the scale of its "
                "coordinates."
            )
        yield from zip(recognised.scores, (needed[stop] for stop in recognised.stops), strict=True)
        done += len(pool)
    if crowded_ids:
        tell(crowding(crowded_ids))
