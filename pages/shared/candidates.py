"""The Explore page's three ways to build another candidate, each of which can be saved."""

import streamlit as st

from streamcut.data.costs import Costs
from streamcut.data.systems import Space, System, fusion_space
from streamcut.pages.shared import controls, link, widgets
from streamcut.pages.shared.state import Selection
from streamcut.pages.shared.widgets import escaped
from streamcut.queries import cost, explore
from streamcut.views.figures import explore as figures
from streamcut.views.study_export import new_study_text
from streamcut.views.tables import explore as tables
from streamcut.views.tables import quality
from streamcut.views.tables.latency import with_required_saving
from streamcut.views.words import about_study, about_time, about_verdict

_EXPLORED = "Explored on the test samples."


def _costs(chosen: Selection) -> tuple[Costs, str]:
    costs, summary = cost.stream_costs(chosen.comparison), chosen.result.timing
    if summary is None or costs.basis != "measured":
        st.caption(
            "Cost is the number of forward passes. After a timing on the Latency page it is "
            "measured time."
        )
        return costs, "Forward passes"
    st.caption(
        escaped(f"Cost is the sum of the streams' measured times ({about_time.basis(summary)}).")
    )
    return costs, "Measured time (ms)"


def _judge(chosen: Selection, candidate: System) -> None:
    comparison = chosen.comparison
    result = chosen.result.what_if(candidate=candidate)
    estimates, verdict = result.comparison.estimates, str(result.verdict)
    changes, saving = about_verdict.decisions(result.paired), about_time.requirement(result) or ""
    with st.container(key="_explored"):
        widgets.verdict_box(
            verdict, f"{about_study.system(candidate)}. {changes} {saving}", "Exploratory"
        )
    widgets.table(
        quality.bounds(estimates, "explored"),
        what_if=f"{_EXPLORED} The candidate is {about_study.system(candidate)}.",
    )
    st.download_button(
        "Save as a new study file",
        lambda: new_study_text(result, None),
        f"{comparison.study.name}-explored.toml",
        icon=":material/save:",
        on_click="ignore",
    )


def subsets(chosen: Selection) -> None:
    evidence, reference = chosen.comparison.evidence, chosen.comparison.reference
    endpoints = {endpoint.name: endpoint for endpoint in evidence.protocol.endpoints}
    name = controls.select("Quality", "quality", endpoints, width=320)
    costs, label = _costs(chosen)
    if len(reference.streams) > explore.MOST_STREAMS_IN_FULL:
        st.caption(
            "With this many streams, only single ones and all but one are listed. Weights "
            "tries any other."
        )
    subset_table = explore.subsets(evidence, reference, endpoints[name], costs)
    subset_table = subset_table.sort_values(
        ["pareto", "cost", "quality"], ascending=False, ignore_index=True
    )
    widgets.chart(
        figures.pareto(subset_table, label, name),
        "Quality against cost for each subset",
        key="pareto",
    )
    savings = [
        chosen.result.what_if(candidate=reference.keeping(kept)).saving_verdict
        for kept in subset_table["streams"]
    ]
    widgets.table(
        with_required_saving(tables.subsets(subset_table, label), "Would be", savings),
        what_if=_EXPLORED,
    )
    st.subheader("A stream's own accuracy is not its contribution", anchor=False)
    widgets.table(tables.contributions(explore.contributions(subset_table)), what_if=_EXPLORED)
    st.subheader("Judge one on all endpoints", anchor=False)
    options = {" + ".join(streams): streams for streams in subset_table["streams"]}
    picked = controls.select("Subset", "subset", options, list(options)[:2][-1])
    _judge(chosen, reference.keeping(options[picked]))


@link.fragment
def weights(chosen: Selection) -> None:
    study, start = chosen.study_version.study, chosen.comparison.candidate
    names, values = study.streams_of(chosen.reference, chosen.candidate), {}
    top = max(1.0, *start.weights.values())
    with st.container(horizontal=True, gap="medium"):
        for name in names:
            usual = float(start.weights.get(name, 0))
            values[name] = controls.slider(
                escaped(name), f"weight.{name}", 0.0, top, usual, step=0.025, format="%.3f"
            )
    spaces: list[Space] = ["logits", "probabilities"]
    space = controls.tabs("Fuse as", "space", spaces, fusion_space(start, study.spaces))
    if kept := {name: rounded for name, w in values.items() if (rounded := round(w, 6))}:
        _judge(chosen, System(weights=kept, space=space))
    else:
        st.info("Give at least one stream a weight above zero.")


def cascade(chosen: Selection) -> None:
    evidence, streams = chosen.comparison.evidence, chosen.comparison.reference.streams
    whole = chosen.comparison.reference.keeping(streams)
    st.caption(
        "The first streams always run. The others run only where the first ones' top probability "
        "is below the threshold."
    )
    left, right = st.columns(2, gap="medium")
    with left:
        half = streams[: len(streams) // 2]
        first = tuple(controls.select_some("First streams", "first", streams, half))
    with right:
        threshold = round(controls.slider("Threshold", "threshold", 0.0, 1.0, 0.9, step=0.01), 2)
    if not 0 < len(first) < len(streams):
        st.info(
            "Choose some of the reference's streams, but not all. This needs a reference with "
            "two or more."
        )
        return
    costs, label = _costs(chosen)
    curve = explore.cascade_curve(evidence, whole, first, costs)
    point = curve.iloc[round(threshold * 100)]
    with st.container(horizontal=True):
        st.metric("Stop early", f"{point['early']:.1%}", border=True)
        st.metric(f"Mean cost: {label.lower()}", f"{point['cost']:.2f}", border=True)
        st.metric("Estimated saving", f"{1 - point['cost'] / costs.of(streams):.1%}", border=True)
    widgets.chart(
        figures.cascade(curve, threshold, label), "Accuracy against mean cost", key="cascade"
    )
    _judge(chosen, whole.replace(first=first, threshold=threshold))
