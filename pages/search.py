"""The cheapest system that is certified: the answer, what moves it, and who pays."""

from contextlib import suppress
from dataclasses import replace

import streamlit as st

from streamcut.data.errors import InputError
from streamcut.data.search import Search
from streamcut.library.result import Result
from streamcut.pages.shared import controls, link, state, who_pays, widgets
from streamcut.pages.shared.filters import open_clips
from streamcut.pages.shared.searches import KINDS, TriedSearch, budget, margins_pp
from streamcut.pages.shared.widgets import escaped
from streamcut.queries.cost import stream_costs
from streamcut.queries.drill import Filter
from streamcut.queries.evidence import Comparison
from streamcut.queries.search import margins
from streamcut.queries.search.answer import SearchAnswer
from streamcut.views import words
from streamcut.views.figures import searches as figures
from streamcut.views.glossary import GLOSSARY
from streamcut.views.tables import searches as tables
from streamcut.views.words import about_cost, about_search, about_time, about_verdict, precision

chosen = state.open_page("What is the cheapest system that passes?", uses_candidate=False)
study = chosen.study_version.study
protocol = chosen.comparison.evidence.protocol
usual = protocol.search or Search()
if problem := study.why_not_searchable(chosen.comparison.reference, usual):
    st.info(escaped(f"No search can run here: {problem}"))
    link.stop()


def losses_to_offer(*also: str) -> list[str]:
    """The usual ones, and any that a link from the Verdict page brings."""
    leading, sizes = margins.leading_endpoint(protocol).name, {}
    for losses in (*(f"{loss:.15g}" for loss in margins.losses_to_try(protocol)), *also):
        with suppress(ValueError):  # the control then says that it is no choice
            sizes[losses] = -margins_pp(protocol, losses)[leading]
    return sorted(sizes, key=sizes.__getitem__)


def ask(start: Result) -> TriedSearch:
    """The controls start from the search that the sidebar's candidate names, or the study's."""
    own = TriedSearch(usual.kind, f"{margins.own_loss(protocol):.15g}", usual.budget)
    first = TriedSearch.named(chosen.candidate) or own
    with st.container(horizontal=True, gap="medium", key="search-settings"):
        losses = controls.steps(
            f"Acceptable loss in {escaped(words.named(margins.leading_endpoint(protocol)))} (pp)",
            "loss",
            losses_to_offer(first.losses, link.asked("loss")),
            first.losses,
            help="The margin, in percentage points. Other endpoints' margins move in proportion.",
        )
        first_kind = next(label for label, kind in KINDS.items() if kind == first.kind)
        kind = controls.tabs("Kind", "kind", KINDS, first_kind, help=GLOSSARY["Cascade"])
        text = controls.text(
            f"Budget ({escaped(stream_costs(start.comparison).unit)})",
            "budget",
            "" if first.budget is None else f"{first.budget:.15g}",
            placeholder="None",
            width=180,
            help=GLOSSARY["Budget"],
        )
    return TriedSearch(KINDS[kind], losses, budget(text))


def show_answer(result: Result, answer: SearchAnswer) -> None:
    with st.container(key="answer"):
        what_if = "What-if" if result.is_what_if else ""
        widgets.verdict_box(str(result.verdict), about_verdict.answer(result), what_if)
    cost, amount = answer.cost, about_cost.amount
    figures_by_label = {
        f"Saving, {cost.basis}": (f"{cost.saving:.1%}", GLOSSARY["Basis"]),
        f"Mean {about_cost.label(cost.unit)}": (
            f"{amount(cost.candidate)} of {amount(cost.reference)}",
            "What a sample costs on average, and what it costs in the reference.",
        ),
        "Worst case": (amount(cost.worst), "What the dearest sample can cost."),
        "Top-1 accuracy": (
            words.pp(
                result.paired.top1_change, precision.decimals(result.comparison, result.margins)
            ),
            GLOSSARY["Difference"],
        ),
    }
    with st.container(horizontal=True, key="search-figures"):
        for label, (value, meaning) in figures_by_label.items():
            st.metric(escaped(label), value, help=meaning)


