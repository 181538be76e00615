"""Sentences on what a study is made of."""

from typing import TYPE_CHECKING

from streamcut.data.recipes import ModelCard
from streamcut.data.store.records import Study
from streamcut.data.systems import System
from streamcut.views.words import SIMULATED

if TYPE_CHECKING:
    from streamcut.library.result import Result


def notices(result: "Result") -> list[str]:
    return [SIMULATED] * result.study.simulated + result.notices


def system(own: System) -> str:
    text = " + ".join(f"{own.weights[name]:.4g} {name}" for name in own.streams)
    text += f", as {own.space}" if own.space else ""
    if own.first:
        text += f"; only {' and '.join(own.first)} where their confidence reaches {own.threshold:g}"
    return text


def choices(study: Study) -> list[str]:
    protocol = study.protocol
    assert protocol is not None
    return [
        f"Reference: {system(study.systems[protocol.reference])}",
        f"Candidate: {system(study.systems[protocol.candidate])}",
        f"Scores: {', '.join(sorted(set(study.spaces.values())))}",
        f"Margins: {', '.join(f'{e.name} at {e.margin_pp:g} pp' for e in protocol.endpoints)}",
        f"Cluster: {protocol.cluster or 'none, so each sample is its own'}",
    ]


def card(own: ModelCard) -> str:
    settings = own.preprocessing
    return (
        f"{own.architecture.network} on the {own.form} form, {own.classes} classes, layout "
        f"{own.layout.name}, {settings.frames} frames ({settings.sampling}), normalisation "
        f"{settings.normalise}, track rule {settings.tracks}"
    )


def run_name(study: Study, stream: str, index: int) -> str:
    part = study.parts[index]
    name = f"{stream}, fold {part.fold}" if part.fold else stream
    return f"{name}, seed {part.seed}" if len(study.seeds) > 1 else name
