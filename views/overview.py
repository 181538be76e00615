"""The whole answer in brief. The first screen, the command, notebooks and the report show it."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from streamcut.data.errors import InputError
from streamcut.data.search import Search
from streamcut.queries.pairs import OutcomeCounts
from streamcut.queries.payers import payers
from streamcut.queries.search import effort
from streamcut.queries.search.answer import SearchAnswer
from streamcut.views import words
from streamcut.views.words import (
    about_cost,
    about_payers,
    about_search,
    about_study,
    about_time,
    about_verdict,
    precision,
)

if TYPE_CHECKING:
    from streamcut.library.result import Result

Topic = Literal["change", "saving", "payers", "cheapest"]
_CHEAPEST = "Cheapest certified"


@dataclass(frozen=True, kw_only=True)
class Finding:
    topic: Topic
    title: str
    figure: str  # a few words, to be read at a glance
    text: str
    note: str = ""  # small print
    mark: str = ""  # such as "Explored"

    @property
    def line(self) -> str:
        """All but the small print, as plain text."""
        title = f"{self.title} ({self.mark.lower()})" if self.mark else self.title
        return f"{title}: {self.figure[:1].lower()}{self.figure[1:]}. {self.text}"


@dataclass(frozen=True, kw_only=True)
class Overview:
    verdict: str | None
    label: str
    answer: str
    standing: str
    notices: list[str]
    findings: list[Finding]  # without `cheapest`, which may take a search


def overview(result: "Result") -> Overview:
    verdict, notices = result.verdict, about_study.notices(result)
    is_reference = result.search is not None and not result.search.found
    findings = [] if is_reference else [_change(result), _saving(result), _payers(result)]
    return Overview(
        verdict=verdict,
        label=label(result),
        answer=answer(result),
        standing=about_verdict.standing(result) if verdict else "",
        notices=notices,
        findings=findings if verdict else [],
    )


def all_findings(result: "Result") -> list[Finding]:
    """For a reader who gets them all at once."""
    return [*overview(result).findings, *filter(None, [cheapest(result)])]


def label(result: "Result") -> str:
    if (verdict := result.verdict) is None:
        return "No verdict"
    word = words.VERDICTS[verdict]
    return f"What-if: {word.lower()}" if result.is_what_if else word


def answer(result: "Result") -> str:
    if result.verdict is None:
        return "The study has no [protocol], so there is no verdict."
    return about_verdict.answer(result)


def _change(result: "Result") -> Finding:
    counts, comparison = result.paired, result.comparison
    systems = about_study.replacement(comparison.reference, comparison.candidate)
    return Finding(
        topic="change",
        title="What changes",
        figure=words.counted(counts.changed, "decision"),
        text=f"{systems} {about_verdict.flips(counts)}",
    )


def _saving(result: "Result") -> Finding:
    cost, timing = result.cost, result.timing
    saving, text, note = cost.saving, about_cost.from_to(cost), ""
    if timing and timing.busy and cost.basis != "measured":  # it can even have the wrong sign
        text += f" {about_time.from_to(timing)} The machine was busy: time it again."
        timing = None
    elif timing:
        timed, saving = about_time.from_to(timing), timing.regime.saving
        note = f"Timed: {about_time.basis(timing)}. {about_time.why_not_the_ratio(timing)}".strip()
        text = timed if cost.basis == "measured" else f"{timed} {about_cost.beside_timing(cost)}"
    elif cost.basis == "measured":
        text += " These are the streams' own times added up; the pair has not been timed."
    else:
        text += " Not timed."
    what = about_cost.SAVED["measured" if timing else cost.basis]
    unsaved = f"{-saving:.1%} more {what}".removesuffix(" cost") if saving else "No change"
    return Finding(
        topic="saving",
        title="Saving" if saving > 0 else "Cost",
        figure=f"{saving:.1%} of {what}" if saving > 0 else unsaved,
        text=" ".join(filter(None, [text, about_time.requirement(result)])),
        note=note,
    )


def _payers(result: "Result") -> Finding:
    found = payers(result.comparison)
    return Finding(
        topic="payers",
        title="Who pays",
        figure=about_payers.figure(found),
        text=about_payers.sentence(found, 1),
        note=about_payers.method(found),
    )


def _has_nothing_to_cut(result: "Result") -> bool:
    return result.comparison.is_replacement and len(result.comparison.reference.streams) == 1


def explored(result: "Result") -> "Result":
    """The search from this reference at these margins: the study's own, if it stored that one."""
    study, reference = result.study, result.comparison.reference
    settings = result.evidence.protocol.search or Search()
    if result.search:
        return result
    if _has_nothing_to_cut(result):
        raise InputError("the reference is a single model, so there is nothing to cut.")
    if problem := study.why_not_searchable(reference, settings):
        raise InputError(problem)
    streams = len(reference.streams) + len(study.scouts_of(reference, settings))
    if not effort.is_quick(result.comparison, streams):
        raise InputError(
            "a search of this study takes a while. Open the Search page, or run streamcut search."
        )
    return result.what_if(search=settings)


def cheapest(result: "Result") -> Finding | None:
    """None where there is no verdict, or where the answer itself says that nothing is certified."""
    if result.verdict is None or (result.search and not result.search.found):
        return None
    if _has_nothing_to_cut(result):
        return None
    try:
        searched = explored(result)
    except InputError as error:
        reason = str(error)
        text = reason[:1].upper() + reason[1:]
        return Finding(topic="cheapest", title=_CHEAPEST, figure="Not searched", text=text)
    found = searched.search
    assert found is not None
    if not found.found:
        finding = uncertified(about_search.why_nothing(found, searched.margins))
    elif searched is result:
        own = _cheapest("This candidate", "The search certifies nothing cheaper at these margins.")
        finding = replace(own, note=about_search.NO_FRESH_DATA)
    else:
        finding = certified(found)
    return replace(finding, mark="Explored" if searched.is_what_if else "")


def certified(found: SearchAnswer) -> Finding:
    evidence = found.walk.evidence
    counts = OutcomeCounts.of(evidence.pair(found.walk.reference, found.system))
    change = words.pp(counts.top1_change, precision.supported(evidence.study.size))
    text = f"{about_search.recipe(found)} Top-1 accuracy changes by {change}."
    return _cheapest(f"Saves {found.cost.saving:.1%} of {about_cost.SAVED[found.cost.basis]}", text)


def uncertified(reason: str) -> Finding:
    return _cheapest("The reference", reason)


def _cheapest(figure: str, text: str) -> Finding:
    return Finding(
        topic="cheapest", title=_CHEAPEST, figure=figure, text=text, note=about_search.CERTIFIED
    )
