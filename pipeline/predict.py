"""Labels new clips with a checkpoint or with a study's system."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from data.clips.clip import Frames
from data.clips.formats import read_clip
from data.errors import InputError, about, unknown
from data.processes import cores
from data.protocol import EngineName
from data.recipes import Card, TrackRule
from data.store.records import Stream, Study
from data.store.workspace import Workspace
from data.systems import Scores, System, convert, fuse
from pipeline import devices
from pipeline.batches import batch_size
from pipeline.networks.base import Network
from pipeline.preparation import prepare, require_fit
from pipeline.recognisers import LiveStream
from pipeline.weights import load_network


def system_networks(workspace: Workspace, study: Study, system: str) -> dict[str, Network]:
    """With folds or several seeds, those of the first."""
    if system not in study.systems:
        raise InputError(unknown("system", system, study.systems))
    networks = {}
    for name in study.systems[system].streams:
        if not (weights := study.streams[name].weights):
            raise InputError(
                f"{name} has scores but no weights. Give it a checkpoint under [scores]."
            )
        networks[name] = load_network(workspace.weights(weights[0]))[0]
    return networks


def _read(path: Path, cards: Sequence[Card]) -> dict[TrackRule, Frames]:
    clip = {rule: read_clip(path, rule) for rule in {card.preprocessing.tracks for card in cards}}
    with about(path):
        for card in cards:
            require_fit(card, *clip[card.preprocessing.tracks].shape[2:])
    return clip


def _score(
    live: Mapping[str, LiveStream], clips: list[dict[TrackRule, Frames]], device: torch.device
) -> dict[str, Scores]:
    prepared: dict[str, Tensor] = {}
    scores = {}
    for name, stream in live.items():
        if stream.input_key not in prepared:
            rule = stream.card.preprocessing.tracks
            batch = np.stack([prepare(clip[rule], stream.card)[0] for clip in clips])
            prepared[stream.input_key] = torch.from_numpy(batch).to(device)
        logits = stream.engine(stream.form(prepared[stream.input_key]))
        scores[name] = convert(logits.cpu().numpy(), "logits", stream.space)
    return scores


def predict(
    paths: Sequence[Path],
    system: System,
    networks: Mapping[str, Network],
    streams: Mapping[str, Stream],
    *,
    engine: EngineName,
    device_name: str,
    cache: Path,
) -> Iterator[Scores]:
    """Each clip's fused scores."""
    device = devices.pick_device(device_name)
    devices.claim(device, cores())
    cards = [network.card for network in networks.values()]
    _read(paths[0], cards)  # a wrong kind of clip is refused before any engine is built
    live = {}
    for name, network in networks.items():
        own = streams.get(name, Stream(runs=()))
        live[name] = LiveStream(
            network, engine, device, precision=own.precision, space=own.space, cache=cache
        )
    spaces = {name: stream.space for name, stream in live.items()}
    size = min(batch_size(card, device) for card in cards)
    for start in range(0, len(paths), size):
        batch = paths[start : start + size]
        fused = fuse(system, _score(live, [_read(path, cards) for path in batch], device), spaces)
        if len(bad := np.flatnonzero(~np.isfinite(fused).all(axis=1))):
            raise InputError(
                f"{batch[bad[0]]}: its scores are not finite. Check the scale of its coordinates."
            )
        yield from fused
