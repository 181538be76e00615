"""Reads streams that have several runs. Their rows go end to end, as those of trained seeds do."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from streamcut.data import limits
from streamcut.data.decided import holds_decisions
from streamcut.data.errors import InputError
from streamcut.data.imports.copies import is_copy
from streamcut.data.imports.in_memory import InMemory, Seeds
from streamcut.data.imports.join import Joined
from streamcut.data.imports.loading import load_saved_scores
from streamcut.data.samples import SEED, Grouping, Samples
from streamcut.data.study_file import StudyFile
from streamcut.data.systems import Scores


def load_seeds(file: StudyFile, folder: Path, in_memory: InMemory | None = None) -> Joined:
    """Every run is joined and vetted as a stream of its own would be."""
    in_memory, entries, held = in_memory or InMemory(), {}, {}
    runs: dict[str, list[str]] = {}
    for stream, saved in file.scores.items():
        given, count = in_memory.scores.get(stream), len(saved.paths)
        runs[stream] = [f"{stream} (run {n + 1})" if count > 1 else stream for n in range(count)]
        for place, (run, path) in enumerate(zip(runs[stream], saved.paths, strict=True)):
            entries[run] = saved.model_copy(update={"path": path})
            if stream in in_memory.scores and not path:
                held[run] = given.runs[place] if isinstance(given, Seeds) else given
    as_streams = file.model_copy(update={"scores": entries})
    stream_of = {run: stream for stream, names in runs.items() for run in names}
    joined = load_saved_scores(as_streams, folder, replace(in_memory, scores=held), stream_of)
    kept, notices = {}, []
    for stream, names in runs.items():
        kept[stream], copies = _without_copies(names, joined)
        _require_one_form(kept[stream], joined)
        notices += [f"{copy} repeats {first}, so it was left out." for copy, first in copies]
    seeds = _seed_count(kept)
    widest = max(held.shape[1] for held in joined.scores.values())
    limits.enforce_scores(seeds * len(joined.samples), widest)
    # A stream with one run stands beside each seed of the others.
    by_seed = {stream: names * (seeds // len(names)) for stream, names in kept.items()}
    return replace(
        joined,
        samples=_once_for_each(joined.samples, seeds),
        scores={stream: _end_to_end(names, joined.scores) for stream, names in by_seed.items()},
        spaces={stream: joined.spaces[names[0]] for stream, names in kept.items()},
        from_sigmoids={s for s, names in kept.items() if names[0] in joined.from_sigmoids},
        notices=[*joined.notices, *notices],
        seeds=seeds,
        files={s: [entries[name].paths[0] for name in names] for s, names in by_seed.items()},
    )


def _end_to_end(names: list[str], scores: dict[str, Scores]) -> Scores:
    """It takes the runs out of `scores`, so that only one stream is ever held twice."""
    runs = {name: scores.pop(name) for name in set(names)}
    return np.concatenate([runs[name] for name in names]) if len(names) > 1 else runs[names[0]]


def _without_copies(names: list[str], joined: Joined) -> tuple[list[str], list[tuple[str, str]]]:
    """A copy would give its run more weight, and make the seeds look alike."""
    kept: list[str] = []
    copies = []
    for name in names:
        for earlier in kept:
            spaces = joined.spaces[earlier], joined.spaces[name]
            if is_copy(joined.scores[earlier], joined.scores[name], spaces):
                copies.append((name, earlier))
                break
        else:
            kept.append(name)
    return kept, copies


def _require_one_form(names: Sequence[str], joined: Joined) -> None:
    def form(name: str) -> str:
        if holds_decisions(joined.scores[name]):
            return "predicted labels"
        return "sigmoids" if name in joined.from_sigmoids else joined.spaces[name]

    for name in names:
        if form(name) != form(names[0]):
            raise InputError(
                f"{name} holds {form(name)}, but {names[0]} holds {form(names[0])}. Save all runs "
                "of a stream alike."
            )


def _seed_count(runs: Mapping[str, Sequence[str]]) -> int:
    most = max(runs, key=lambda stream: len(runs[stream]))
    for stream, names in runs.items():
        if len(names) not in (1, len(runs[most])):
            raise InputError(
                f"{most} has {len(runs[most])} different runs, but {stream} has {len(names)}. "
                "Runs are paired in order, so give each stream the same number, or just one. A "
                "copy of a run does not count."
            )
    return len(runs[most])


def _once_for_each(samples: Samples, seeds: int) -> Samples:
    if seeds == 1:
        return samples
    if SEED in samples.groups and len(samples.groups[SEED].levels) > 1:
        raise InputError(
            f"the samples have a column {SEED}, which is the name that the runs' numbers get. "
            "Rename it."
        )
    repeated = samples.take(np.tile(np.arange(len(samples)), seeds))
    numbers = Grouping.of(np.repeat(np.arange(1, seeds + 1), len(samples)))
    return replace(repeated, groups=repeated.groups | {SEED: numbers})
