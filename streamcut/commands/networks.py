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
    frames: Annotated[int | None, Option(help="With --network. Default: 64.")] = None,
    layout: Annotated[str | None, Option(help="With --network. Default: ntu.")] = None,
    people: Annotated[int | None, Option(help="With --network. Default: 2.")] = None,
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
    from streamcut.data.store.workspace import Workspace
    from streamcut.library import stored
    from streamcut.library.bundles import timing_file
    from streamcut.library.timing import take_timing
    from streamcut.library.voice import ALOUD
    from streamcut.pipeline.execution.jobs import TimingRequest
    from streamcut.queries import timings
    from streamcut.views.result_json import timing_result
    from streamcut.views.tables import latency as tables
    from streamcut.views.words import about_time

    if not network:
        refuse_without("--network", frames=frames, layout=layout, people=people)
    if out:
        require_replaceable(out)
    store, result = Workspace.locate(workspace), stored.load(name, workspace)
    evidence, plan = result.evidence, result.evidence.protocol.latency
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
            "shape": network and {key: value for key, value in shape.items() if value is not None},
        }
        key = take_timing(store, TimingRequest.parse(request), ALOUD)
    summary = timings.summary_of(evidence, key)
    result = result.what_if(reference=summary.timing.reference, candidate=summary.timing.candidate)
    comparison = result.comparison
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
    if requirement := about_time.requirement(result):
        say(requirement)


@app.command()
def predict(
    clips: Annotated[list[Path], Argument(metavar="CLIP...", help="Files, or folders of them.")],
    checkpoint: Annotated[Path | None, Option(help="Our weights, the authors', or ONNX.")] = None,
    network: Network = None,
    form: Annotated[str | None, Option(help="Default: from its name or its folder's.")] = None,
    preprocessing: Annotated[
        str | None, Option(help="A name, or keys: frames=32,normalise=centre.")
    ] = None,
    layout: Annotated[str | None, Option(help="Default: from the checkpoint's size.")] = None,
    axes: Annotated[str | None, Option(help="Of an ONNX file's input, as in NMTVC.")] = None,
    shape: Annotated[str | None, Option(help="Of that input, as in 1,3,64,25,2.")] = None,
    output: Annotated[str | None, Option(help="The ONNX output with the scores.")] = None,
    space: Annotated[
        Literal["logits", "probabilities"] | None, Option(help="What that output holds.")
    ] = None,
    third_channel: ThirdChannel = None,
    study: Annotated[str | None, Option(help="In place of a checkpoint.")] = None,
    system: Annotated[str | None, Option(help="Default: the study's candidate.")] = None,
    engine: Engine = "fast",
    device: Device = "auto",
    as_json: AsJson = False,
    workspace: WorkspaceDir = None,
) -> None:
    """Label clips with a checkpoint or with a study's system."""
    from streamcut.commands.console import say, say_json
    from streamcut.data.store.workspace import Workspace
    from streamcut.data.study_file.scores import Checkpoint
    from streamcut.library import predicting
    from streamcut.library.voice import ALOUD

    store = Workspace.locate(workspace)
    stated: dict[str, object] = {
        "network": network,
        "form": form,
        "preprocessing": preprocessing,
        "layout": layout,
        "axes": axes,
        "shape": shape,
        "output": output,
        "space": space,
    }
    if study and not checkpoint:
        refuse_without("--checkpoint", **stated)
        loaded = predicting.of_study(store, study, system, ALOUD)
    elif checkpoint and not study:
        refuse_without("--study", system=system)
        loaded = predicting.of_checkpoint(
            Checkpoint.parse({"path": str(checkpoint), **stated}), third_channel, ALOUD
        )
    else:
        raise InputError("give either --checkpoint or --study.")
    rows = list(
        predicting.label_clips(
            clips,
            loaded,
            store,
            engine=engine,
            device=device,
            third_channel=third_channel,
            voice=ALOUD,
        )
    )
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
    from streamcut.data.store.workspace import Workspace
    from streamcut.library import predicting
    from streamcut.library.voice import ALOUD

    system, agreement = predicting.export(Workspace.locate(workspace), name, system, out, ALOUD)
    clips, tipped = agreement.stored_clips, agreement.tipped
    closely = f"to {agreement.error:.0e} of the largest score"
    if clips:
        check = (
            f"Checked on {clips} test clips: {clips - tipped} get the judged decision, and the "
            f"scores agree {closely}."
        )
    else:
        check = f"The study has no clips here. On simulated ones it matches its streams {closely}."
    rounding = " The others lie within rounding of an exit or of a tie." if tipped else ""
    say(f"Wrote {system} to {out}. {check}{rounding}")
