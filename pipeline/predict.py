"""Labels new clips with a checkpoint or with a study's system."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from data.clips.formats import read_clip
from data.errors import InputError, about, unknown
from data.processes import cores
from data.protocol import EngineName
from data.store.records import Stream, Study
from data.store.workspace import Workspace
from data.systems import System
from pipeline import devices
from pipeline.networks.base import Network
from pipeline.preparation import require_fit
from pipeline.recognisers import LiveStream, Recogniser, Recognition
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


def predict(
    paths: Sequence[Path],
    system: System,
    networks: Mapping[str, Network],
    streams: Mapping[str, Stream],
    *,
    engine: EngineName,
    device_name: str,
    cache: Path,
) -> Iterator[Recognition]:
    device = devices.pick_device(device_name)
    devices.claim(device, cores())
    cards = [network.card for network in networks.values()]
    live: dict[str, LiveStream] = {}
    recognise = None
    for path in paths:
        clip = {rule: read_clip(path, rule) for rule in {c.preprocessing.tracks for c in cards}}
        with about(path):
            for card in cards:
                require_fit(card, *clip[card.preprocessing.tracks].shape[2:])
        if recognise is None:  # built late, so that a wrong first clip is refused at once
            for name, network in networks.items():
                own = streams.get(name, Stream(runs=()))
                live[name] = LiveStream(
                    network, engine, device, precision=own.precision, space=own.space, cache=cache
                )
            recognise = Recogniser(system, live, device)
        recognition = recognise(clip)
        if not np.isfinite(recognition.scores).all():
            raise InputError(
                f"{path}: its scores are not finite. Check the scale of its coordinates."
            )
        yield recognition
