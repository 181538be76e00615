"""Writes a system as one ONNX file, once that has given the scores which were judged."""

from collections.abc import Mapping
from pathlib import Path

from streamcut.data.errors import InputError
from streamcut.data.files import require_replaceable, write_whole
from streamcut.data.store.records import Study
from streamcut.pipeline.inference.export_check import Agreement, ScoredClips, checked
from streamcut.pipeline.inference.system_graph import StreamGraphs
from streamcut.pipeline.models.base import ClipModel


def export_system(
    study: Study, name: str, models: Mapping[str, ClipModel], stored: ScoredClips | None, out: Path
) -> Agreement:
    system = study.systems[name]
    if any(study.streams[stream].precision != "float32" for stream in models):
        raise InputError(
            f"{name} has reduced precision, and the file is float32. Export its original."
        )
    require_replaceable(out)
    # Scouts go last, so that the input `clips` is that of the first stream in the sum.
    streams = StreamGraphs(
        {s: models[s] for s in system.fused_streams + system.scouts}, study.spaces
    )
    graph = streams.joined(system, study.class_names)
    agreement = checked(graph, system, streams, stored)
    write_whole(out, graph)
    return agreement
