"""Holds an exported graph against the stored scores, or against its streams on simulated clips."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from streamcut.data.clips.store import ClipStore
from streamcut.data.errors import InputError
from streamcut.data.fusion import Fused, Spaces, fuse
from streamcut.data.systems import Exit, Scores, System, convert
from streamcut.pipeline.engines import TOLERANCE
from streamcut.pipeline.engines.onnx_graph import compile_onnx
from streamcut.pipeline.inference.system_graph import StreamGraphs
from streamcut.pipeline.inputs.batches import prepare_batch
from streamcut.pipeline.inputs.forms import TakeForm

MOST_CLIPS = 512
_BATCH = 8
_ROUNDING = TOLERANCE["float32"]  # of the largest score
_NEVER = 1e38  # a lead that no sample has
Inputs = Mapping[str, Tensor]  # prepared clips, by the graph's input


@dataclass(frozen=True, eq=False, kw_only=True)
class ScoredClips:
    """The test clips that the exported networks scored. Stores and scores go by stream."""

    ids: Sequence[str]
    stores: Mapping[str, ClipStore]
    scores: Mapping[str, Scores]


@dataclass(frozen=True, kw_only=True)
class Agreement:
    error: float  # as a share of the largest score
    stored_clips: int  # 0 if the study has none
    tipped: int  # of those, the clips that rounding gave another decision


def _run(graph: bytes, batches: Iterator[Inputs]) -> Fused:
    compiled, scores, stops = compile_onnx(graph, 1), [], []
    for inputs in batches:
        outputs = compiled({name: clips.numpy() for name, clips in inputs.items()})
        scores.append(outputs["scores"])
        stops.append(outputs["stops"] if len(outputs) > 1 else np.zeros(len(scores[-1]), np.int64))
    return Fused(np.concatenate(scores), np.concatenate(stops))


def _with_exits_moved(system: System, lead: float, confidence: float) -> System:
    if system.threshold is not None:
        return system.replace(threshold=min(max(system.threshold + confidence, 0), 1))
    exits = [Exit(after=e.after, lead=max(e.lead + lead, 0)) for e in system.exits]
    return system.replace(exits=exits)


def _error(actual: Fused, system: System, scores: Mapping[str, Scores], spaces: Spaces) -> float:
    """A clip within rounding of an exit may stop on either side, with the scores of that stage."""
    expected = fuse(system, scores, spaces, replay=actual.stops).scores
    largest = float(np.abs(expected).max())
    error = float(np.abs(actual.scores - expected).max()) / largest
    if not error <= _ROUNDING:
        raise InputError(
            f"the exported graph differs from its streams' scores by {error:.1e} of the largest, "
            "so it is not written. Check that the checkpoints are finite, and made those scores."
        )
    slack = 2 * _ROUNDING * largest  # a lead is the difference of two scores
    earliest, latest = (
        fuse(_with_exits_moved(system, side * slack, side * 2 * _ROUNDING), scores, spaces).stops
        for side in (-1, 1)
    )
    if strays := np.count_nonzero((actual.stops < earliest) | (actual.stops > latest)):
        raise InputError(
            f"the exported graph stops {strays} clips at another stage than its streams' scores "
            "do, so it is not written. Export a system without exits."
        )
    return error


def _on_simulated_clips(graph: bytes, system: System, streams: StreamGraphs) -> float:
    inputs = {
        key: streams.models[names[0]].probe()[:, : len(streams.cards[key].channels)].contiguous()
        for key, names in streams.inputs.items()
    }
    scores = {}
    for name, model in streams.models.items():
        clips = TakeForm(model.card)(inputs[streams.input_of[name]])
        logits = model.engine("eager", torch.device("cpu"))(clips)
        scores[name] = convert(logits.numpy(), "logits", streams.spaces[name])
    return _error(_run(graph, iter([inputs])), system, scores, streams.spaces)


def _on_stored_clips(
    graph: bytes, system: System, streams: StreamGraphs, stored: ScoredClips
) -> tuple[Agreement, int]:
    """On equally many clips from each stage, where there are enough. Also the last stage seen."""
    judged = fuse(system, stored.scores, streams.spaces)
    turn = np.zeros(len(stored.ids))
    for stage in np.unique(judged.stops):
        members = np.flatnonzero(judged.stops == stage)
        turn[members] = np.random.default_rng(0).permutation(len(members))
    rows = np.sort(np.argsort(turn, kind="stable")[:MOST_CLIPS])

    def prepared(key: str, ids: Sequence[str]) -> Tensor:
        store = stored.stores[streams.inputs[key][0]]
        return prepare_batch([(store[store.row_of[i]], None) for i in ids], streams.cards[key])[0]

    ids = [stored.ids[row] for row in rows]
    batches = (ids[start : start + _BATCH] for start in range(0, len(ids), _BATCH))
    actual = _run(graph, ({key: prepared(key, b) for key in streams.inputs} for b in batches))
    scores = {name: values[rows] for name, values in stored.scores.items()}
    agreement = Agreement(
        error=_error(actual, system, scores, streams.spaces),
        stored_clips=len(rows),
        tipped=int(np.count_nonzero(actual.decisions != judged.decisions[rows])),
    )
    return agreement, int(actual.stops.max())


def checked(
    graph: bytes, system: System, streams: StreamGraphs, stored: ScoredClips | None
) -> Agreement:
    if stored:
        agreement, reached = _on_stored_clips(graph, system, streams, stored)
    else:
        error, reached = _on_simulated_clips(graph, system, streams), 0
        agreement = Agreement(error=error, stored_clips=0, tipped=0)
    if reached < len(system.stages) - 1:  # or a branch that no clip entered would go unchecked
        exits = [Exit(after=stage.runs, lead=_NEVER) for stage in system.stages[:-1]]
        endless = system.replace(exits=exits, first=(), threshold=None)
        _on_simulated_clips(streams.joined(endless, ()), endless, streams)
    return agreement
