"""The Explore page's ways to pick another candidate by hand, each of which can be saved."""

import streamlit as st

from streamcut.data.systems import Space, System, fusion_space
from streamcut.pages.shared import controls, link, state, widgets
from streamcut.pages.shared.state import Selection
from streamcut.pages.shared.widgets import escaped
from streamcut.queries import cost, front
from streamcut.views.figures import explore as figures
from streamcut.views.tables import explore as tables
from streamcut.views.tables import quality
from streamcut.views.tables.latency import with_required_saving
from streamcut.views.words import about_cost, about_front, about_study, about_time, about_verdict

_EXPLORED = "Picked with hindsight on the test labels."
_SLIDERS_IN_A_ROW = 4


def _judge(chosen: Selection, candidate: System) -> None:
    result = chosen.result.what_if(candidate=candidate)
    estimates, verdict = result.comparison.estimates, str(result.verdict)
    changes, saving = about_verdict.decisions(result.paired), about_time.requirement(result) or ""
    label = about_study.system(candidate, list(result.study.streams))
    with st.container(key="_explored"):
        widgets.verdict_box(verdict, f"{label}. {changes} {saving}", "What-if, with hindsight")
    widgets.table(
        quality.bounds(estimates, "explored"),
        what_if=f"{_EXPLORED} The candidate is {about_study.system(candidate)}.",
    )
    state.save_button(result)


@link.fragment
def _pick_subset(chosen: Selection, suggested: tuple[str, ...]) -> None:
    reference = chosen.comparison.reference
    if kept := controls.select_some("Streams", "keep", reference.fused_streams, suggested):
        _judge(chosen, reference.keeping(kept))
    else:
        st.info("Choose at least one stream.")


def subsets(chosen: Selection) -> None:
    evidence, reference = chosen.comparison.evidence, chosen.comparison.reference
    endpoints = {endpoint.name: endpoint for endpoint in evidence.protocol.endpoints}
    name = controls.select(
        "Quality", "quality", endpoints, width=320, format_func=lambda name: endpoints[name].title
    )
    costs, every = cost.stream_costs(chosen.comparison), reference.fused_streams
    with st.spinner("Trying subsets"):
        found = front.best_subsets(evidence, reference, endpoints[name], costs)
    st.markdown(escaped(f"{about_front.coverage(found)} {about_front.basis(costs)}"))
    listed = found.table.sort_values(
        ["pareto", "cost", "quality"], ascending=[False, True, False], ignore_index=True
    )
    label = about_cost.label(costs.unit)
    label = label[0].upper() + label[1:]
    figure = figures.pareto(listed, label, endpoints[name].title, is_exact=found.is_exact)
    widgets.chart(figure, "Quality against cost for each subset", key="pareto")
    savings = [
        chosen.result.what_if(candidate=reference.keeping(kept)).saving_verdict
        for kept in listed["streams"]
    ]
    widgets.table(
        with_required_saving(tables.subsets(listed, label, every), "Would be", savings),
        what_if=f"{_EXPLORED} {about_front.coverage(found)}",
    )
    st.subheader("A stream's own accuracy is not its contribution", anchor=False)
    effects = front.contributions(evidence, reference, endpoints[name])
    widgets.table(tables.contributions(effects), what_if=_EXPLORED)
    st.subheader("Judge any subset on all endpoints", anchor=False)
    on_front = listed[listed["pareto"]]
    passing = on_front["streams"][on_front["verdict"] == "met"]
    _pick_subset(chosen, next(iter(passing), on_front["streams"].iloc[-1]))


@link.fragment
def weights(chosen: Selection) -> None:
    comparison = chosen.comparison
    names, start, values = comparison.streams, comparison.candidate, {}
    top = max(1.0, *start.weights.values())
    if start.is_cascade:
        st.caption("These start from the candidate's full sum. No sample stops early here.")
    for first in range(0, len(names), _SLIDERS_IN_A_ROW):
        cells = st.columns(min(len(names), _SLIDERS_IN_A_ROW), gap="medium")
        for cell, name in zip(cells, names[first:], strict=False):
            usual = float(start.weights.get(name, 0))
            with cell:
                values[name] = controls.slider(
                    escaped(name), f"weight.{name}", 0.0, top, usual, step=0.025, format="%.3f"
                )
    spaces: list[Space] = ["logits", "probabilities"]
    space = controls.tabs("Fuse as", "space", spaces, fusion_space(start, comparison.study.spaces))
    if kept := {name: rounded for name, w in values.items() if (rounded := round(w, 6))}:
        _judge(chosen, System(weights=kept, space=space))
    else:
        st.info("Give at least one stream a weight above zero.")
