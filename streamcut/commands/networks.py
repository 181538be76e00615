"""Commands that run trained networks."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from streamcut.commands.options import (
    AsJson,
    Device,
    Engine,
    Network,
    Out,
    StudyName,
    ThirdChannel,
    WorkspaceDir,
    refuse_without,
)
from streamcut.data.errors import InputError

app = Typer()
SystemName = Annotated[str | None, Option(help="Default: the protocol's.")]


@app.command()
def latency(
    name: StudyName,
    protocol: Annotated[Literal["quick", "resident", "store"], Option()] = "quick",
    engine: Annotated[
        Literal["fast", "eager"] | None, Option(help="Default: the protocol's, else fast.")
    ] = None,
    side_by_side: Annotated[bool, Option("--side-by-side", help="Run streams at once.")] = False,
    reference: SystemName = None,
    candidate: SystemName = None,
    network: Network = None,
    frames: Annotated[int, Option(help="With --network.")] = 64,
    layout: Annotated[str, Option(help="With --network.")] = "ntu",
    people: Annotated[int, Option(help="With --network.")] = 2,
    device: Device = "auto",
    out: Annotated[Path | None, Option(help="Also write the timing to a file.")] = None,
    load: Annotated[Path | None, Option(help="Bring in a timing that --out wrote.")] = None,
    as_json: AsJson = False,
    workspace: WorkspaceDir = None,
) -> None:
    """Time the reference against the candidate, and store the result."""
    from streamcut.commands.console import say, say_json, say_table
    from streamcut.data.files import require_replaceable, write_whole
    from streamcut.data.store.timing_files import take_in_timing
    from streamcut.library import running
    from streamcut.library.opening import open_study
    from streamcut.pipeline.execution import jobs
    from streamcut.queries import timings
    from streamcut.queries.bundling import timing_file
    from streamcut.queries.evidence import Comparison
    from streamcut.queries.result import timing_result
    from streamcut.views.tables import latency as tables
    from streamcut.views.words import about_time

    if out:
        require_replaceable(out)
    _, evidence = open_study(name, workspace)
    store, plan = evidence.workspace, evidence.protocol.latency
    if load:
        key = take_in_timing(store, evidence.study, load)
    else:
        engine = engine or (plan.engine if plan else "fast")
        shape = {"network": network, "frames": frames, "layout": layout, "people": people}
        request = {
            "study": name,
            "reference": reference or evidence.protocol.reference,
            "candidate": candidate or evidence.protocol.candidate,
            "settings": {"protocol": protocol, "engine": engine, "side_by_side": side_by_side},
            "device": device,
            "shape": network and shape,
        }
        store.require_writable()
        job = jobs.new_job(store, "timing", name, jobs.TimingRequest.parse(request))
        key = running.take_timing(store, job)
    summary = timings.summary_of(evidence, key)
    comparison = Comparison(evidence, summary.timing.reference, summary.timing.candidate)
    if out:
        write_whole(out, timing_file(store, key, summary.timing).model_dump_json())
    if as_json:
        say_json(timing_result(comparison, key))
        return
    say("\n".join([about_time.timing_setting(summary.timing), *about_time.timing_caveats(summary)]))
    for table in (
        tables.savings(summary, timings.judged_against(comparison, key)),
        tables.spread(summary),
        tables.memory(summary),
    ):
        if len(table.frame):
            say_table(table.as_text())
    say(about_time.standing(comparison, key))
    if requirement := about_time.requirement(comparison):
        say(requirement)


@app.command()
def predict(
    clips: Annotated[list[Path], Argument(metavar="CLIP...", help="Files, or folders of them.")],
    checkpoint: Annotated[Path | None, Option(help="Our weights, or the authors'.")] = None,
    network: Network = None,
    form: Annotated[str | None, Option(help="Default: from its name or its folder's.")] = None,
    preprocessing: Annotated[str | None, Option(help="What it was trained on.")] = None,
    layout: Annotated[str | None, Option(help="Default: from the checkpoint's size.")] = None,
    third_channel: ThirdChannel = None,
    study: Annotated[str | None, Option(help="In place of a checkpoint.")] = None,
    system: Annotated[str | None, Option(help="Default: the study's candidate.")] = None,
    engine: Engine = "fast",
    device: Device = "auto",
    as_json: AsJson = False,
    workspace: WorkspaceDir = None,
) -> None:
    """Label clips with a checkpoint or with a study's system."""
    from streamcut.commands.console import remark, say, say_json
    from streamcut.data.clips.formats import find_clips
    from streamcut.data.store.records import Stream
    from streamcut.data.store.workspace import Workspace
    from streamcut.data.study_file.scores import Checkpoint
    from streamcut.data.systems import System
    from streamcut.library.opening import open_study
    from streamcut.pipeline.inference import predict as predicting
    from streamcut.pipeline.networks.bare_checkpoints import load_checkpoint
    from streamcut.views.words import about_study

    clips = find_clips(clips)
    stated = {"network": network, "form": form, "preprocessing": preprocessing, "layout": layout}
    names: tuple[str, ...] = ()
    streams: dict[str, Stream] = {}
    if study and not checkpoint:
        refuse_without("--checkpoint", **stated)
        _, evidence = open_study(study, workspace)
        system = system or evidence.protocol.candidate
        networks = predicting.system_networks(evidence.workspace, evidence.study, system)
        fusion, streams = evidence.study.systems[system], evidence.study.streams
        names = evidence.study.class_names
    elif checkpoint and not study:
        refuse_without("--study", system=system)
        loaded = load_checkpoint(Checkpoint.parse({"path": str(checkpoint), **stated}), Path())
        fusion, networks = System(weights={"checkpoint": 1}), {"checkpoint": loaded}
        remark(f"{checkpoint.name} is read as {about_study.card(loaded.card)}.")
    else:
        raise InputError("give either --checkpoint or --study.")
    cache = Workspace.locate(workspace).engines
    found = predicting.predict(
        clips,
        fusion,
        networks,
        streams,
        engine=engine,
        device_name=device,
        cache=cache,
        third_channel=third_channel,
        tell=remark,
    )
    rows = []
    for path, scores in zip(clips, found, strict=True):
        best = int(scores.argmax())
        named = {"name": names[best]} if names else {}
        rows.append({"id": path.stem, "prediction": best, "logits": scores.tolist(), **named})
    if as_json:
        say_json(rows)
    else:
        say("\n".join(f"{r['id']}  {r['prediction']}  {r.get('name', '')}".rstrip() for r in rows))


@app.command()
def export(
    name: StudyName, out: Out, system: SystemName = None, workspace: WorkspaceDir = None
) -> None:
    """Write a whole system as one checked ONNX file."""
    from streamcut.commands.console import say
    from streamcut.library.opening import open_study
    from streamcut.pipeline.inference.export import export_system
    from streamcut.pipeline.inference.predict import system_networks

    entry, evidence = open_study(name, workspace)
    system = system or evidence.protocol.candidate
    networks = system_networks(evidence.workspace, entry.study, system)
    error = export_system(entry.study, system, networks, out)
    say(f"Wrote {system} to {out}. It matches PyTorch to {error:.0e} of the largest score.")
