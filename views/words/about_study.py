"""Sentences on what a study is made of."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from streamcut.data.cards import ClipCard
from streamcut.data.costs import Costs
from streamcut.data.protocol import Protocol
from streamcut.data.store.records import Study
from streamcut.data.systems import System
from streamcut.views.words import MOST_NAMED, SIMULATED, counted, listed

if TYPE_CHECKING:
    from streamcut.library.result import Result

ONE_AGAINST_ANOTHER = "One model against another"  # a choice on the Upload page


def notices(result: "Result") -> list[str]:
    return [SIMULATED] * result.study.simulated + result.notices


def some_of(kept: Sequence[str], every: Sequence[str]) -> str:
    """A short label for a set of streams."""
    left_out = [name for name in every if name not in kept]
    if len(kept) <= 2 or (len(kept) == 3 and len(left_out) != 1):
        return " + ".join(kept)
    if not set(kept) <= set(every):
        return f"{len(kept)} streams"
    if len(left_out) > 2:
        return f"{len(kept)} of {len(every)} streams"
    return f"all but {listed(left_out)}" if left_out else f"all {len(every)} streams"


def system(fusion: System, every: Sequence[str] = ()) -> str:
    """With the study's streams as `every`, a long sum is put briefly."""
    fused = fusion.fused_streams
    if len(fusion.streams) == 1:
        return f"{fused[0]} alone"
    text = " + ".join(f"{fusion.weights[name]:.4g} {name}" for name in fused)
    if len(fused) > MOST_NAMED and every:
        are_equal = len({fusion.weights[name] for name in fused}) == 1
        text = f"{some_of(fused, every)}, with {'equal' if are_equal else 'unequal'} weights"
    text += f", as {fusion.space}" if fusion.space else ""
    if fusion.first:
        text += f"; only {listed(fusion.first)} where their confidence reaches {fusion.threshold:g}"
    if fusion.exits:
        first, *later = fusion.exits
        text += f"; only {listed(first.after)} where the top score leads by {first.lead:.3g}"
        text += f", with {counted(len(later), 'later exit')}" if later else ""
    return text


def replacement(reference: System, candidate: System) -> str:
    """What ran before, and what runs now."""
    are_sums = not (reference.is_cascade or candidate.is_cascade)
    if reference == candidate:
        return "The two systems are the same."
    if are_sums and set(reference.streams) == set(candidate.streams):
        return "The same streams, fused in another way."
    gone = [name for name in reference.streams if name not in candidate.streams]
    kept = len(candidate.streams)
    if are_sums and len(gone) <= 2 < kept == len(reference.streams) - len(gone):
        return f"From {len(reference.streams)} streams to {kept}, without {listed(gone)}."

    def label(fusion: System) -> str:
        if fusion.is_cascade:
            return f"a cascade that starts with {listed(fusion.stages[0].runs)}"
        return some_of(fusion.streams, reference.streams)

    before = label(reference) if reference.is_cascade or len(reference.streams) < 3 else ""
    return f"From {before or counted(len(reference.streams), 'stream')} to {label(candidate)}."


def _costs(costs: Costs) -> str:
    return ", ".join(f"{name} {cost:g} {costs.unit}" for name, cost in costs.by_stream.items())


def _candidate(study: Study, protocol: Protocol) -> str:
    if (search := protocol.search) is None or protocol.candidate in study.systems:
        return system(study.systems[protocol.candidate], list(study.streams))
    budget = "" if search.budget is None else f", within a budget of {search.budget:g}"
    scouts = f", with {listed(search.scouts)} to scout" if search.scouts else ""
    return f"the cheapest {search.kind} that a search certifies{budget}{scouts}"


def choices(study: Study) -> list[str]:
    """Upload shows these before a look is on record, so none may tell how the streams do."""
    protocol = study.protocol
    assert protocol is not None
    saving = protocol.required_saving_percent
    return [
        f"Reference: {system(study.systems[protocol.reference], list(study.streams))}",
        f"Candidate: {_candidate(study, protocol)}",
        f"Scores: {', '.join(sorted({stream.holds for stream in study.streams.values()}))}",
        f"Margins: {'; '.join(f'{e.title} at {e.margin_pp:zg} pp' for e in protocol.endpoints)}",
        *([f"Costs: {_costs(study.costs)}"] if study.costs else []),
        *([f"Required saving: {saving:g}%"] if saving else []),
        f"Cluster: {protocol.cluster or 'none, so each sample is its own'}",
    ]


def fused_pair(study: Study, *, on_page: bool = False) -> str | None:
    """Of two files, dropping one is easily taken for judging the other against it."""
    protocol = study.protocol
    assert protocol is not None
    if protocol.search:
        return None
    both, kept = (study.systems[name].streams for name in protocol.systems[:2])
    if len(study.streams) != 2 or (len(both), len(kept)) != (2, 1):
        return None
    (old,) = set(both) - set(kept)
    flags = f"use: --reference {old} --candidate {kept[0]}"
    return (
        f"The reference is the fusion of both files, not {old} alone. To judge {kept[0]} against "
        f"{old}, {f'choose “{ONE_AGAINST_ANOTHER}”.' if on_page else flags}"
    )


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
