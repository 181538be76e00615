"""What is saved: paired timings, taken live in another process."""

from functools import partial
from typing import Any

import streamlit as st

from streamcut.data.files import preset
from streamcut.data.installation import missing_libraries
from streamcut.data.network_names import NETWORK_NAMES
from streamcut.pages.shared import actions, controls, link, state, typed, widgets
from streamcut.pages.shared.exposure import is_read_only
from streamcut.pages.shared.widgets import escaped
from streamcut.pipeline.execution.jobs import TimingRequest
from streamcut.queries import timings
from streamcut.views import words
from streamcut.views.figures import latency as figures
from streamcut.views.glossary import GLOSSARY
from streamcut.views.tables import latency as tables
from streamcut.views.words import about_time

PROTOCOLS = (
    "Quick takes about 15 s and is indicative. Resident times 64 clips from memory in three "
    "processes. Store times 100 clips a cluster from the clip store, in six."
)
ENGINES = (
    "Fast gives the same logits and skips absent people. Eager is plain PyTorch, as in the paper."
)

pick = partial(st.selectbox, filter_mode=None)  # see typed.py

chosen = state.open_page(
    "How much time is saved?",
    "Both systems run on the same clips, one clip at a time, in alternating order.",
)
if chosen.searched:
    st.info(
        "Only a study's own systems can be timed. Save this one on the Search page, and run it."
    )
if chosen.searched or chosen.found_nothing:
    link.stop()
comparison, study = chosen.comparison, chosen.study_version.study
evidence, plan = comparison.evidence, comparison.evidence.protocol.latency
streams = [study.streams[name] for name in study.streams_of(chosen.reference, chosen.candidate)]

with st.container(border=True):
    shape: dict[str, Any] | None = None
    if not all(stream.card for stream in streams):
        st.caption(
            "These scores were imported, so their networks are not here. Describe one, and it is "
            "timed with random weights."
        )
        with st.container(horizontal=True):
            shape = {
                "network": pick("Network", NETWORK_NAMES),
                "layout": pick("Skeleton", list(preset("layouts"))),
                "frames": st.text_input("Frames", "64"),
                "people": pick("People", (2, 1)),
            }
    with st.container(horizontal=True, vertical_alignment="bottom"):
        has_clips = all(stream.clips and evidence.source.clips(stream.clips) for stream in streams)
        offered = ("quick", "resident", "store") if has_clips else ("quick", "resident")
        settings = {
            "protocol": pick("Protocol", offered, format_func=str.title, help=PROTOCOLS),
            "engine": pick(
                "Engine",
                ("fast", "eager"),
                int(bool(plan and plan.engine == "eager")),
                str.title,
                help=ENGINES,
            ),
            "side_by_side": pick(
                "Streams run",
                (False, True),
                0,
                lambda side_by_side: "Side by side" if side_by_side else "In turn",
                help="Side by side, a stream costs less time, so dropping one saves less.",
            ),
        }
        start = st.container(width="content")
    status = actions.job_status("timing", study.name)
    outdated = chosen.study_version is not chosen.versions[0]
    missing = missing_libraries()
    if start.button(
        "Start a timing",
        type="primary",
        disabled=is_read_only() or outdated or bool(missing or (status and status[1] == "running")),
    ):
        names = {"study": study.name, "reference": chosen.reference, "candidate": chosen.candidate}
        with typed.refusing("The timing was not started"):
            if shape:
                shape["frames"] = typed.whole_number("Frames", shape["frames"], 4, 600)
            request = TimingRequest.parse({**names, "settings": settings, "shape": shape})
            link.change("timing", None)  # back to the one that counts
            actions.start_timing(request)
            st.rerun()
    if is_read_only():
        st.info(actions.READ_ONLY, icon=":material/lock:")
    elif outdated:
        st.info("Only a study's newest version can be timed.")
    elif missing:
        st.warning(f"No timing can be taken here: {missing}")

timings_by_key = dict(reversed(timings.timings_of(comparison).items()))
counting = chosen.result.timing_key
if requirement := about_time.requirement(chosen.result):
    st.markdown(escaped(requirement))
if counting is None:
    advice = (
        ""
        if missing or outdated or is_read_only()
        else " Start one above, or run `streamcut latency`."
    )
    st.info(f"This pair has no timing yet.{advice}")
    link.stop()

left, right = st.columns(2, gap="medium")
labels = {
    f"{t.created:%Y-%m-%d %H:%M:%S} UTC, {t.settings.protocol}, {t.settings.engine}": key
    for key, t in timings_by_key.items()
}
with left:
    usual = next(label for label, key in labels.items() if key == counting)
    shown = labels[controls.select("Timing", "timing", labels, usual)]
summary, required = timings.summary_of(evidence, shown), timings.judged_against(comparison, shown)
what_if = "" if shown == counting else "This is not the timing that counts."
if required is not None:
    stated = round(100 * required, 6)
    with right:
        percent = controls.slider(
            "Required saving (%)",
            "required",
            0.0,
            max(60.0, stated),
            stated,
            step=0.5,
            help="Moving it is a what-if.",
        )
    if percent != stated:
        required, what_if = percent / 100, f"The study requires a saving of {stated:g}%."
widgets.what_if_line(what_if)
regime = summary.regime
regime_name = words.REGIMES.get(regime.name, regime.name).lower()
with st.container(horizontal=True):
    st.metric("Reference", f"{regime.reference.mean_ms:.2f} ms", border=True)
    st.metric("Candidate", f"{regime.candidate.mean_ms:.2f} ms", border=True)
    st.metric("Saving", f"{regime.saving:.1%}", border=True, help=GLOSSARY["Saving"])
    if required is not None:
        st.metric(
            f"Bound above {required * 100:g}%",
            words.VERDICTS[summary.verdict(required)],
            border=True,
            help=GLOSSARY["Lower bound"],
        )
st.caption(escaped(f"Regime: {regime_name}. {about_time.standing(comparison, shown)}"))
st.caption(escaped(about_time.timing_setting(summary.timing)))
if caveats := about_time.timing_caveats(summary):
    (st.warning if summary.noisy else st.info)(escaped(" ".join(caveats)))
widgets.table(tables.savings(summary, required), what_if=what_if)

st.subheader(
    f"Spread and stages: {escaped(regime_name)}",
    anchor=False,
)
widgets.chart(figures.times(summary, regime), "Each system's times", key="times")
widgets.chart(figures.stages(regime), "Where the time goes", key="stages")
widgets.table(tables.spread(summary), what_if=what_if)
if summary.timing.peak_memory_mb:
    widgets.table(tables.memory(summary), what_if=what_if)
st.subheader("History", anchor=False)
st.caption("Timings are never pooled: networks, hosts, devices, engines and protocols differ.")
widgets.table(
    tables.history(
        [timings.summary_of(evidence, key) for key in list(timings_by_key)[:20]],
        timings.summary_of(evidence, counting),
    ),
    wrapped=True,
)
