"""A system as one ONNX graph: its forms, its networks, its fusion and its exits."""

import json
from collections.abc import Mapping, Sequence

import numpy as np
import onnx
import torch
from onnx import ModelProto, TensorProto, helper

from streamcut.data.errors import about
from streamcut.data.recipes import Signature
from streamcut.data.systems import SMALLEST_PROBABILITY, Space, Stage, System, fusion_space
from streamcut.pipeline.engines.assembly import Assembly, common_opset, floats
from streamcut.pipeline.engines.onnx_graph import to_onnx
from streamcut.pipeline.inference.streams import input_key
from streamcut.pipeline.inputs.forms import TakeForm
from streamcut.pipeline.models.base import ClipModel


def stream_graph(model: ClipModel) -> ModelProto:
    """From prepared clips, (N, C, T, V, M), to a stream's logits, (N, K)."""
    card = model.card
    form = to_onnx(TakeForm(card), {"clips": torch.zeros(2, *card.clip_shape)}, any_batch=True)
    parts = [onnx.load_from_string(graph) for graph in (form, model.graph())]
    assembly, value = Assembly(common_opset(parts)), "clips"
    for part in parts:
        (value,) = assembly.call(part, value)
    clips, logits = (
        floats("clips", ["batch", *card.clip_shape]),
        floats("logits", ["batch", card.classes]),
    )
    return onnx.load_from_string(assembly.model([clips], [(value, logits)]))


def _described(card: Signature) -> dict[str, object]:
    return {
        "preprocessing": card.preprocessing.model_dump(mode="json"),
        "layout": card.layout.model_dump(mode="json"),
        "channels": card.channels,
    }


class StreamGraphs:
    """Some streams' graphs. Those whose clips are prepared alike share an input."""

    def __init__(self, models: Mapping[str, ClipModel], spaces: Mapping[str, Space]) -> None:
        self.models, self.spaces = models, spaces
        self.graphs: dict[str, ModelProto] = {}
        alike: dict[str, list[str]] = {}
        for name, model in models.items():
            alike.setdefault(input_key(model.card), []).append(name)
            with about(name):
                self.graphs[name] = stream_graph(model)
        self.inputs = {
            "clips" if number == 1 else f"clips_{number}": streams
            for number, streams in enumerate(alike.values(), start=1)
        }
        self.input_of = {name: key for key, streams in self.inputs.items() for name in streams}
        self.cards = {key: models[streams[0]].card for key, streams in self.inputs.items()}
        self.classes = self.cards["clips"].classes

    def joined(self, system: System, class_names: Sequence[str]) -> bytes:
        """It gives `scores`, and a cascade also each clip's last stage, as `stops`."""
        assembly = Assembly(common_opset(self.graphs.values()))
        scores, stops = _Stages(self, system, assembly).outputs()
        outputs = [(scores, floats("scores", ["batch", self.classes]))]
        if system.is_cascade:
            outputs += [
                (stops, helper.make_tensor_value_info("stops", TensorProto.INT64, ["batch"]))
            ]
        metadata = _described(self.cards["clips"]) | {
            "system": system.model_dump(mode="json"),
            "class_names": class_names,
            "inputs": {
                key: _described(card) | {"streams": self.inputs[key]}
                for key, card in self.cards.items()
            },
        }
        return assembly.model(
            [floats(key, ["batch", *card.clip_shape]) for key, card in self.cards.items()],
            outputs,
            {key: json.dumps(value) for key, value in metadata.items()},
        )


class _Stages:
    """`data.fusion.run_stages` in ONNX's operators.

    A later stage is a branch, which is entered only with clips that have not stopped. The branches
    follow one another, because a file cannot nest more than about 30.
    """

    def __init__(self, streams: StreamGraphs, system: System, assembly: Assembly) -> None:
        self.streams, self.stages, self.assembly = streams, system.stages, assembly
        self.space = fusion_space(system, streams.spaces)

    def outputs(self) -> tuple[str, str]:
        op, constant = self.assembly.op, self.assembly.constant
        first, *later = self.stages
        held = {name: self._run(self.assembly, name) for name in first.runs}
        scores = running = self._sum(first, "", held)
        going = stops = ""
        for before, stage in zip(self.stages, later, strict=False):
            unsure = op("Not", self._stopping(before, running))
            going = op("And", going, unsure) if going else unsure  # (N, 1)
            ones = op("Cast", self.assembly.reshaped(going, [-1]), to=TensorProto.INT64)
            stops = op("Add", stops, ones) if stops else ones
            needed = op("Greater", op("ReduceSum", ones), constant(np.int64(0)))
            held |= {name: self._run_if(needed, ones, name, scores) for name in stage.runs}
            running = self._sum(stage, running, held)
            scores = op("Where", going, running, scores)
        return scores, stops

    def _run(self, assembly: Assembly, name: str, rows: str | None = None) -> str:
        """A stream's scores, in the space of the fusion."""
        clips, own_space = self.streams.input_of[name], self.streams.spaces[name]
        clips = assembly.op("Gather", clips, rows, axis=0) if rows else clips
        (scores,) = assembly.call(self.streams.graphs[name], clips)
        if "probabilities" in (own_space, self.space):
            scores = assembly.op("Softmax", scores, axis=1)
        if (own_space, self.space) == ("probabilities", "logits"):
            least = assembly.constant(np.float32(SMALLEST_PROBABILITY))
            scores = assembly.op("Log", assembly.op("Max", scores, least))
        return scores

    def _run_if(self, needed: str, ones: str, name: str, filler: str) -> str:
        """The same on the marked rows alone. The others keep `filler`, and are never used."""
        run, skip = self.assembly.inner(), self.assembly.inner()
        rows = run.op("NonZero", ones)
        scores = self._run(run, name, run.reshaped(rows, [-1]))
        placed = run.op("ScatterND", filler, run.reshaped(rows, [-1, 1]), scores)
        then, otherwise = (
            branch.graph(
                [], [(value, floats(branch.fresh("scores"), ["batch", self.streams.classes]))]
            )
            for branch, value in ((run, placed), (skip, filler))
        )
        return self.assembly.op("If", needed, then_branch=then, else_branch=otherwise)

    def _sum(self, stage: Stage, earlier: str, held: Mapping[str, str]) -> str:
        op, constant = self.assembly.op, self.assembly.constant
        terms = [(earlier, stage.carried)] if stage.carried else []
        terms += [(held[name], weight) for name, weight in stage.weights.items()]
        return op("Sum", *(op("Mul", value, constant(np.float32(w))) for value, w in terms))

    def _stopping(self, stage: Stage, scores: str) -> str:
        op, constant = self.assembly.op, self.assembly.constant
        if stage.lead is not None:
            best_two = self.assembly.first_of(2, "TopK", scores, constant(np.array([2])), axis=1)
            top, second = (op("Gather", best_two, constant(np.array([i])), axis=1) for i in (0, 1))
            return op("GreaterOrEqual", op("Sub", top, second), constant(np.float32(stage.lead)))
        classes = constant(np.array([1]))
        if self.space == "logits":
            probabilities = op("Softmax", scores, axis=1)
        else:
            probabilities = op("Div", scores, op("ReduceSum", scores, classes))
        top = op("ReduceMax", probabilities, classes)
        return op("GreaterOrEqual", top, constant(np.float32(stage.confidence)))
