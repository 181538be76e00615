"""What one fresh process does in a timing: load the networks, warm up, and time pairs."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import psutil

from streamcut.data.clips.clip import Frames
from streamcut.data.clips.store import ClipStore
from streamcut.data.phrases import listed
from streamcut.data.processes import cores
from streamcut.data.protocol import TimingSettings
from streamcut.data.recipes import ModelCard, Signature, TrackRule
from streamcut.data.store.records import Stream
from streamcut.data.store.workspace import Workspace
from streamcut.data.systems import System
from streamcut.pipeline.execution.progress import ProgressFile
from streamcut.pipeline.latency.designs import TimedClip

if TYPE_CHECKING:
    from streamcut.pipeline.inference.recognisers import Recogniser

TWO_PERSON_SHARE = 0.22  # of random clips, as in NTU RGB+D 120's test set
_FEWEST_PAIRS = 4


@dataclass(frozen=True, kw_only=True)
class TimingTrial:
    workspace: Workspace
    systems: Mapping[str, System]  # by role
    streams: Mapping[str, Stream]
    clips: list[TimedClip]  # their stops are in the order of `systems`
    settings: TimingSettings
    device: str
    regime: str
    warm_ups: int
    progress: Path
    seconds: float | None = None  # stop early after this long
    worst_clips: int = 0  # to take through every stage afterwards


@dataclass(frozen=True)
class TrialMeasurements:
    laps: list[tuple[int, str, str, float]]  # clip, role, stage, ms
    worst_laps: list[tuple[int, str, str, float]]  # likewise, the totals with every stage run
    facts: dict[str, Any]
    other_load: float
    memory_mb: dict[str, float]


def _random_clip(card: Signature, number: int) -> Frames:
    two = int((number + 1) * TWO_PERSON_SHARE) > int(number * TWO_PERSON_SHARE)
    shape = (card.preprocessing.frames * 5 // 4, card.people if two else 1, card.layout.joints)
    clip = np.random.default_rng(number).standard_normal((*shape, len(card.channels)), np.float32)
    clip[..., card.coordinates :] = 1  # the confidence, where there is one
    return clip


class _Clips:
    def __init__(self, trial: TimingTrial) -> None:
        self.trial = trial
        cards = {
            card.preprocessing.tracks: (card, stream.clips)
            for stream in trial.streams.values()
            if (card := stream.signature)
        }
        self.stores = {
            r: ClipStore(trial.workspace.clips / key) for r, (_, key) in cards.items() if key
        }
        self.resident: list[dict[TrackRule, Frames]] = []
        if not self.stores:
            # Numbered within each stratum, so that each has its share of second people.
            counters: dict[tuple[int, ...], Iterator[int]] = defaultdict(count)
            self.resident = [
                {rule: _random_clip(card, number) for rule, (card, _) in cards.items()}
                for number in (next(counters[clip.stops]) for clip in trial.clips)
            ]
        elif trial.regime == "resident":
            mapped = [self[number] for number in range(len(trial.clips))]
            self.resident = [{rule: np.array(v) for rule, v in clip.items()} for clip in mapped]

    def __getitem__(self, number: int) -> dict[TrackRule, Frames]:
        """A mapped clip is only a view, so its frames are read after the clock has started."""
        if self.resident:
            return self.resident[number]
        if self.trial.regime == "fresh_mapping":
            for store in self.stores.values():
                store.remap()
        name = self.trial.clips[number].id
        return {rule: store[store.row_of[name]] for rule, store in self.stores.items()}


def _recognisers(trial: TimingTrial) -> Iterator[tuple[str, "Recogniser"]]:
    import torch

    from streamcut.pipeline.hardware import devices
    from streamcut.pipeline.inference.recognisers import Recogniser
    from streamcut.pipeline.inference.streams import LiveStream
    from streamcut.pipeline.models.our_network import OurNetwork
    from streamcut.pipeline.models.stored import load_model
    from streamcut.pipeline.networks import build_network

    device, settings = devices.pick_device(trial.device), trial.settings
    devices.claim(device, 1)
    live = {}
    for name in dict.fromkeys(s for system in trial.systems.values() for s in system.streams):
        stream = trial.streams[name]
        torch.manual_seed(0)
        if stream.checkpoints:
            model = load_model(trial.workspace.checkpoint(stream.checkpoints[0]))[0]
        else:
            assert isinstance(stream.card, ModelCard)
            model = OurNetwork(build_network(stream.card).eval())
        engine = model.engine(settings.engine, device, stream.precision, trial.workspace.engines)
        live[name] = LiveStream(engine, stream.signature, device, stream.space)
    for role, system in trial.systems.items():
        yield role, Recogniser(system, live, device, side_by_side=settings.side_by_side)


def _busy_seconds_of_others() -> float:
    times = psutil.cpu_times()
    return float(sum(times) - times.idle - getattr(times, "iowait", 0) - time.process_time())


def run_trial(trial: TimingTrial) -> TrialMeasurements:
    # Imported here, so that the process that starts the trials never loads torch.
    import torch

    from streamcut.pipeline.hardware.devices import device_name

    progress, clips = ProgressFile(trial.progress), _Clips(trial)
    progress.write(0, "loading the networks")
    recognisers = list(_recognisers(trial))
    device = recognisers[0][1].device
    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats()
    last_stages = [len(system.stages) - 1 for system in trial.systems.values()]

    def timed(number: int, stops: Sequence[int]) -> list[tuple[int, str, str, float]]:
        """Each system on one clip. A cascade stops where the stored scores do, not these."""
        turns = [
            (role, recognise, np.array([stop]))
            for (role, recognise), stop in zip(recognisers, stops, strict=True)
        ]
        return [
            (number, role, *lap)
            for role, recognise, replay in turns[:: -1 if number % 2 else 1]
            for lap in recognise([clips[number]], replay).stages.items()
        ]

    for number in range(trial.warm_ups):
        progress.write(0, "warming up")
        timed(number % len(trial.clips), last_stages)

    laps, memory = [], 0
    fewest = max(_FEWEST_PAIRS, len({clip.stops for clip in trial.clips}))
    started, busy = time.monotonic(), _busy_seconds_of_others()
    for number, clip in enumerate(trial.clips):
        laps += timed(number, clip.stops or last_stages)
        memory = max(memory, psutil.Process().memory_info().rss)
        spent = (time.monotonic() - started) / trial.seconds if trial.seconds else 0
        progress.write(min(1, max(spent, number / len(trial.clips))), f"clip {number + 1}")
        if spent > 1 and number % 2 and number + 1 >= fewest:
            break
    worst_laps = []
    for number in range(len(trial.clips))[: trial.worst_clips]:
        progress.write(1, "every stage")
        worst_laps += [lap for lap in timed(number, last_stages) if lap[2] == "total"]
    # The kernel counts in ticks, so a very short trial is given the benefit of the doubt.
    capacity = max(time.monotonic() - started, 1) * (psutil.cpu_count() or 1)
    other_load = max(0, _busy_seconds_of_others() - busy) / capacity

    streams = recognisers[0][1].streams
    in_parallel = trial.settings.side_by_side and device.type == "cpu"
    facts = {
        "device": device_name(device),
        "runtime": listed(dict.fromkeys(s.engine.name for s in streams.values())),
        "threads": min(len(streams), cores()) if in_parallel else 1,
    }
    memory_mb = {"": memory / 2**20}
    if device.type == "cuda":
        memory_mb[" on the GPU"] = torch.cuda.max_memory_reserved() / 2**20
    return TrialMeasurements(laps, worst_laps, facts, other_load, memory_mb)
