"""Sentences on what a study is made of."""

from typing import TYPE_CHECKING

from streamcut.data.cards import ClipCard
from streamcut.data.store.records import Study
from streamcut.data.systems import System
from streamcut.views.words import SIMULATED

if TYPE_CHECKING:
    from streamcut.library.result import Result


def notices(result: "Result") -> list[str]:
    return [SIMULATED] * result.study.simulated + result.notices


def system(fusion: System) -> str:
    text = " + ".join(f"{fusion.weights[name]:.4g} {name}" for name in fusion.streams)
    text += f", as {fusion.space}" if fusion.space else ""
    if fusion.first:
        first = " and ".join(fusion.first)
        text += f"; only {first} where their confidence reaches {fusion.threshold:g}"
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


def card(model_card: ClipCard) -> str:
    settings = model_card.preprocessing
    return (
        f"{model_card.kind} on the {model_card.form} form, "
        f"{model_card.classes} classes, layout {model_card.layout.name}, "
        f"{settings.frames} frames ({settings.sampling}), normalisation "
        f"{settings.normalise}, track rule {settings.tracks}"
    )


def run_name(study: Study, stream: str, index: int) -> str:
    part = study.parts[index]
    name = f"{stream}, fold {part.fold}" if part.fold else stream
    return f"{name}, seed {part.seed}" if len(study.seeds) > 1 else name