def show_standing(result: Result) -> None:
    """Below the controls, which its length would otherwise move."""
    timing = result.timing
    timed = f"{about_time.from_to(timing)} That saves {timing.regime.saving:.1%}." if timing else ""
    unchanged = "The study's verdict stands." if result.is_what_if and study.protocol else ""
    notes = about_verdict.standing(result), unchanged, timed, about_time.requirement(result)
    how = about_search.NO_FRESH_DATA + (f" Timed: {about_time.basis(timing)}." if timing else "")
    st.caption(escaped(" ".join(filter(None, notes))), help=escaped(how))


def as_elsewhere(result: Result, tried: TriedSearch) -> Comparison:
    """Under the name by which the other pages know this answer."""
    comparison = result.comparison
    return comparison if comparison.is_frozen else replace(comparison, candidate_name=tried.name)


def show_stops(answer: SearchAnswer, comparison: Comparison) -> None:
    st.subheader("Where samples stop", anchor=False)
    if stage := widgets.chart(figures.stops(answer), "Where samples stop", key="stops", pick=True):
        open_clips(Filter(stop=int(stage[0])), comparison)


def show_recipe(result: Result, answer: SearchAnswer, tried: TriedSearch, what_if: str) -> None:
    st.subheader("How to run it", anchor=False)
    st.markdown(escaped(about_search.how_to_run(answer)))
    widgets.table(
        tables.stages(answer), rows=11 if answer.system.is_cascade else 5, what_if=what_if
    )
    with st.container(horizontal=True):
        if st.button("See its bounds", icon=":material/gavel:"):
            moved = margins_pp(protocol, tried.losses) if result.has_other_margins else {}
            choices = {f"margin.{name}": f"{pp:.10g}" for name, pp in moved.items()}
            link.jump("", {"candidate": as_elsewhere(result, tried).candidate_name, **choices})
        if result.is_what_if:
            state.save_button(result)


def show_curve(answer: SearchAnswer, losses: str) -> None:
    st.subheader("What a margin buys", anchor=False)
    with st.spinner("Certifying each margin"):
        savings = margins.savings_by_loss(answer)
    curve = figures.saving_against_loss(answer, savings, None if "/" in losses else float(losses))
    with st.container(gap=None):
        widgets.chart(curve, "The certified saving at each margin", key="savings")
        widgets.downloads("savings", lambda: tables.savings(answer, savings), tables.OWN_MARGINS)


@link.fragment
def search() -> None:
    start, answer_place = chosen.study_result.what_if(reference=chosen.reference), st.container()
    try:
        with st.container(border=True):
            tried = ask(start)
    except InputError as error:
        answer_place.error(escaped(str(error)), title="There is no answer yet")
        return
    with answer_place:
        with st.spinner("Searching"):
            result = tried.on(start)
        answer, comparison = result.search, as_elsewhere(result, tried)
        assert answer is not None
        if result.is_what_if and answer.walk.has_nothing_to_test:
            st.info(about_search.NOTHING_TO_TEST)  # "keep the reference" would deny a better model
            return
        show_answer(result, answer)
    show_standing(result)
    what_if = f"This is the {tried.name}, not the study's own." if result.is_what_if else ""
    curve_place, *beside = st.columns(1 + answer.found, gap="medium")
    widgets.notices(result.notices)
    st.caption(escaped(about_verdict.missed(comparison)))
    if answer.found:
        st.subheader("Who pays", anchor=False)
        who_pays.show(comparison, what_if)
        if answer.system.is_cascade:
            with beside[0]:
                show_stops(answer, comparison)
        with st.container() if answer.system.is_cascade else beside[0]:
            show_recipe(result, answer, tried, what_if)
    with curve_place:  # last, since it takes a bootstrap for each margin
        show_curve(answer, tried.losses)


search()
